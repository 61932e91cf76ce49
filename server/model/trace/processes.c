/* Puts every process on the trace's clock, and gives each a rank. */
#include "builder.h"

#include "perfdeck/base/files.h"
#include "perfdeck/base/units.h"

/* Profilers write 0 for a time that they failed to take. It is real only if the rest of the trace
 * starts within this long of it, or within ten times its own length. */
#define ZERO_IS_NEAR_NS (600 * NS_PER_S)
#define ZERO_IS_NEAR_LENGTHS 10

static void gather_extents(trace_builder *b, const GArray *lanes)
{
    for (guint i = 0; i < lanes->len; i++) {
        const lane_state *lane = lane_at(lanes, i);
        process_state *process = builder_process(b, lane->process);
        process->events.first_ns = MIN(process->events.first_ns, lane->events.first_ns);
        process->events.last_ns = MAX(process->events.last_ns, lane->events.last_ns);
        process->events.count += lane->events.count;
        process->events.zero_count += lane->events.zero_count;
        process->has_activities |= lanes == b->streams && lane->events.count;
    }
}

static void settle_zeros(const trace_builder *b, process_state *process, report *r)
{
    extent *events = &process->events;
    if (!events->zero_count)
        return;
    process->drops_zeros =
        events->count > events->zero_count && events->first_ns > ZERO_IS_NEAR_NS &&
        events->first_ns / ZERO_IS_NEAR_LENGTHS > events->last_ns - events->first_ns;
    if (process->drops_zeros)
        report_warn(
            r, "zero-timestamp",
            "%s: left out %u event%s with a timestamp of 0, long before the rest of the trace",
            trace_interned(b, process->file).data, events->zero_count,
            plural_s(events->zero_count));
    else
        events->first_ns = MIN(events->first_ns, 0);
}

void settle_processes(trace_builder *b, report *r)
{
    gather_extents(b, b->threads);
    gather_extents(b, b->streams);
    int64_t first_ns = INT64_MAX, last_ns = INT64_MIN;
    for (guint i = 0; i < b->processes->len; i++) {
        process_state *process = builder_process(b, i);
        process->number = process->draft.discarded ? NONE : b->trace->processes.count++;
        if (process->draft.discarded || !process->events.count)
            continue;
        settle_zeros(b, process, r);
        process->events.first_ns += process->draft.clock_offset_ns;
        process->events.last_ns += process->draft.clock_offset_ns;
        first_ns = MIN(first_ns, process->events.first_ns);
        last_ns = MAX(last_ns, process->events.last_ns);
    }
    b->trace->origin_ns = first_ns <= last_ns ? first_ns : 0;
    b->trace->end_ns = first_ns <= last_ns ? last_ns - first_ns : 0;
    for (guint i = 0; i < b->processes->len; i++) {
        process_state *process = builder_process(b, i);
        process->shift_ns = process->draft.clock_offset_ns - b->trace->origin_ns;
    }
}

/* "tp2" comes after "rank", because beside a rank it is the size of the group. */
static int32_t rank_in_file_name(const char *path)
{
    static const char *const labels[] = {"tp-", "rank",   "rank-",   "rank_",
                                         "tp",  "worker", "worker-", "worker_"};
    g_autofree char *name = g_ascii_strdown(base_name(path), -1);
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++) {
        for (const char *at = name; (at = strstr(at, labels[i])); at++) {
            const char *digits = at + strlen(labels[i]);
            int64_t rank;
            if ((at == name || !g_ascii_isalpha(at[-1])) &&
                text_to_int((text){digits, strspn(digits, "0123456789")}, &rank) &&
                rank < G_MAXINT32)
                return (int32_t)rank;
        }
    }
    return -1;
}

typedef struct rank_claims {
    GHashTable *holders; /* from a rank to the list of its processes */
    int32_t lowest_free;
} rank_claims;

/* Files that follow each other in time are stages of one rank. Processes that ran together are not,
 * and adding up their devices would hide half of the work. */
static const process_state *rival_for(const rank_claims *claims, const process_state *process,
                                      int32_t rank)
{
    for (GSList *held = g_hash_table_lookup(claims->holders, GINT_TO_POINTER(rank)); held;
         held = held->next) {
        const process_state *other = held->data;
        if (other->events.first_ns < process->events.last_ns &&
            process->events.first_ns < other->events.last_ns)
            return other;
        if (other->file == process->file)
            return other;
    }
    return NULL;
}

static void claim(rank_claims *claims, process_state *process, int32_t rank)
{
    GSList *held = NULL;
    g_hash_table_steal_extended(claims->holders, GINT_TO_POINTER(rank), NULL, (void **)&held);
    g_hash_table_insert(claims->holders, GINT_TO_POINTER(rank), g_slist_prepend(held, process));
    process->draft.rank = rank;
    while (g_hash_table_contains(claims->holders, GINT_TO_POINTER(claims->lowest_free)))
        claims->lowest_free++;
}

/* Helper processes come last, so that they never take rank 0 from a process with device work. */
static int compare_claim_order(const void *a_slot, const void *b_slot)
{
    const process_state *a = *(process_state *const *)a_slot, *b = *(process_state *const *)b_slot;
    if (a->has_activities != b->has_activities)
        return b->has_activities - a->has_activities;
    if (a->file != b->file)
        return a->file > b->file ? 1 : -1;
    return (a->draft.pid > b->draft.pid) - (a->draft.pid < b->draft.pid);
}

static void place_unranked(const trace_builder *b, rank_claims *claims, process_state *process,
                           report *r)
{
    int32_t wanted = MAX(process->draft.rank, 0);
    const process_state *rival = rival_for(claims, process, wanted);
    if (rival && rival->file != process->file && process->draft.rank >= 0 &&
        process->has_activities)
        report_warn(r, "rank-guessed",
                    "%s and %s both are rank %d at the same time; the first is shown as rank %d",
                    trace_interned(b, process->file).data, trace_interned(b, rival->file).data,
                    wanted, claims->lowest_free);
    claim(claims, process, rival ? claims->lowest_free : wanted);
}

void assign_ranks(trace_builder *b, report *r)
{
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    for (guint i = 0; i < b->processes->len; i++) {
        if (!builder_process(b, i)->draft.discarded)
            g_ptr_array_add(order, builder_process(b, i));
    }
    g_ptr_array_sort(order, compare_claim_order);
    g_autoptr(GHashTable) holders =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free);
    g_autoptr(GPtrArray) unranked = g_ptr_array_new();
    rank_claims claims = {holders, 0};
    for (guint i = 0; i < order->len; i++) {
        process_state *process = order->pdata[i];
        if (process->draft.rank < 0)
            process->draft.rank = rank_in_file_name(trace_interned(b, process->file).data);
        if (process->draft.rank >= 0 && !rival_for(&claims, process, process->draft.rank))
            claim(&claims, process, process->draft.rank);
        else
            g_ptr_array_add(unranked, process);
    }
    for (guint i = 0; i < unranked->len; i++)
        place_unranked(b, &claims, unranked->pdata[i], r);
}
