/* The work and the limits of a scope, added up finely enough for every table and finding. */
#pragma once

#include "calls.h"
#include "perfdeck/analysis/overview.h"
#include "perfdeck/analysis/question.h"
#include "perfdeck/analysis/trace_scope.h"
#include "perfdeck/model/grouping.h"

typedef struct work_sums {
    double calls;
    double total_ns, own_ns, owned_ns;
    double modelled_ns, flops, bytes; /* of the work that has a model */
    double rated_ns, floor_ns;        /* of that which also has a floor */
    double headroom_ns;
    double least_ns;              /* the floor, but at most the time; without a floor, the time */
    double compute_ns, memory_ns; /* the FLOPs, and the device's bytes, at the peaks */
    double bound_ns[BOUND_LATENCY + 1]; /* the floor, by what sets it */
} work_sums;

void work_sums_add(work_sums *to, const work_sums *more);

/* Adds an activity's part of its call, `weight` times. Communication adds nothing. */
void work_sums_add_launch(work_sums *sums, const recording_calls *calls, uint32_t activity,
                          double weight);

/* These are of the work that has a floor. The first is NAN without any, or if it beats the floor.
 */
double work_efficiency(const work_sums *sums);
bound work_bound(const work_sums *sums);

static inline bool is_mostly_rated(const work_sums *sums)
{
    return sums->rated_ns > 0 && 2 * sums->rated_ns >= sums->total_ns;
}

/* The launches of one kernel, for one type of call, from one line. */
typedef struct work_part {
    const trace *trace;
    uint32_t activity; /* the longest */
    string_id op, shapes, site;
    const char *family, *dtype; /* or NULL */
    uint32_t types_hash;
    missing_fact missing : 8, assumed : 8;
    excess excess : 8;
    bool over_host_link;
    uint32_t measured_step; /* one of its steps, which are comparable and measured; or NONE */
    work_sums sums;
} work_part;

/* Memory-bound operators from one line, each of which reads what the one before it wrote. */
typedef struct fusable_runs {
    const trace *trace;
    uint32_t first, last; /* the activities of the longest run */
    const char *site;     /* or NULL */
    char operators[160];  /* of that run */
    int64_t runs, own_ns, gain_ns;
    double bytes, saved_bytes;
} fusable_runs;

typedef struct roofline {
    const report *report;
    GArray *parts;   /* of work_part; communication is left out */
    GArray *fusable; /* of fusable_runs, by falling gain */
    work_sums all;
    gpu_peaks peaks;         /* of the first device in scope that has any; else without a name */
    const char *unknown_gpu; /* the name of a device without peaks, which may be ""; or NULL */
} roofline;

static inline work_part *part_at(const roofline *x, guint index)
{
    return &g_array_index(x->parts, work_part, index);
}

/* `p` is a checked scope, and may name another `gpu`. */
roofline *roofline_new(const report *r, const params *p);
void roofline_free(roofline *x); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(roofline, roofline_free)

/* Parts that are shown as one. */
typedef struct work_group {
    work_sums sums;
    const work_part *main; /* the kind of part, by kernel and line, with the most time */
    excess excess;         /* the worst */
} work_group;

typedef enum work_grouping {
    WORK_BY_SHAPE, /* an operator with one set of shapes and types */
    WORK_BY_KERNEL,
} work_grouping;

/* The parts that `wanted` accepts, or all with NULL. */
typedef bool part_filter(const work_part *part, const void *context);
part_filter is_of_kernel; /* takes the kernel's name */
GArray *work_groups(const roofline *x, work_grouping by, part_filter *wanted, const void *context);

/* Orders work_groups by falling headroom, and then time. */
int by_headroom(const void *left, const void *right);

/* runs.c: adds a scope's runs to `by_site`, whose groups hold a fusable_runs. */
void add_fusable_runs(grouping *by_site, const recording_calls *calls, const trace_scope *scope);

/* notes.c: what to record so that work has a model, or NULL. The notes are to g_free(),
 * and that of a group is NULL where there is nothing to say. */

const char *missing_remedy(missing_fact missing);
char *group_note(const work_group *one);
char *coverage_note(const roofline *x);

/* Shapes without the trailing inputs that have none; to g_free(). */
char *shown_shapes(const work_part *part);

/* Whether enough of the work has shapes for its models to be worth computing unasked. */
bool has_shapes(const report *r);

/* floor.c: the step against its floor, at the start of the headline, and in the summary and the
 * details. */
void describe_floor(const roofline *x, const params *scope, overview *out);

extern const question roofline_table;
