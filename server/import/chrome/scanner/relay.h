/* Carries events from the tokenizer to the listener, which for a long file runs on another thread.
 * Inflating, tokenizing and filling columns take about as long as each other. */
#pragma once

#include "scanner.h"

typedef struct relay relay;

relay *relay_new(input_file *in, const scan_listener *listener);

/* Waits for the listener to finish. */
void relay_free(relay *r);

/* `event` points into the present window. */
void relay_send(relay *r, const trace_event *event);

/* Hands over what has been sent. Call it before the window moves. */
void relay_flush(relay *r);

/* Also waits until the listener has had it. */
void relay_drain(relay *r);
