/* The GPU work that a host range launched. */
#pragma once

#include "perfdeck/analysis/trace_scope.h"

typedef struct projection {
    int64_t first_start_ns, last_end_ns; /* on the GPU */
    int64_t gpu_ns;
    uint32_t launches, activities; /* 0 when the range launched nothing */
} projection;

typedef struct projector projector;

projector *projector_new(const trace_scope *scope);
void projector_free(projector *p);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(projector, projector_free)

/* Of the scope's activities whose calls the range encloses on its own thread. */
projection project_range(const projector *p, uint32_t range);

/* The calls that a span of any kind encloses on its thread. */
index_range calls_within(const trace *t, const span_columns *spans, uint32_t span);
