/* The analyses that say why a trace is slow, and what their tables have in common. */
#pragma once

#include "perfdeck/analysis/overview.h"
#include "perfdeck/analysis/registry.h"
#include "perfdeck/analysis/trace_scope.h"
#include "perfdeck/base/stats.h"

#include <math.h>

extern const analysis_family triage_analyses;

extern const analysis idle_table, gaps_table, launches_table, queues_table, calls_table,
    blocking_table, copies_table, rates_view;
extern const analysis overlap_table, fusion_table;
extern const analysis steps_table, ranges_table, sequences_table, memory_table, memory_view;

bool has_calls(const report *r);

/* Reads `top`, the most rows to build; 0 asks for all. Leaves `*top` alone when it is absent. */
bool read_top(const params *p, uint32_t *top, GError **err);

/* Says so when only the first `kept` of `found` rows were built. */
void note_top(table *rows, uint32_t kept, uint32_t found, const char *which);

static inline cell cell_of_string(const trace *t, string_id id)
{
    return cell_borrowed(trace_string(t, id));
}

/* The rank of a process; the number of a step, which may be NONE. */
cell cell_of_rank(const trace *t, uint32_t process);
cell cell_of_step(const trace *t, uint32_t step);

/* The operator and the source line of `thread` at an instant, or 0. */
string_id operator_at(const trace *t, uint32_t thread, int64_t time_ns);
string_id site_at(const trace *t, uint32_t thread, int64_t time_ns);

/* clang-format off */
#define STATS_COLUMNS(prefix, title, suffix, type, detail) \
    {prefix "mean" suffix, "Mean" title, type, detail}, \
    {prefix "median" suffix, "Median" title, type, detail}, \
    {prefix "min" suffix, "Min" title, type, true}, \
    {prefix "max" suffix, "Max" title, type, detail}, \
    {prefix "deviation" suffix, "Deviation" title, type, true}
/* clang-format on */

#define STATS_CELLS(stats)                                                                         \
    cell_rounded((stats).mean), cell_rounded((stats).median), cell_int((stats).min),               \
        cell_int((stats).max), cell_rounded((stats).count ? (stats).deviation : NAN)
