/* How long each kernel spends in its launch call, in the queue and on the GPU, as
 * cuda_kern_exec_sum gives it. */
#include "../common/grouping/grouping.h"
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

typedef struct group_key {
    uint32_t thread, device, kernel;
    string_id call;
} group_key;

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

/* For each position in the scope, its number in `keys`; NONE unless it is a kernel with a call. */
static uint32_t *assign_groups(const trace_scope *scope, interner *keys)
{
    const trace *t = scope->trace;
    uint32_t *groups = g_new(uint32_t, scope->count);
    for (uint32_t i = 0; i < scope->count; i++) {
        uint32_t activity = scope->activities[i], call = t->activities.call[activity];
        groups[i] = NONE;
        if (call == NONE || activity_kernel(t, activity)->kind != ACTIVITY_KERNEL)
            continue;
        group_key key = {t->spans[SPAN_CALL].thread[call], activity_device(t, activity),
                         t->activities.kernel[activity], t->spans[SPAN_CALL].name[call]};
        groups[i] = interner_add(keys, BYTES_OF(key));
    }
    return groups;
}

static duration_stats *measure_phase(const trace_scope *scope, const uint32_t *groups,
                                     uint32_t group_count, phase which)
{
    g_auto(samples) times = samples_new(scope->count);
    for (uint32_t i = 0; i < scope->count; i++) {
        int64_t time_ns =
            groups[i] == NONE ? UNKNOWN : phase_ns(scope->trace, scope->activities[i], which);
        if (time_ns >= 0)
            samples_add(&times, groups[i], time_ns);
    }
    return samples_stats(&times, group_count);
}

static void add_row(table *out, const trace *t, text key_bytes,
                    duration_stats *const phases[PHASE_COUNT], uint32_t group)
{
    group_key key;
    memcpy(&key, key_bytes.data, sizeof key);
    const trace_kernel *kernel = &t->kernels.at[key.kernel];
    duration_stats queue = phases[PHASE_QUEUE][group], running = phases[PHASE_RUNNING][group];
    TABLE_ADD(out, cell_of_string(t, kernel->name), cell_of_string(t, kernel->short_name),
              cell_of_string(t, key.call), pid_cell(t, key.thread), tid_cell(t, key.thread),
              cell_int(t->devices.at[key.device].ordinal), cell_int(running.count),
              cell_int(queue.count), cell_int(running.total),
              STATS_CELLS(phases[PHASE_CALL][group]), STATS_CELLS(queue), STATS_CELLS(running),
              STATS_CELLS(phases[PHASE_WHOLE][group]));
}

static table *kernel_timing_table(const report *r, const params *p, GError **err)
{
    const trace *t = report_trace(r);
    g_autoptr(trace_scope) scope = trace_scope_new(t, p, err);
    if (!scope)
        return NULL;
    g_autoptr(interner) keys = interner_new();
    g_autofree uint32_t *groups = assign_groups(scope, keys);
    duration_stats *phases[PHASE_COUNT];
    for (phase which = 0; which < PHASE_COUNT; which++)
        phases[which] = measure_phase(scope, groups, interner_count(keys), which);
    table *out = TABLE_NEW("kernel-timing", columns);
    for (uint32_t group = 0; group < interner_count(keys); group++)
        add_row(out, t, interner_get(keys, group), phases, group);
    for (phase which = 0; which < PHASE_COUNT; which++)
        g_free(phases[which]);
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
