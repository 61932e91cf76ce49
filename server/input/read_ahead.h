/* Reads a stream in chunks, which any thread may read before they are asked for. */
#pragma once

#include "byte_stream.h"

/* Small enough that a chunk is still in the cache when it is scanned, and large enough that taking
 * turns with other threads costs nothing by comparison. */
#define CHUNK_BYTES (512 * 1024)

/* Room before a chunk's bytes, for the unfinished record that the chunk before ended with. */
#define CHUNK_HEADROOM (64 * 1024)

typedef struct chunk {
    char *data; /* followed by INPUT_PADDING zeros */
    size_t size;
    bool is_last;
    gatomicrefcount holders;
    GAsyncQueue *home; /* where it goes when the last lets go; NULL to be freed */
} chunk;

/* A chunk with room for `size` bytes and their padding. */
chunk *chunk_new(size_t size);

/* From any thread. Accepts NULL. */
void chunk_release(chunk *used);

typedef struct read_ahead read_ahead;

/* `stream` stays the caller's, who leaves it alone until the last chunk or read_ahead_free(). */
read_ahead *read_ahead_new(byte_stream *stream, size_t chunk_bytes);
void read_ahead_free(read_ahead *ahead);

/* Reads one more chunk on the calling thread, if there is any. From any thread. */
void read_ahead_prepare(read_ahead *ahead);

/* For one thread at a time. Ask for none after the last, and release all before freeing. */
chunk *read_ahead_next(read_ahead *ahead);
