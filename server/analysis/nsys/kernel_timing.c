/* How long each kernel spends in its launch call, in the queue and on the GPU, as
 * cuda_kern_exec_sum gives it. */
#include "../common/grouping/grouping.h"
#include "../common/grouping/pair_groups.h"
#include "nsys_tables.h"
#include "thread_ids.h"

/* clang-format off */
#define PHASE_COLUMNS(key, title) \
    {key "_mean_ns", title, COLUMN_DURATION}, \
    {key "_median_ns", title " median", COLUMN_DURATION, true}, \
    {key "_min_ns", title " minimum", COLUMN_DURATION, true}, \
    {key "_max_ns", title " maximum", COLUMN_DURATION, true}, \
    {key "_stddev_ns", title " deviation", COLUMN_DURATION, true}
/* clang-format on */

static const column columns[] = {
    {"name", "Name", COLUMN_TEXT, true},
    {"short_name", "Kernel", COLUMN_TEXT},
    {"call", "Call", COLUMN_TEXT},
    {"pid", "Process", COLUMN_ID, true},
    {"tid", "Thread", COLUMN_ID},
    {"device", "Device", COLUMN_ID},
    {"launches", "Launches", COLUMN_COUNT},
    {"queued", "Queued", COLUMN_COUNT},
    {"total_ns", "GPU time", COLUMN_DURATION},
    PHASE_COLUMNS("call", "In the call"),
    PHASE_COLUMNS("queue", "In the queue"),
    PHASE_COLUMNS("kernel", "Running"),
    PHASE_COLUMNS("latency", "Call to end"),
};

typedef enum phase {
    PHASE_CALL,
    PHASE_QUEUE,
    PHASE_RUNNING,
    PHASE_WHOLE, /* from the call's start until both it and the kernel have ended */
    PHASE_COUNT,
} phase;

/* Negative for the queue of a kernel that starts before its call returns. */
static int64_t phase_ns(const trace *t, uint32_t activity, phase which)
{
    const span_columns *calls = &t->spans[SPAN_CALL];
    uint32_t call = t->activities.call[activity];
    switch (which) {
    case PHASE_CALL:
        return calls->dur_ns[call];
    case PHASE_QUEUE:
        return t->activities.start_ns[activity] - span_end_ns(calls, call);
    case PHASE_RUNNING:
        return t->activities.dur_ns[activity];
    default:
        return MAX(span_end_ns(calls, call), activity_end_ns(t, activity)) - calls->start_ns[call];
    }
}

/* The launches of a scope, grouped. */
typedef struct timings {
    samples phases[PHASE_COUNT];
    GArray *first_members; /* an activity, by group */
} timings;

static void add_launches(timings *out, const trace_scope *scope)
{
    const trace *t = scope->trace;
    const span_columns *calls = &t->spans[SPAN_CALL];
    g_auto(pair_groups) callers = pair_groups_new(t->threads.count);
    g_auto(pair_groups) groups = pair_groups_new(t->kernels.count);
    for (uint32_t i = 0; i < scope->count; i++) {
        uint32_t activity = scope->activities[i], call = t->activities.call[activity];
        if (call == NONE || activity_kernel(t, activity)->kind != ACTIVITY_KERNEL)
            continue;
        uint32_t caller = pair_group(&callers, calls->thread[call], activity_device(t, activity));
        uint32_t group = pair_group(&groups, t->activities.kernel[activity],
                                    key_of_two(caller, calls->name[call]));
        if (group == out->first_members->len)
            g_array_append_val(out->first_members, activity);
        for (phase which = 0; which < PHASE_COUNT; which++) {
            int64_t time_ns = phase_ns(t, activity, which);
            if (time_ns >= 0)
                samples_add(&out->phases[which], group, time_ns);
        }
    }
}

static void add_row(table *out, const trace *t, uint32_t activity,
                    duration_stats *const stats[PHASE_COUNT], uint32_t group)
{
    const span_columns *calls = &t->spans[SPAN_CALL];
    const trace_kernel *kernel = activity_kernel(t, activity);
    uint32_t call = t->activities.call[activity];
    duration_stats in_call = stats[PHASE_CALL][group], queue = stats[PHASE_QUEUE][group];
    duration_stats running = stats[PHASE_RUNNING][group], whole = stats[PHASE_WHOLE][group];
    TABLE_ADD(out, cell_of_string(t, kernel->name), cell_of_string(t, kernel->short_name),
              cell_of_string(t, calls->name[call]), pid_cell(t, calls->thread[call]),
              tid_cell(t, calls->thread[call]),
              cell_int(t->devices.at[activity_device(t, activity)].ordinal),
              cell_int(running.count), cell_int(queue.count), cell_int(running.total),
              STATS_CELLS(in_call), STATS_CELLS(queue), STATS_CELLS(running), STATS_CELLS(whole));
}

static table *kernel_timing_table(const report *r, const params *p, GError **err)
{
    const trace *t = report_trace(r);
    g_autoptr(trace_scope) scope = trace_scope_new(t, p, err);
    if (!scope)
        return NULL;
    g_autoptr(GArray) first_members = g_array_new(false, false, sizeof(uint32_t));
    timings found = {.first_members = first_members};
    for (phase which = 0; which < PHASE_COUNT; which++)
        found.phases[which] = samples_new(scope->count);
    add_launches(&found, scope);

    duration_stats *stats[PHASE_COUNT];
    for (phase which = 0; which < PHASE_COUNT; which++) {
        stats[which] = samples_stats(&found.phases[which], first_members->len);
        samples_clear(&found.phases[which]);
    }
    table *out = TABLE_NEW("kernel-timing", columns);
    for (uint32_t group = 0; group < first_members->len; group++)
        add_row(out, t, g_array_index(first_members, uint32_t, group), stats, group);
    for (phase which = 0; which < PHASE_COUNT; which++)
        g_free(stats[which]);
    table_sort(out, "-total_ns");
    return out;
}

static bool has_launches(const report *r)
{
    return has_activities(r) && has_host_calls(r);
}

const analysis kernel_timing_analysis = {
    .name = "kernel-timing",
    .summary =
        "A kernel from one call and thread: its mean time in the call, in the queue and running",
    .scoped = true,
    .available = has_launches,
    .table = kernel_timing_table,
};
