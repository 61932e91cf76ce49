/* Reads a stream in chunks, on a thread of its own once it proves longer than one. */
#pragma once

#include "byte_stream.h"

/* Room before a chunk's bytes, for the unfinished record that the chunk before ended with. */
#define CHUNK_HEADROOM (64 * 1024)

typedef struct chunk {
    char *data; /* followed by INPUT_PADDING zeros */
    size_t size;
    bool is_last;
} chunk;

typedef struct read_ahead read_ahead;

/* `stream` stays the caller's, who leaves it alone until the last chunk or read_ahead_free(). With
 * `piece_bytes` above 0, chunks have that size and no thread is used. */
read_ahead *read_ahead_new(byte_stream *stream, size_t piece_bytes);
void read_ahead_free(read_ahead *ahead);

/* Hold at most two at once, and ask for none after the last. */
chunk *read_ahead_next(read_ahead *ahead);
void read_ahead_release(read_ahead *ahead, chunk *used);
