/* The kernels of each range, as nvtx_kern_sum gives them: a kernel counts under every range that
 * encloses its launch. */
#include "nsys_tables.h"

#include "perfdeck/analysis/layers.h"
#include "perfdeck/analysis/range_family.h"

#define MOST_LEVELS 256 /* of ranges around one launch */

static const column columns[] = {
    {"range", "Range", COLUMN_TEXT},
    {"domain", "Domain", COLUMN_TEXT, true},
    {"style", "Style", COLUMN_TEXT, true},
    {"pid", "Process", COLUMN_ID},
    {"tid", "Thread", COLUMN_ID},
    {"name", "Name", COLUMN_TEXT, true},
    {"short_name", "Kernel", COLUMN_TEXT},
    {"instances", "Ranges", COLUMN_COUNT},
    {"launches", "Launches", COLUMN_COUNT},
    {"total_ns", "Total", COLUMN_DURATION},
    {"mean_ns", "Mean", COLUMN_DURATION},
    {"median_ns", "Median", COLUMN_DURATION, true},
    {"min_ns", "Minimum", COLUMN_DURATION, true},
    {"max_ns", "Maximum", COLUMN_DURATION, true},
    {"stddev_ns", "Deviation", COLUMN_DURATION, true},
};

typedef struct group_key {
    uint32_t label; /* NONE outside every range */
    string_id domain;
    uint32_t is_start_end, thread, kernel;
} group_key;

typedef struct instance_tally {
    uint32_t count;
    uint32_t after_latest; /* ranges come in order, so one at or past this is new */
} instance_tally;

typedef struct collector {
    const trace *trace;
    int by_family;
    interner *labels;
    uint32_t *label_of; /* by string_id, plus one; 0 until it is known */
    activity_groups *groups;
    GArray *tallies; /* by group */
} collector;

static uint32_t range_label(collector *c, string_id name)
{
    if (c->label_of[name] == 0) {
        g_autoptr(GString) label = g_string_new(c->by_family ? NULL : trace_string(c->trace, name));
        if (c->by_family)
            range_family_name(text_of(trace_string(c->trace, name)), label);
        c->label_of[name] = interner_add(c->labels, text_of(label->str)) + 1;
    }
    return c->label_of[name] - 1;
}

static void add_member(collector *c, uint32_t activity, uint32_t thread, uint32_t range)
{
    const span_columns *ranges = &c->trace->spans[SPAN_RANGE];
    group_key key = {NONE, .thread = thread, .kernel = c->trace->activities.kernel[activity]};
    if (range != NONE) {
        key.label = range_label(c, ranges->name[range]);
        key.domain = ranges->detail[range];
        key.is_start_end = ranges->flags[range] & RANGE_START_END;
    }
    uint32_t group = activity_groups_add(c->groups, BYTES_OF(key), activity);
    g_array_set_size(c->tallies, interner_count(c->groups->keys));
    instance_tally *tally = &g_array_index(c->tallies, instance_tally, group);
    if (range != NONE && range >= tally->after_latest)
        *tally = (instance_tally){tally->count + 1, range + 1};
}

static void add_kernel(collector *c, uint32_t activity)
{
    const trace *t = c->trace;
    const span_columns *calls = &t->spans[SPAN_CALL], *ranges = &t->spans[SPAN_RANGE];
    uint32_t call = t->activities.call[activity];
    if (call == NONE) {
        add_member(c, activity, NONE, NONE);
        return;
    }
    int64_t from_ns = calls->start_ns[call], to_ns = span_end_ns(calls, call);
    uint32_t around[MOST_LEVELS], count = 0;
    uint32_t range = trace_enclosing(t, SPAN_RANGE, calls->thread[call], from_ns, to_ns);
    for (; range != NONE && count < MOST_LEVELS; count++) {
        around[count] = range;
        range = trace_enclosing_from(t, SPAN_RANGE, ranges->parent[range], from_ns, to_ns);
    }
    if (count == 0)
        add_member(c, activity, calls->thread[call], NONE);
    while (count > 0)
        add_member(c, activity, calls->thread[call], around[--count]);
}

static void add_row(table *out, const collector *c, uint32_t group)
{
    const trace *t = c->trace;
    group_key key;
    memcpy(&key, interner_get(c->groups->keys, group).data, sizeof key);
    const trace_kernel *kernel = &t->kernels.at[key.kernel];
    duration_stats time = group_stats(c->groups, group, t, activity_duration);
    bool in_range = key.label != NONE;
    const char *style = key.is_start_end ? "StartEnd" : "PushPop";
    TABLE_ADD(out, cell_text(in_range ? interner_get(c->labels, key.label).data : NULL),
              cell_borrowed(trace_string(t, key.domain)), cell_borrowed(in_range ? style : NULL),
              pid_cell(t, key.thread), tid_cell(t, key.thread),
              cell_borrowed(trace_string(t, kernel->name)),
              cell_borrowed(trace_string(t, kernel->short_name)),
              cell_int(in_range ? g_array_index(c->tallies, instance_tally, group).count : UNKNOWN),
              cell_int(time.count), cell_int(time.total), STATS_CELLS(time));
}

static table *range_kernels_table(const report *r, const params *p, GError **err)
{
    static const char *const groupings[] = {"text", "family", NULL};
    const trace *t = report_trace(r);
    g_autoptr(interner) labels = interner_new();
    g_autofree uint32_t *label_of = g_new0(uint32_t, trace_string_count(t));
    g_auto(activity_groups) groups = activity_groups_new();
    g_autoptr(GArray) tallies = g_array_new(false, true, sizeof(instance_tally));
    collector c = {t, true, labels, label_of, &groups, tallies};
    if (!params_choice(p, "by", groupings, &c.by_family, err))
        return NULL;
    g_autoptr(trace_scope) scope = trace_scope_new(t, p, err);
    if (!scope)
        return NULL;
    g_autoptr(GArray) kernels = kernels_by_call(scope);
    for (size_t i = 0; i < kernels->len; i++)
        add_kernel(&c, g_array_index(kernels, uint32_t, i));
    activity_groups_sort(&groups);

    table *out = TABLE_NEW("range-kernels", columns);
    for (uint32_t group = 0; group < tallies->len; group++)
        add_row(out, &c, group);
    static const char *const least_first[] = {"-total_ns", "tid", "pid", "range"};
    for (size_t i = 0; i < G_N_ELEMENTS(least_first); i++)
        table_sort(out, least_first[i]);
    return out;
}

const analysis range_kernels_analysis = {
    .name = "range-kernels",
    .summary = "A kernel under a range that encloses its launches, on one thread",
    .parameters =
        (const parameter[]){
            {"by", "family|text", "Group ranges that differ only in numbers (the default), or not"},
            {0},
        },
    .scoped = true,
    .available = has_ranges_and_activities,
    .table = range_kernels_table,
};
