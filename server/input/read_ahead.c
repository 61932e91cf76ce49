#include "read_ahead.h"

#include "perfdeck/input/input.h"

#define CHUNK_COUNT 10

struct read_ahead {
    byte_stream *stream;
    size_t chunk_bytes;
    bool may_use_thread;
    chunk chunks[CHUNK_COUNT];
    GAsyncQueue *empty, *filled;
    GThread *thread;
};

read_ahead *read_ahead_new(byte_stream *stream, size_t piece_bytes)
{
    read_ahead *ahead = g_new0(read_ahead, 1);
    ahead->stream = stream;
    ahead->chunk_bytes = piece_bytes ? piece_bytes : CHUNK_BYTES;
    ahead->may_use_thread = !piece_bytes;
    ahead->empty = g_async_queue_new();
    ahead->filled = g_async_queue_new();
    for (size_t i = 0; i < CHUNK_COUNT; i++)
        g_async_queue_push(ahead->empty, &ahead->chunks[i]);
    return ahead;
}

static chunk *fill(read_ahead *ahead, chunk *next)
{
    if (!next->data)
        next->data =
            (char *)g_malloc(CHUNK_HEADROOM + ahead->chunk_bytes + INPUT_PADDING) + CHUNK_HEADROOM;
    next->size = stream_read(ahead->stream, next->data, ahead->chunk_bytes);
    next->is_last = next->size < ahead->chunk_bytes;
    next->home = ahead->empty;
    g_atomic_ref_count_init(&next->holders);
    memset(next->data + next->size, 0, INPUT_PADDING);
    return next;
}

static void *fill_until_end(void *context)
{
    read_ahead *ahead = context;
    for (bool last = false; !last;) {
        void *next = g_async_queue_pop(ahead->empty);
        if (next == ahead) /* the request to stop */
            break;
        last = fill(ahead, next)->is_last;
        g_async_queue_push(ahead->filled, next);
    }
    return NULL;
}

chunk *read_ahead_next(read_ahead *ahead)
{
    if (ahead->thread)
        return g_async_queue_pop(ahead->filled);
    chunk *next = fill(ahead, g_async_queue_pop(ahead->empty));
    if (ahead->may_use_thread && !next->is_last)
        ahead->thread = g_thread_new("read-ahead", fill_until_end, ahead);
    return next;
}

chunk *chunk_new(size_t size)
{
    chunk *own = g_malloc(sizeof *own + size + INPUT_PADDING);
    *own = (chunk){(char *)(own + 1)};
    g_atomic_ref_count_init(&own->holders);
    return own;
}

void chunk_release(chunk *used)
{
    if (!used || !g_atomic_ref_count_dec(&used->holders))
        return;
    if (used->home)
        g_async_queue_push(used->home, used);
    else
        g_free(used);
}

void read_ahead_free(read_ahead *ahead)
{
    if (ahead->thread) {
        g_async_queue_push_front(ahead->empty, ahead);
        g_thread_join(ahead->thread);
    }
    for (size_t i = 0; i < CHUNK_COUNT; i++) {
        if (ahead->chunks[i].data)
            g_free(ahead->chunks[i].data - CHUNK_HEADROOM);
    }
    g_async_queue_unref(ahead->empty);
    g_async_queue_unref(ahead->filled);
    g_free(ahead);
}
