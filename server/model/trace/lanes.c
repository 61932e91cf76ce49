/* Numbers the processes, threads, devices and streams that events use, in the trace's order. */
#include "builder.h"

#include "perfdeck/base/stats.h"

static bool is_used(const trace_builder *b, const lane_state *lane)
{
    const process_state *process = builder_process(b, lane->process);
    return process->number != NONE &&
           lane->events.count > (process->drops_zeros ? lane->events.zero_count : 0);
}

static void list_processes(trace_builder *b)
{
    trace *t = b->trace;
    t->processes.at = g_new0(trace_process, t->processes.count);
    for (guint i = 0; i < b->processes->len; i++) {
        const process_state *process = builder_process(b, i);
        const process_draft *draft = &process->draft;
        if (process->number != NONE)
            t->processes.at[process->number] = (trace_process){
                draft->pid, draft->rank, draft->world_size, process->file, draft->truncated};
    }
}

/* A graph's capture thread may have no events of its own, and must still be there. */
static void keep_capture_threads(trace_builder *b)
{
    trace *t = b->trace;
    t->launches.count = interner_count(b->launches);
    t->launches.at = g_new(trace_launch, t->launches.count);
    for (uint32_t i = 0; i < t->launches.count; i++) {
        memcpy(&t->launches.at[i], interner_get(b->launches, i).data, sizeof(trace_launch));
        if (t->launches.at[i].capture_thread != NONE)
            lane_at(b->threads, t->launches.at[i].capture_thread)->events.count++;
    }
}

typedef struct lane_order {
    const trace_builder *builder;
    const GArray *lanes;
} lane_order;

static int compare_devices(const trace_builder *b, uint32_t left_index, uint32_t right_index)
{
    const device_state *left = &g_array_index(b->devices, device_state, left_index);
    const device_state *right = &g_array_index(b->devices, device_state, right_index);
    int by_rank = COMPARE(builder_process(b, left->process)->draft.rank,
                          builder_process(b, right->process)->draft.rank);
    int by_ordinal = COMPARE(left->ordinal, right->ordinal);
    return by_rank ? by_rank : by_ordinal ? by_ordinal : COMPARE(left->process, right->process);
}

/* Shorter first, which puts numbers in their order. */
static int compare_labels(const trace_builder *b, string_id left_id, string_id right_id)
{
    text left = trace_interned(b, left_id), right = trace_interned(b, right_id);
    return left.size != right.size ? COMPARE(left.size, right.size) : strcmp(left.data, right.data);
}

static int compare_lanes(const void *left_index, const void *right_index, void *context)
{
    const lane_order *order = context;
    const trace_builder *b = order->builder;
    const lane_state *left = lane_at(order->lanes, *(const uint32_t *)left_index);
    const lane_state *right = lane_at(order->lanes, *(const uint32_t *)right_index);
    int by_owner = order->lanes == b->streams ? compare_devices(b, left->device, right->device)
                                              : COMPARE(left->process, right->process);
    int by_pid = compare_labels(b, left->pid, right->pid);
    return by_owner ? by_owner : by_pid ? by_pid : compare_labels(b, left->label, right->label);
}

/* Sets each lane's number, and returns the used ones in that order. */
static GArray *number_used(const trace_builder *b, GArray *lanes)
{
    GArray *used = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < lanes->len; i++) {
        lane_at(lanes, i)->number = NONE;
        if (is_used(b, lane_at(lanes, i)))
            g_array_append_val(used, i);
    }
    g_array_sort_with_data(used, compare_lanes, &(lane_order){b, lanes});
    for (uint32_t i = 0; i < used->len; i++)
        lane_at(lanes, g_array_index(used, uint32_t, i))->number = i;
    return used;
}

static void list_threads(trace_builder *b)
{
    trace *t = b->trace;
    g_autoptr(GArray) used = number_used(b, b->threads);
    t->threads.count = used->len;
    t->threads.at = g_new0(trace_thread, used->len);
    for (uint32_t i = 0; i < used->len; i++) {
        const lane_state *thread = lane_at(b->threads, g_array_index(used, uint32_t, i));
        t->threads.at[i] = (trace_thread){builder_process(b, thread->process)->number, thread->pid,
                                          thread->label, thread->name};
    }
}

static void list_streams_and_devices(trace_builder *b)
{
    trace *t = b->trace;
    g_autoptr(GArray) used = number_used(b, b->streams);
    t->streams.count = used->len;
    t->streams.at = g_new0(trace_stream, used->len);
    t->devices.at = g_new0(trace_device, used->len);
    for (uint32_t i = 0; i < used->len; i++) {
        const lane_state *stream = lane_at(b->streams, g_array_index(used, uint32_t, i));
        device_state *device = &g_array_index(b->devices, device_state, stream->device);
        if (device->number == NONE) {
            device->number = t->devices.count++;
            t->devices.at[device->number] =
                (trace_device){builder_process(b, device->process)->number, device->ordinal,
                               device->name, .streams = {i}};
        }
        t->devices.at[device->number].streams.end = i + 1;
        t->streams.at[i] = (trace_stream){device->number, stream->label};
    }
}

void number_lanes(trace_builder *b)
{
    list_processes(b);
    keep_capture_threads(b);
    list_threads(b);
    list_streams_and_devices(b);
}
