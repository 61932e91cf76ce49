/* A source of bytes: a file, or a decompressor or archive member on top of another stream. */
#pragma once

#include "perfdeck/base/settings.h"
#include "perfdeck/base/text.h"

typedef struct byte_stream byte_stream;

struct byte_stream {
    /* Gives at least one byte, or 0 at the end. It ends early by setting `damage` or `error`. */
    size_t (*produce)(byte_stream *self, char *buffer, size_t capacity);
    void (*close)(byte_stream *self);
    const settings *settings;
    byte_stream *below; /* owned, or NULL */
    char *damage;       /* why the bytes stopped early or may be wrong */
    GError *error;      /* why nothing of them should be used */
    GString *peeked;
    size_t peeked_used;
    int64_t produced;
    bool ended;
};

/* Allocates a stream whose struct, of `size` bytes, starts with a byte_stream. */
void *stream_new(size_t size, byte_stream start);
void stream_free(byte_stream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(byte_stream, stream_free)

/* Fills `buffer`, unless the stream ends first. */
size_t stream_read(byte_stream *stream, char *buffer, size_t capacity);

/* The first `size` bytes, or all if there are fewer. Only before any read, which gives them again.
 */
text stream_peek(byte_stream *stream, size_t size);

/* Of this stream and those below, the deepest first: it is the cause of the others. */
const char *stream_damage(const byte_stream *stream);
bool stream_check(const byte_stream *stream, GError **err);

/* Each takes the descriptor or the stream that it is given. */
byte_stream *stream_from_file(int fd, const settings *s);
byte_stream *stream_from_memory(text bytes, const settings *s);
byte_stream *stream_from_gzip(byte_stream *below);
byte_stream *stream_from_zstd_or_xz(byte_stream *below);

/* `stream` itself, or a decompressor on it if its first bytes ask for one. */
byte_stream *stream_decompressed(byte_stream *stream);
