/* What other parts need of the TensorRT analyses. */
#pragma once

#include "perfdeck/model/engine.h"

#define ENGINE_BASIS_LATENCY "median latency"
#define ENGINE_BASIS_LAYER_SUM "sum of layer times"

/* The time of one inference: the median latency of the times file, or else the sum of layer times,
 * which profiling inflates. NAN without either. `basis`, if given, gets a phrase that says which.
 */
double engine_inference_ms(const engine_backend *backend, const char **basis);

/* Both return new references. The second holds the latencies and run facts, for which
 * analyze-data.json has no place, and is NULL when there are none. */
json_t *engine_analyze_data(const engine_set *set);
json_t *engine_extras(const engine_set *set);

/* Appends the first as its file has it: sorted keys, indented. */
void analyze_data_append(GString *out, const json_t *document);
