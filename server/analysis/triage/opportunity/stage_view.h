/* Opportunities are sought in one stage at a time. */
#pragma once

#include "perfdeck/analysis/kernel_sites.h"

#define MIN_SHOWN_SHARE 1.0 /* percent; smaller opportunities are not worth a row */

typedef struct stage_view {
    const report *report;
    stage stage;
    const trace_scope *scope; /* not empty */
    site_index *sites;
    const int64_t *kernel_ns; /* by kernel: its time in the scope */
} stage_view;

typedef void stage_visitor(const stage_view *view, void *data);

/* Visits each stage of `scope`, which `p` selected, in display order. */
void visit_stages(const report *r, const trace_scope *scope, const params *p, stage_visitor *visit,
                  void *data);

/* By kernel: its summed time in the scope. To g_free(). */
int64_t *kernel_times_new(const trace_scope *scope);
