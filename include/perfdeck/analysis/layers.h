/* Layer-wise kernel tables: the GPU operations of a repeated range in launch order, nested under
 * the ranges that they were launched in. A problem is one column; it is measured over several runs.
 */
#pragma once

#include "perfdeck/base/table.h"
#include "perfdeck/model/trace.h"

/* family, span, warmup, module, variants and query. */
extern const parameter layer_parameters[];

/* Whether a report has GPU work and ranges to file it under. */
bool has_ranges_and_activities(const report *r);

/* Collects problems from any number of reports. It copies what it needs from them. */
typedef struct layer_sheet layer_sheet;

layer_sheet *layer_sheet_new(void);
void layer_sheet_free(layer_sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(layer_sheet, layer_sheet_free)

/* Adds the problems of `t` that the layer parameters and the trace scope in `p` choose. `label`, if
 * not NULL, goes in front of their titles. A family that the sheet chose itself stays chosen. */
bool layer_sheet_add(layer_sheet *sheet, const trace *t, const char *label, const params *p,
                     GError **err);

/* The `layers` table. `query` holds comma-separated terms, or is NULL. */
table *layer_sheet_table(const layer_sheet *sheet, const char *query, GError **err);

/* Appends the table as CSV with one line for each group and row, in microseconds. */
bool layer_sheet_csv(const layer_sheet *sheet, GString *out, GError **err);

/* [{name, timeline: [{name, duration, end}]}] with an entry a problem, as a new reference. */
json_t *layer_sheet_timelines(const layer_sheet *sheet);

/* Which of TensorRT-LLM's ranges a trace has. */
typedef struct range_conventions {
    bool benchmark;  /* a layer-wise benchmark */
    bool end_to_end; /* serving iterations, with ranges around layers */
} range_conventions;

range_conventions range_conventions_of(const trace *t);

/* The timeline of some layers in real serving, as one entry of a timeline file. `eager` has the
 * layer ranges and `graph` the true timing. Without `graph`, another file of `eager` serves if it
 * can. Reads layer, ctx_reqs, gen_reqs and warmup_iterations. */
json_t *end_to_end_timeline(const trace *eager, const trace *graph, const params *p, GError **err);
