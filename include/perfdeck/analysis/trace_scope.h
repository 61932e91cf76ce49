/* The part of a trace that a question is about. Every trace analysis starts by selecting one. */
#pragma once

#include "perfdeck/model/trace.h"

/* stage, rank, device, step (N or FIRST-LAST), range (an annotation's text), from_ns and to_ns. */
extern const parameter trace_scope_parameters[];

/* The chosen activities of one GPU. Recordings of the same rank and ordinal stay apart, because the
 * time between two recordings is not idle time; tables add them into one row. */
typedef struct scope_device {
    uint32_t device;            /* into trace.devices */
    const uint32_t *activities; /* by start */
    uint32_t count;             /* above 0 */
} scope_device;

/* For one thread at a time. */
typedef struct trace_scope {
    const trace *trace;
    uint32_t *activities; /* by device, then start */
    uint32_t count;
    scope_device *devices; /* in the order of trace.devices */
    uint32_t device_count;
    int64_t gpu_ns; /* their summed durations */
    struct scope_filter *filter;
} trace_scope;

/* An activity is in a step, stage or range by its call, and in a time window by its own start. A
 * malformed value is an ERROR_USAGE; one that matches nothing gives an empty scope. `p` may be NULL
 * for the whole trace. */
trace_scope *trace_scope_new(const trace *t, const params *p, GError **err);
void trace_scope_free(trace_scope *scope);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(trace_scope, trace_scope_free)

/* Whether the scope takes in an activity, a process, a step, or what a thread starts at an instant.
 */
bool scope_holds_activity(const trace_scope *scope, uint32_t activity);
bool scope_holds_process(const trace_scope *scope, uint32_t process);
bool scope_holds_step(const trace_scope *scope, uint32_t step);
bool scope_holds_host(const trace_scope *scope, uint32_t thread, int64_t time_ns);

/* Sets `rank` and `device` to the lowest rank's busiest device, unless `p` names either. */
void trace_scope_default_device(const trace *t, params *p);

/* For analysis.available. */
bool has_trace(const report *r);
bool has_activities(const report *r);
bool has_host_calls(const report *r);
bool has_host_ranges(const report *r);

/* Where one device's time went. Each figure is the length of a union of intervals. */
typedef struct device_time {
    int64_t start_ns, span_ns, busy_ns;
    int64_t work_ns[WORK_TYPE_COUNT];
    int64_t communication_under_compute_ns;
} device_time;

/* `activities` are of one device, by start. */
device_time device_time_of(const trace *t, const uint32_t *activities, uint32_t count);

/* Adds every figure but the start. */
void device_time_add(device_time *sum, const device_time *part);

/* Whether two of trace.devices are recordings of one GPU; such are neighbours. */
bool same_gpu(const trace *t, uint32_t device, uint32_t other);

/* The lowest rank's busiest device, or NONE without any. */
uint32_t trace_default_device(const trace *t);
