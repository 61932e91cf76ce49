/* Joins each activity to the call that queued it, its operator and its place in Python. */
#include "builder.h"

#include "perfdeck/base/sorting.h"
#include "perfdeck/base/units.h"

/* How far into an operator its Python stack is read: frames that start with it may be recorded a
 * moment later. */
#define OPERATOR_PROBE_NS NS_PER_US

/* One process's spans by id, and by start where an id repeats. Ids rise with time, so sorting them
 * is cheap, and each search starts where the last one ended. */
typedef struct id_index {
    const int64_t *ids, *start_ns;
    uint32_t *spans;
    uint32_t count, hint;
    uint32_t *cursors; /* by thread, for joins that fall back on time */
} id_index;

static void id_index_clear(id_index *index)
{
    g_free(index->spans);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(id_index, id_index_clear)

static id_index index_ids(const span_columns *spans, const int64_t *ids, index_range own)
{
    id_index index = {ids, spans->start_ns, g_malloc_n(own.end - own.first, sizeof(uint32_t))};
    for (uint32_t span = own.first; span < own.end; span++) {
        if (ids && ids[span] != NO_ID)
            index.spans[index.count++] = span;
    }
    sort_indexes_by_key(index.spans, index.count, ids);
    for (uint32_t first = 0, end; first < index.count; first = end) {
        for (end = first + 1;
             end < index.count && ids[index.spans[end]] == ids[index.spans[first]];)
            end++;
        if (end - first > 1)
            sort_indexes_by_key(index.spans + first, end - first, spans->start_ns);
    }
    return index;
}

static inline bool comes_after(const id_index *index, uint32_t at, int64_t id, int64_t time_ns)
{
    uint32_t span = index->spans[at];
    return index->ids[span] != id ? index->ids[span] > id : index->start_ns[span] > time_ns;
}

/* The last span with `id` to start by `time_ns`; or, as clocks may disagree, the first with it. */
static uint32_t find_id(id_index *index, int64_t id, int64_t time_ns)
{
    if (id == NO_ID || !index->count)
        return NONE;
    uint32_t low = index->hint, high = index->hint;
    for (uint32_t stride = 2; low > 0 && comes_after(index, low - 1, id, time_ns); stride *= 2) {
        high = low;
        low -= MIN(stride, low);
    }
    for (uint32_t stride = 2; high < index->count && !comes_after(index, high, id, time_ns);
         stride *= 2) {
        low = high;
        high += MIN(stride, index->count - high);
    }
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (comes_after(index, middle, id, time_ns))
            high = middle;
        else
            low = middle + 1;
    }
    index->hint = low;
    if (low > 0 && index->ids[index->spans[low - 1]] == id)
        return index->spans[low - 1];
    return low < index->count && index->ids[index->spans[low]] == id ? index->spans[low] : NONE;
}

/* Threads are numbered by process, so a process's spans lie together. */
static index_range *spans_by_process(const trace *t, span_kind kind)
{
    index_range *ranges = g_new0(index_range, t->processes.count);
    for (uint32_t i = t->threads.count; i-- > 0;) {
        const trace_thread *thread = &t->threads.at[i];
        ranges[thread->process].first = thread->spans[kind].first;
        ranges[thread->process].end = MAX(ranges[thread->process].end, thread->spans[kind].end);
    }
    return ranges;
}

typedef uint32_t (*activity_join)(const trace_builder *b, id_index *index, uint32_t activity);

static uint32_t *join_all(const trace_builder *b, span_kind kind, const int64_t *ids,
                          activity_join join)
{
    const trace *t = b->trace;
    uint32_t *joined = g_malloc_n(t->activities.count, sizeof *joined);
    g_autofree index_range *own = spans_by_process(t, kind);
    g_autofree uint32_t *cursors = g_new0(uint32_t, t->threads.count);
    g_auto(id_index) index = {0};
    for (uint32_t i = 0, indexed = NONE; i < t->devices.count; i++) {
        const trace_device *device = &t->devices.at[i];
        if (device->process != indexed) {
            id_index_clear(&index);
            index = index_ids(&t->spans[kind], ids, own[device->process]);
            index.cursors = cursors;
            indexed = device->process;
        }
        for (uint32_t activity = device->activities.first; activity < device->activities.end;
             activity++)
            joined[activity] = join(b, &index, activity);
    }
    return joined;
}

