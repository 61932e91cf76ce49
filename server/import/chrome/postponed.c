/* Events come in any order. So an end may precede its beginning, and TensorFlow's events may
 * precede the name of their lane, which says what they are. Both wait here for the end of the
 * document. */
#include "reader.h"

typedef struct postponed_event {
    interval found;
    int64_t time_ns, dur_ns;
    uint32_t thread;
    string_id pid;
    postponed_phase phase;
} postponed_event;

void postpone(reader *r, const trace_event *event, postponed_phase phase, const interval *found,
              int64_t time_ns, int64_t dur_ns)
{
    if (!r->postponed)
        r->postponed = g_array_new(FALSE, FALSE, sizeof(postponed_event));
    postponed_event waiting = {*found, time_ns, dur_ns, thread_of_event(r, event), 0, phase};
    waiting.pid = trace_intern(r->builder, event_value(event, FIELD_PID));
    g_array_append_val(r->postponed, waiting);
}

/* Work is in lanes named ".../stream:<number>". The "stream:all" and "memcpy" lanes repeat it. */
static void settle_by_lane(reader *r, postponed_event *waiting)
{
    string_id name =
        GPOINTER_TO_UINT(g_hash_table_lookup(r->lane_names, GUINT_TO_POINTER(waiting->pid)));
    g_autofree char *lane = text_to_utf8(trace_interned(r->builder, name));
    const char *stream = strstr(lane, "/stream:");
    text number = stream ? text_of(stream + strlen("/stream:")) : TEXT("");
    number.size = strspn(number.data, "0123456789");
    if (!number.size) {
        waiting->found.role = stream || strstr(lane, "/memcpy") ? ROLE_IGNORED : ROLE_OPERATOR;
        return;
    }
    span_record span = waiting->found.span;
    bool is_copy = text_starts_with(trace_interned(r->builder, span.name), "MEMCPY");
    uint32_t process = process_of_pid(r, &TEXT(""));
    waiting->found.role = is_copy ? ROLE_COPY : ROLE_KERNEL;
    waiting->found.activity = (activity_record){span.start_ns,
                                                0,
                                                NO_ID,
                                                NO_ID,
                                                trace_stream_for(r->builder, process, 0, number),
                                                span.name,
                                                is_copy ? ACTIVITY_COPY : ACTIVITY_KERNEL,
                                                TRACE_LAUNCH_UNKNOWN};
}

static void add_waiting(reader *r, postponed_event *waiting, int64_t dur_ns)
{
    if (waiting->found.role == ROLE_BY_LANE)
        settle_by_lane(r, waiting);
    if (waiting->found.role != ROLE_IGNORED)
        add_interval(r, &waiting->found, dur_ns);
}

static int compare_by_thread_and_time(const void *left_slot, const void *right_slot)
{
    const postponed_event *left = left_slot, *right = right_slot;
    if (left->thread != right->thread)
        return left->thread > right->thread ? 1 : -1;
    return (left->time_ns > right->time_ns) - (left->time_ns < right->time_ns);
}

static void drop_open(reader *r, GPtrArray *open)
{
    r->dropped[DROP_UNPAIRED] += open->len;
    g_ptr_array_set_size(open, 0);
}

void add_postponed(reader *r)
{
    if (!r->postponed)
        return;
    g_array_sort(r->postponed, compare_by_thread_and_time);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    for (guint i = 0; i < r->postponed->len; i++) {
        postponed_event *waiting = &g_array_index(r->postponed, postponed_event, i);
        if (i > 0 && waiting[-1].thread != waiting->thread)
            drop_open(r, open);
        if (waiting->phase == POSTPONED_WHOLE) {
            add_waiting(r, waiting, waiting->dur_ns);
        } else if (waiting->phase == POSTPONED_BEGIN) {
            g_ptr_array_add(open, waiting);
        } else if (open->len) {
            postponed_event *begun = g_ptr_array_steal_index(open, open->len - 1);
            add_waiting(r, begun, waiting->time_ns - begun->time_ns);
        } else {
            r->dropped[DROP_UNPAIRED]++;
        }
    }
    drop_open(r, open);
}
