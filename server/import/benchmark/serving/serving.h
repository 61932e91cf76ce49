/* What vLLM's and SGLang's load generators write alike; one descends from the other. */
#pragma once

#include "../records.h"

extern const metric_field serving_metrics[];
extern const char *const serving_shown[];

/* Both write an unlimited rate as a bare Infinity at times, which the JSON reader makes null. */
void name_unlimited_rate(json_t *record);
