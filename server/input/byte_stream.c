#include "byte_stream.h"

#include <errno.h>
#include <unistd.h>

/* A browser or a CI system may compress a file that already is. More layers are no accident. */
#define MOST_COMPRESSION_LAYERS 2
#define LONGEST_MAGIC 6

void *stream_new(size_t size, byte_stream start)
{
    byte_stream *stream = g_malloc0(size);
    *stream = start;
    stream->peeked = g_string_new(NULL);
    return stream;
}

void stream_free(byte_stream *stream)
{
    if (!stream)
        return;
    if (stream->close)
        stream->close(stream);
    stream_free(stream->below);
    g_free(stream->damage);
    g_clear_error(&stream->error);
    g_string_free(stream->peeked, TRUE);
    g_free(stream);
}

static size_t produce_fully(byte_stream *stream, char *buffer, size_t capacity)
{
    size_t filled = 0;
    while (filled < capacity && !stream->ended) {
        size_t size = stream->produce(stream, buffer + filled, capacity - filled);
        filled += size;
        stream->produced += (int64_t)size;
        stream->ended = !size || stream->damage || stream->error ||
                        !settings_allow(stream->settings, LIMIT_DECOMPRESSED_BYTES,
                                        stream->produced, &stream->error);
    }
    return filled;
}

size_t stream_read(byte_stream *stream, char *buffer, size_t capacity)
{
    size_t again = MIN(capacity, stream->peeked->len - stream->peeked_used);
    memcpy(buffer, stream->peeked->str + stream->peeked_used, again);
    stream->peeked_used += again;
    return again + produce_fully(stream, buffer + again, capacity - again);
}

text stream_peek(byte_stream *stream, size_t size)
{
    GString *peeked = stream->peeked;
    size_t had = peeked->len;
    if (had < size) {
        g_string_set_size(peeked, size);
        g_string_set_size(peeked, had + produce_fully(stream, peeked->str + had, size - had));
    }
    return (text){peeked->str, MIN(size, peeked->len)};
}

const char *stream_damage(const byte_stream *stream)
{
    const char *cause = stream->below ? stream_damage(stream->below) : NULL;
    return cause ? cause : stream->damage;
}

bool stream_check(const byte_stream *stream, GError **err)
{
    if (stream->below && !stream_check(stream->below, err))
        return false;
    if (stream->error)
        g_propagate_error(err, g_error_copy(stream->error));
    return !stream->error;
}

typedef struct file_stream {
    byte_stream stream;
    int fd;
} file_stream;

static size_t produce_from_file(byte_stream *self, char *buffer, size_t capacity)
{
    ssize_t size = TEMP_FAILURE_RETRY(read(((file_stream *)self)->fd, buffer, capacity));
    if (size < 0)
        fail_errno(&self->error, "reading");
    return MAX(size, 0);
}

static void close_file(byte_stream *self)
{
    close(((file_stream *)self)->fd);
}

byte_stream *stream_from_file(int fd, const settings *s)
{
    file_stream *file = stream_new(sizeof *file, (byte_stream){produce_from_file, close_file, s});
    file->fd = fd;
    return &file->stream;
}

typedef struct memory_stream {
    byte_stream stream;
    text rest;
} memory_stream;

static size_t produce_from_memory(byte_stream *self, char *buffer, size_t capacity)
{
    memory_stream *memory = (memory_stream *)self;
    size_t size = MIN(capacity, memory->rest.size);
    if (size) {
        memcpy(buffer, memory->rest.data, size);
        memory->rest = text_after(memory->rest, size);
    }
    return size;
}

byte_stream *stream_from_memory(text bytes, const settings *s)
{
    memory_stream *memory = stream_new(sizeof *memory, (byte_stream){produce_from_memory, NULL, s});
    memory->rest = bytes;
    return &memory->stream;
}

byte_stream *stream_decompressed(byte_stream *stream)
{
    for (int layer = 0; layer < MOST_COMPRESSION_LAYERS; layer++) {
        text magic = stream_peek(stream, LONGEST_MAGIC);
        if (text_starts_with(magic, "\x1f\x8b"))
            stream = stream_from_gzip(stream);
        else if (text_starts_with(magic, "\x28\xb5\x2f\xfd") ||
                 text_starts_with(magic, "\x50\x2a\x4d\x18") || text_starts_with(magic, "\3757zXZ"))
            stream = stream_from_zstd_or_xz(stream);
    }
    return stream;
}
