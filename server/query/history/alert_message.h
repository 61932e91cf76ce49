/* What the webhook says about a regression. */
#pragma once

#include "perfdeck/query/benchmarks.h"

/* {"text", "perfdeck": {...}} as a new reference: Slack shows the text, and programs read the rest.
 * `gate` is a regression. */
json_t *alert_message(library *lib, const run_gate *gate, const char *base_url);
