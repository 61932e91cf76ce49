/* How long each kernel spends in its launch call, in the queue and on the GPU, as
 * cuda_kern_exec_sum gives it. */
#include "nsys_tables.h"

/* clang-format off */
#define STATS_COLUMNS(key, title) \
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
    STATS_COLUMNS("call", "In the call"),
    STATS_COLUMNS("queue", "In the queue"),
    STATS_COLUMNS("kernel", "Running"),
    STATS_COLUMNS("latency", "Call to end"),
};

typedef struct group_key {
    uint32_t thread, device, kernel;
    string_id call;
} group_key;

static int64_t call_duration(const trace *t, uint32_t activity)
{
    return t->spans[SPAN_CALL].dur_ns[t->activities.call[activity]];
}

static int64_t call_end_ns(const trace *t, uint32_t activity)
{
    return span_end_ns(&t->spans[SPAN_CALL], t->activities.call[activity]);
}

/* A kernel that starts before its call returns was not queued. */
static int64_t queue_time(const trace *t, uint32_t activity)
{
    int64_t waited_ns = t->activities.start_ns[activity] - call_end_ns(t, activity);
    return waited_ns >= 0 ? waited_ns : UNKNOWN;
}

static int64_t latency(const trace *t, uint32_t activity)
{
    int64_t called_ns = t->spans[SPAN_CALL].start_ns[t->activities.call[activity]];
    return MAX(call_end_ns(t, activity), activity_end_ns(t, activity)) - called_ns;
}

static void add_row(table *out, const trace *t, const activity_groups *groups, uint32_t group)
{
    group_key key;
    memcpy(&key, interner_get(groups->keys, group).data, sizeof key);
    const trace_kernel *kernel = &t->kernels.at[key.kernel];
    duration_stats call = group_stats(groups, group, t, call_duration);
    duration_stats queue = group_stats(groups, group, t, queue_time);
    duration_stats running = group_stats(groups, group, t, activity_duration);
    duration_stats whole = group_stats(groups, group, t, latency);
    TABLE_ADD(out, cell_borrowed(trace_string(t, kernel->name)),
              cell_borrowed(trace_string(t, kernel->short_name)),
              cell_borrowed(trace_string(t, key.call)), pid_cell(t, key.thread),
              tid_cell(t, key.thread), cell_int(t->devices.at[key.device].ordinal),
              cell_int(running.count), cell_int(queue.count), cell_int(running.total),
              STATS_CELLS(call), STATS_CELLS(queue), STATS_CELLS(running), STATS_CELLS(whole));
}

static table *kernel_timing_table(const report *r, const params *p, GError **err)
{
    const trace *t = report_trace(r);
    g_autoptr(trace_scope) scope = trace_scope_new(t, p, err);
    if (!scope)
        return NULL;
    g_auto(activity_groups) groups = activity_groups_new();
    for (uint32_t i = 0; i < scope->count; i++) {
        uint32_t activity = scope->activities[i], call = t->activities.call[activity];
        if (call == NONE || activity_kernel(t, activity)->kind != ACTIVITY_KERNEL)
            continue;
        group_key key = {t->spans[SPAN_CALL].thread[call],
                         t->streams.at[t->activities.stream[activity]].device,
                         t->activities.kernel[activity], t->spans[SPAN_CALL].name[call]};
        activity_groups_add(&groups, BYTES_OF(key), activity);
    }
    activity_groups_sort(&groups);
    table *out = TABLE_NEW("kernel-timing", columns);
    for (uint32_t group = 0; group < interner_count(groups.keys); group++)
        add_row(out, t, &groups, group);
    table_sort(out, "-total_ns");
    return out;
}

static bool has_launches(const report *r)
{
    return has_activities(r) && report_trace(r)->spans[SPAN_CALL].count > 0;
}

const analysis kernel_timing_analysis = {
    .name = "kernel-timing",
    .summary =
        "A kernel from one call and thread: its mean time in the call, in the queue and running",
    .scoped = true,
    .available = has_launches,
    .table = kernel_timing_table,
};
