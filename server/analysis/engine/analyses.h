/* The engine analyses, for the family's list, and what their files share. */
#pragma once

#include "study.h"

#include "perfdeck/analysis/registry.h"

extern const analysis engine_layers_table, engine_convolutions_table, engine_lints_table;
extern const analysis engine_backends_table, engine_leads_table, engine_latency_table;
extern const analysis engine_types_table, engine_tags_table, engine_precisions_table,
    engine_kinds_table, engine_kind_precisions_table, engine_reformats_table;
extern const analysis engine_pairs_table;
extern const analysis engine_view, engine_graph_view, engine_properties_view, engine_runs_view;
extern const analysis analyze_data_export;

/* tables/rows.c */

/* Calls `add_rows` for each backend that the parameters choose. Takes `t`. */
table *fill_by_backend(table *t, void (*add_rows)(table *t, const study *s), const report *r,
                       const params *p, GError **err);

bool has_engine_detail(const report *r);
bool has_engine_runs(const report *r);

/* "validated", "layers only", "failed" and so on. */
const char *backend_status(const engine_backend *backend);

/* The first dimension of the first input, or NAN. */
double batch_size_of(const engine_backend *backend);

/* analyze_data.c: [{level, message}], errors first; and the `graph` object. */
json_t *messages_to_json(const engine_backend *backend);
json_t *graph_facts(const engine_backend *backend);
