/* Reads one event, or one value, from a window that ends in zero padding. It is strict: what it
 * refuses goes to recovery.h. */
#pragma once

#include "event.h"

typedef enum scan_result {
    SCAN_OK,
    SCAN_CUT, /* the window ends first */
    SCAN_DAMAGED,
    SCAN_TOO_DEEP,
} scan_result;

typedef struct tokenizer tokenizer;

tokenizer *tokenizer_new(int64_t deepest_nesting);
void tokenizer_free(tokenizer *t);

/* `*at` is the event's "{", and on success moves past its "}". After a failure `event` holds the
 * fields that came before it. */
scan_result scan_event(tokenizer *t, const char **at, const char *end, trace_event *event);

/* `*at` is the first byte of any value, and on success moves past it. */
scan_result scan_value(tokenizer *t, const char **at, const char *end, text *value);

/* Reads `"key" :` and the white space after it. */
scan_result scan_key(const char **at, const char *end, text *key);

static inline bool is_json_space(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

static inline const char *skip_space(const char *at)
{
    while (is_json_space(*at))
        at++;
    return at;
}