static uint32_t call_of(const trace_builder *b, id_index *calls, uint32_t activity)
{
    return find_id(calls, b->activity_ids.correlation[activity],
                   b->trace->activities.start_ns[activity]);
}

void link_calls(trace_builder *b)
{
    b->trace->activities.call = join_all(b, SPAN_CALL, b->span_ids[SPAN_CALL].correlation, call_of);
}

static int64_t external_id_at(const join_ids *ids, uint32_t row)
{
    return ids->external_id ? ids->external_id[row] : NO_ID;
}

static uint32_t operator_of(const trace_builder *b, id_index *operators, uint32_t activity)
{
    const trace *t = b->trace;
    const span_columns *calls = &t->spans[SPAN_CALL];
    uint32_t call = t->activities.call[activity], op = NONE;
    int64_t id = external_id_at(&b->activity_ids, activity);
    if (id == NO_ID && call != NONE)
        id = external_id_at(&b->span_ids[SPAN_CALL], call);
    /* Some releases merely repeat the correlation there. */
    if (id != b->activity_ids.correlation[activity])
        op = find_id(operators, id, t->activities.start_ns[activity]);
    if (op != NONE || call == NONE)
        return op;
    uint32_t thread = calls->thread[call];
    return trace_enclosing_near(t, SPAN_OPERATOR, thread, calls->start_ns[call],
                                span_end_ns(calls, call), &operators->cursors[thread]);
}

void link_operators(trace_builder *b)
{
    b->trace->activities.op =
        join_all(b, SPAN_OPERATOR, b->span_ids[SPAN_OPERATOR].external_id, operator_of);
}

static trace_origin origin_near(const trace *t, uint32_t thread, int64_t time_ns, uint32_t *cursors)
{
    uint32_t frame =
        trace_enclosing_near(t, SPAN_FRAME, thread, time_ns, time_ns, &cursors[thread]);
    return trace_origin_around(t, frame, time_ns);
}

static trace_origin origin_of(const trace *t, uint32_t op, uint32_t call, uint32_t *cursors)
{
    const span_columns *operators = &t->spans[SPAN_OPERATOR], *calls = &t->spans[SPAN_CALL];
    trace_origin origin = {0};
    if (op != NONE)
        origin = origin_near(
            t, operators->thread[op],
            operators->start_ns[op] + MIN(operators->dur_ns[op] / 2, OPERATOR_PROBE_NS), cursors);
    if (!origin.site && call != NONE)
        origin = origin_near(t, calls->thread[call], calls->start_ns[call], cursors);
    return origin;
}

void link_origins(trace *t)
{
    activity_columns *activities = &t->activities;
    g_autoptr(interner) distinct = interner_new();
    trace_origin origin = {0};
    interner_add(distinct, BYTES_OF(origin));
    g_autofree uint32_t *cursors = g_new0(uint32_t, t->threads.count);
    activities->origin = g_new0(uint32_t, activities->count);
    for (uint32_t i = 0; t->spans[SPAN_FRAME].count && i < activities->count; i++) {
        if (i > 0 && activities->call[i] == activities->call[i - 1] &&
            activities->op[i] == activities->op[i - 1]) {
            activities->origin[i] = activities->origin[i - 1];
        } else {
            origin = origin_of(t, activities->op[i], activities->call[i], cursors);
            activities->origin[i] = interner_add(distinct, BYTES_OF(origin));
        }
    }
    t->origins.count = interner_count(distinct);
    t->origins.at = g_new(trace_origin, t->origins.count);
    for (uint32_t i = 0; i < t->origins.count; i++)
        memcpy(&t->origins.at[i], interner_get(distinct, i).data, sizeof origin);
}
