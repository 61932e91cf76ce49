#include "relay.h"

/* A window's worth, as a rule: waking a thread costs as much as reading a hundred events. */
#define BATCH_BYTES (640 * 1024)
#define BATCH_COUNT 5

/* Events travel packed, because every cache line has to cross between processors: the struct up to
 * the last of the event's own values, then those of its args that are present. */
#define OWN_BYTES offsetof(trace_event, values[FIELD_ID])
#define PRESENT_ARGS(event) ((event)->present >> (FIELD_ARGS + 1) << (FIELD_ARGS + 1))

/* Text is inflated on another processor, so it is asked for some events before it is read. */
static inline void prefetch_ahead(const char *at)
{
    enum {
        DISTANCE_BYTES = 4096,
        LINES_AN_EVENT = 4,
        LINE_BYTES = 64
    };
#pragma GCC unroll 8
    for (int line = 0; line < LINES_AN_EVENT; line++)
        __builtin_prefetch(at + DISTANCE_BYTES + line * LINE_BYTES);
}

typedef struct batch {
    char *start, *end;
    window_hold *text;
} batch;

struct relay {
    char *next, *nearly_full; /* in the current batch */
    input_file *in;
    const scan_listener *listener;
    batch batches[BATCH_COUNT], *current;
    GAsyncQueue *empty, *filled;
    GThread *thread;
};

void relay_send(relay *r, const trace_event *event)
{
    char *next = mempcpy(r->next, event, OWN_BYTES);
    for (uint64_t args = PRESENT_ARGS(event); args; args &= args - 1)
        next = mempcpy(next, &event->values[__builtin_ctzll(args)], sizeof(value_place));
    r->next = next;
    if (G_UNLIKELY(next > r->nearly_full))
        relay_flush(r);
}

static inline const char *unpack(const char *packed, trace_event *event)
{
    memcpy(event, packed, OWN_BYTES);
    packed += OWN_BYTES;
    for (uint64_t args = PRESENT_ARGS(event); args; args &= args - 1, packed += sizeof(value_place))
        memcpy(&event->values[__builtin_ctzll(args)], packed, sizeof(value_place));
    return packed;
}

static void deliver(relay *r, batch *b)
{
    const scan_listener listener = *r->listener;
    trace_event event = {0};
    for (const char *packed = b->start; packed < b->end;) {
        packed = unpack(packed, &event);
        prefetch_ahead(event.start);
        listener.event(listener.context, &event);
    }
    window_hold_release(b->text);
    g_async_queue_push_front(r->empty, b); /* the warmest is used next */
}

static void *deliver_until_stopped(void *context)
{
    relay *r = context;
    for (void *next; (next = g_async_queue_pop(r->filled)) != r;)
        deliver(r, next);
    return NULL;
}

static void start_batch(relay *r)
{
    batch *b = r->current = g_async_queue_pop(r->empty);
    b->start = b->start ? b->start : g_malloc(BATCH_BYTES);
    r->next = b->start;
    r->nearly_full = b->start + BATCH_BYTES - sizeof(trace_event);
}

relay *relay_new(input_file *in, const scan_listener *listener)
{
    relay *r = g_new(relay, 1);
    *r = (relay){.in = in,
                 .listener = listener,
                 .empty = g_async_queue_new(),
                 .filled = g_async_queue_new()};
    for (size_t i = 0; i < BATCH_COUNT; i++)
        g_async_queue_push(r->empty, &r->batches[i]);
    start_batch(r);
    return r;
}

void relay_flush(relay *r)
{
    batch *b = r->current;
    b->end = r->next;
    if (b->end == b->start)
        return;
    b->text = input_hold_window(r->in);
    if (!r->thread && !input_at_end(r->in))
        r->thread = g_thread_new("columns", deliver_until_stopped, r);
    if (r->thread)
        g_async_queue_push(r->filled, b);
    else
        deliver(r, b);
    start_batch(r);
}

void relay_drain(relay *r)
{
    relay_flush(r);
    void *others[BATCH_COUNT - 1];
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        others[i] = g_async_queue_pop(r->empty);
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        g_async_queue_push(r->empty, others[i]);
}

void relay_free(relay *r)
{
    if (r->thread) {
        g_async_queue_push(r->filled, r);
        g_thread_join(r->thread);
    }
    for (size_t i = 0; i < BATCH_COUNT; i++)
        g_free(r->batches[i].start);
    g_async_queue_unref(r->empty);
    g_async_queue_unref(r->filled);
    g_free(r);
}
