/* The reports and rules of Nsight Systems that no other table covers. They serve any trace. */
#pragma once

#include "perfdeck/analysis/registry.h"
#include "perfdeck/analysis/trace_scope.h"
#include "perfdeck/base/stats.h"

extern const analysis range_kernels_analysis, kernel_timing_analysis, utilization_analysis;

/* The scope's kernels in the order of their calls, those without one last: a GArray of uint32_t. */
GArray *kernels_by_call(const trace_scope *scope);

/* The process and thread id of `thread`, which may be NONE: numbers, where they are. */
cell pid_cell(const trace *t, uint32_t thread);
cell tid_cell(const trace *t, uint32_t thread);

/* Activities by group; an activity may be in several. */
typedef struct activity_groups {
    interner *keys;
    GArray *groups, *activities; /* uint32_t, one of each a member */
    uint32_t *members, *starts;  /* the activities by group, once sorted */
} activity_groups;

activity_groups activity_groups_new(void);
void activity_groups_clear(activity_groups *g);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(activity_groups, activity_groups_clear)

/* Returns the group of `key`, counted from 0. */
uint32_t activity_groups_add(activity_groups *g, text key, uint32_t activity);
void activity_groups_sort(activity_groups *g);

/* A time that follows from an activity, or UNKNOWN. */
typedef int64_t (*activity_measure)(const trace *t, uint32_t activity);

int64_t activity_duration(const trace *t, uint32_t activity);
duration_stats group_stats(const activity_groups *g, uint32_t group, const trace *t,
                           activity_measure measure);

#define STATS_CELLS(stats)                                                                         \
    cell_rounded((stats).mean), cell_rounded((stats).median), cell_int((stats).min),               \
        cell_int((stats).max), cell_rounded((stats).deviation)
