/* The history within one report, with the way back from its points to the model. */
#pragma once

#include "perfdeck/analysis/standings.h"

typedef struct placed_point {
    point_source source;
    const history_series *series;
} placed_point;

/* The finished history of the measurements of `r`, which must outlive it. `points`, if given, gets
 * a placed_point for each position; the history owns that array. */
history *history_of_report(const report *r, history_thresholds thresholds, const GArray **points);

/* The files of the measurements model that stand for a trace's step times and engines' latencies;
 * `summary` is that of the overview. Appends to `files`. */
void add_trace_series(json_t *files, const report *r, const json_t *summary);
void add_engine_series(json_t *files, const report *r);

bool has_measurements(const report *r);
