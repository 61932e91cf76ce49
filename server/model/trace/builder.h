/* The builder's state, and the steps that turn it into a trace. It collects straight into the
 * trace's own columns, so finishing reorders them and copies nothing else. */
#pragma once

#include "perfdeck/model/kernel_names.h"
#include "perfdeck/model/trace_builder.h"

/* What is known of a set of events without looking at them again. */
typedef struct extent {
    int64_t first_ns; /* of those that do not start at exactly 0 */
    int64_t last_ns;
    uint32_t count, zero_count;
} extent;

#define EXTENT_EMPTY ((extent){INT64_MAX, INT64_MIN, 0, 0})

typedef struct process_state {
    process_draft draft;
    string_id file;
    extent events;
    bool has_activities;
    bool drops_zeros; /* a time of 0 means "not recorded" here */
    int64_t shift_ns; /* from its clock to the trace's */
    uint32_t number;  /* in the trace, or NONE */
} process_state;

/* A thread or a stream. */
typedef struct lane_state {
    uint32_t process;
    uint32_t device; /* streams */
    string_id pid, label, name;
    extent events;
    uint32_t number; /* in the trace, or NONE */
} lane_state;

typedef struct device_state {
    uint32_t process;
    int32_t ordinal;
    string_id name;
    uint32_t number; /* in the trace, or NONE */
} device_state;

typedef struct device_range {
    int64_t start_ns, dur_ns;
    uint32_t lane; /* the builder's stream; once ordered, the trace's device or NONE */
    stage stage;
} device_range;

/* The ids that join rows, which the finished trace no longer needs. NULL where a kind has none. */
typedef struct join_ids {
    int64_t *correlation, *external_id;
    uint32_t capacity; /* of these and of the rows' other columns */
} join_ids;

struct trace_builder {
    trace *trace;
    interner *strings;
    GHashTable *repaired_strings; /* from the id of bad UTF-8 to that of its repair */
    bool has_repairs;
    join_ids span_ids[SPAN_KIND_COUNT], activity_ids;
    GPtrArray *processes;
    GArray *threads, *streams, *devices;
    interner *thread_keys, *stream_keys, *device_keys;
    interner *launches;
    kernel_namer *namer;
    GArray *kernels;
    GArray *kernel_of_name; /* by string_id, raw or canonical: the kernel plus 1, or 0 */
    GArray *memory, *device_ranges;
};

static inline process_state *builder_process(const trace_builder *b, uint32_t process)
{
    return b->processes->pdata[process];
}

static inline lane_state *lane_at(const GArray *lanes, uint32_t lane)
{
    return &g_array_index(lanes, lane_state, lane);
}

/* Hands a GArray's elements to a TRACE_ARRAY. */
#define TAKE_ARRAY(target, array)                                                                  \
    ((target).count = (array)->len, (target).at = g_array_steal(array, NULL))

/* The kernel that a recorded name belongs to. */
uint32_t builder_kernel_for(trace_builder *b, string_id raw_name, activity_kind kind);

/* The origin at an instant, given the innermost frame there or NONE. */
trace_origin trace_origin_around(const trace *t, uint32_t frame, int64_t time_ns);

/* The finishing steps, in order. */
void settle_processes(trace_builder *b, report *r);
void assign_ranks(trace_builder *b, report *r);
void number_lanes(trace_builder *b);
void order_spans(trace_builder *b, span_kind kind);
void order_activities(trace_builder *b);
void order_side_tables(trace_builder *b);
int describe_frames(trace_builder *b); /* returns the framework that most frames name */
void link_calls(trace_builder *b);
void link_operators(trace_builder *b);
void link_origins(trace *t); /* these three need the finished strings */
void link_stages(trace *t, const GArray *device_ranges);
void find_steps(trace *t);

/* Appends the steps that repeated graph launches mark in `process`, if there are any. */
void find_graph_steps(const trace *t, uint32_t process, GArray *steps);
