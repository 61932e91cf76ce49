/* What to do with text that the tokenizer refuses. Profilers write names with raw quotes and args
 * without values, and files get cut and overwritten; none of that may cost more than the event that
 * it touches. Nothing here depends on where the window ends: it answers, or asks for more. */
#pragma once

#include "tokenizer.h"

typedef enum landmark {
    LANDMARK_EVENT,    /* the "{" of an event */
    LANDMARK_METADATA, /* the opening quote of a key of the trace itself */
    LANDMARK_END,      /* the end of the file */
    LANDMARK_UNKNOWN,  /* none yet; go on from here with more text */
} landmark;

/* Moves `*at` to the next place from which scanning can go on. `before` is the last byte before
 * `*at` that is not white space, and is kept so. */
landmark find_landmark(tokenizer *t, const char **at, char *before, const char *end, bool is_last);

/* Fills `event` with the known fields that can be told apart in `damaged`. */
void salvage_event(tokenizer *t, text damaged, trace_event *event);
