/* Where each series of a history stands: its latest value among the selected runs, judged. The
 * tables, documents and charts of benchmarks are all made from this list. */
#pragma once

#include "perfdeck/analysis/history.h"

typedef struct standing {
    const history_series *series;
    const series_point *point; /* the series' own, or its case's later run without figures */
    size_t index;              /* of the series' own latest point */
    judgement judged;
    prominence prominence;
    bool stale; /* a component that its session's newest runs did not repeat */
} standing;

/* series, suite, metric and headline. */
extern const parameter standing_parameters[];

/* An array of standing, with what needs attention first. It borrows from `h`. `p` may be NULL. */
GArray *standings_of(const history *h, const params *p, GError **err);

static inline const standing *standing_at(const GArray *standings, size_t index)
{
    return &g_array_index(standings, standing, index);
}

/* Whether a recent step for the worse has become its baseline, with nobody marking it as expected.
 */
bool has_settled_worse(const standing *s);

/* The table `benchmarks`, whose document also has `headline` and `counts`. It has the
 * columns of stored reports only if `stored`. */
table *standings_table(const GArray *standings, bool stored);

/* "llama rate=4: output_throughput 980 -> 880 tok/s (-10.2%)", with an arrow. */
void append_standing(GString *out, const standing *s);
void append_figure(GString *out, const standing *s); /* the same, from after the colon */

/* A series with its newest `most_points` points, change points and latest judgement. */
json_t *standing_to_json(const history *h, const standing *s, size_t most_points);

/* {"charts": [...], "total": N}: sweeps, latency against throughput, curves and samples. */
json_t *standings_charts(const history *h, const GArray *standings, size_t most_charts);

/* The points that a baseline comes from. */
json_t *baseline_runs_to_json(const standing *s);

/* RFC 3339 in UTC; "" for UNKNOWN. */
formatted format_run_time(int64_t time_ms);

formatted format_series_id(const history_series *series);
