/* Sorts the columns into the trace's order and onto its clock. Only 4-byte indexes are sorted; then
 * each column is moved once, and not at all if the file was in order already. */
#include "builder.h"

#include "perfdeck/base/sorting.h"

/* Where the rows of a set of columns go. */
typedef struct arrangement {
    uint32_t *rows;   /* the old row for each new one */
    uint32_t *starts; /* of each group, and the end */
    uint32_t count;
} arrangement;

static void arrangement_clear(arrangement *a)
{
    g_free(a->rows);
    g_free(a->starts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(arrangement, arrangement_clear)

/* For each of the builder's lanes, what happens to its rows. */
typedef struct lane_fate {
    uint32_t group; /* the group count for rows that are left out */
    bool drops_zeros;
} lane_fate;

static inline uint32_t group_of(lane_fate fate, int64_t start_ns, uint32_t group_count)
{
    return fate.drops_zeros && start_ns == 0 ? group_count : fate.group;
}

/* Rows of one lane come in long runs, so both passes go run by run. */
static inline uint32_t run_end(const uint32_t *lanes, uint32_t row, uint32_t count, lane_fate fate)
{
    uint32_t end = row + 1;
    while (end < count && lanes[end] == lanes[row] && !fate.drops_zeros)
        end++;
    return end;
}

static arrangement arrange(const uint32_t *lanes, const int64_t *start_ns, uint32_t count,
                           const lane_fate *fates, uint32_t group_count)
{
    /* Counted two places up: one place makes starts, and the placing uses up the other. */
    uint32_t *starts = g_new0(uint32_t, (size_t)group_count + 3);
    for (uint32_t row = 0, end; row < count; row = end) {
        end = run_end(lanes, row, count, fates[lanes[row]]);
        starts[group_of(fates[lanes[row]], start_ns[row], group_count) + 2] += end - row;
    }
    for (uint32_t group = 2; group < group_count + 3; group++)
        starts[group] += starts[group - 1];
    uint32_t *rows = g_malloc_n((size_t)count + 1, sizeof *rows);
    for (uint32_t row = 0; row < count;) {
        uint32_t end = run_end(lanes, row, count, fates[lanes[row]]);
        uint32_t *next = &starts[group_of(fates[lanes[row]], start_ns[row], group_count) + 1];
        uint32_t *to = rows + *next;
        *next += end - row;
        while (row < end)
            *to++ = row++;
    }
    for (uint32_t group = 0; group < group_count; group++)
        sort_indexes_by_key(rows + starts[group], starts[group + 1] - starts[group], start_ns);
    return (arrangement){rows, starts, starts[group_count]};
}

static lane_fate *lane_fates(const trace_builder *b, const GArray *lanes, uint32_t group_count)
{
    lane_fate *fates = g_new(lane_fate, lanes->len);
    for (uint32_t i = 0; i < lanes->len; i++) {
        const lane_state *lane = lane_at(lanes, i);
        fates[i].drops_zeros = b->drops_zeros && lane->zero_count;
        fates[i].group = lane->number == NONE  ? group_count
                         : lanes == b->threads ? lane->number
                                               : b->trace->streams.at[lane->number].device;
    }
    return fates;
}

static int compare_longest_first(const void *left, const void *right, void *durations)
{
    const int64_t *dur_ns = durations;
    int64_t a = dur_ns[*(const uint32_t *)left], b = dur_ns[*(const uint32_t *)right];
    return (a < b) - (a > b);
}

static void put_outer_spans_first(const span_columns *spans, uint32_t *rows, uint32_t count)
{
    for (uint32_t first = 0, end; first < count; first = end) {
        bool in_order = true;
        for (end = first + 1;
             end < count && spans->start_ns[rows[end]] == spans->start_ns[rows[first]]; end++)
            in_order &= spans->dur_ns[rows[end - 1]] >= spans->dur_ns[rows[end]];
        if (!in_order)
            g_qsort_with_data(rows + first, (int)(end - first), sizeof *rows, compare_longest_first,
                              spans->dur_ns);
    }
}

/* Ordering and linking read these columns, even if every value is 0. */
#define REQUIRE(table, name) ((table).name ? (table).name : NEW_COLUMN(table, name))

/* The chain of parents doubles as the sweep's stack. */
static void nest_spans(span_columns *spans, uint32_t thread, index_range own)
{
    uint32_t open = NONE;
    for (uint32_t span = own.first; span < own.end; open = span++) {
        while (open != NONE && span_end_ns(spans, open) <= spans->start_ns[span])
            open = spans->parent[open];
        spans->parent[span] = open;
        spans->thread[span] = thread;
    }
}

void order_spans(trace_builder *b, span_kind kind, int64_t shift_ns)
{
    trace *t = b->trace;
    span_columns *spans = &t->spans[kind];
    REQUIRE(*spans, start_ns);
    REQUIRE(*spans, dur_ns);
    REQUIRE(*spans, thread);
    g_autofree lane_fate *fates = lane_fates(b, b->threads, t->threads.count);
    g_auto(arrangement) a =
        arrange(spans->thread, spans->start_ns, spans->count, fates, t->threads.count);
    for (uint32_t thread = 0; thread < t->threads.count; thread++)
        put_outer_spans_first(spans, a.rows + a.starts[thread],
                              a.starts[thread + 1] - a.starts[thread]);
    g_clear_pointer(&spans->thread, g_free); /* it is rewritten below, so it need not move */
    table_reorder(&trace_tables()[kind], t, a.rows, a.count);
    table_shift_times(&trace_tables()[kind], t, shift_ns);
    NEW_COLUMN(*spans, thread);
    spans->parent = g_steal_pointer(&a.rows);
    for (uint32_t thread = 0; thread < t->threads.count; thread++) {
        t->threads.at[thread].spans[kind] = (index_range){a.starts[thread], a.starts[thread + 1]};
        nest_spans(spans, thread, t->threads.at[thread].spans[kind]);
    }
}

static void index_by_stream(trace *t)
{
    activity_columns *activities = &t->activities;
    activities->by_stream = indexes_new(activities->count);
    g_autofree uint32_t *starts = sort_indexes_by_group(activities->by_stream, activities->count,
                                                        activities->stream, t->streams.count);
    for (uint32_t stream = 0; stream < t->streams.count; stream++)
        t->streams.at[stream].by_stream = (index_range){starts[stream], starts[stream + 1]};
}

void order_activities(trace_builder *b, int64_t shift_ns)
{
    trace *t = b->trace;
    activity_columns *activities = &t->activities;
    REQUIRE(*activities, start_ns);
    REQUIRE(*activities, stream);
    g_autofree lane_fate *fates = lane_fates(b, b->streams, t->devices.count);
    g_auto(arrangement) a = arrange(activities->stream, activities->start_ns, activities->count,
                                    fates, t->devices.count);
    table_reorder(&trace_tables()[TRACE_TABLE_activities], t, a.rows, a.count);
    table_shift_times(&trace_tables()[TRACE_TABLE_activities], t, shift_ns);
    for (uint32_t device = 0; device < t->devices.count; device++)
        t->devices.at[device].activities = (index_range){a.starts[device], a.starts[device + 1]};
    for (uint32_t i = 0; i < activities->count; i++)
        activities->stream[i] = lane_at(b->streams, activities->stream[i])->number;
    index_by_stream(t);
}
