/* Renumbers and sorts what is not in columns: launches, memory events and device annotations. */
#include "builder.h"

#include "perfdeck/base/sorting.h"

static void settle_launches(trace_builder *b)
{
    for (uint32_t i = 0; i < b->trace->launches.count; i++) {
        trace_launch *launch = &b->trace->launches.at[i];
        if (launch->capture_thread == NONE)
            continue;
        const lane_state *thread = lane_at(b->threads, launch->capture_thread);
        launch->capture_ns += builder_process(b, thread->process)->shift_ns;
        launch->capture_thread = thread->number;
    }
}

/* False if the event is left out. */
static bool settle_memory_event(const trace_builder *b, trace_memory_event *event)
{
    const lane_state *thread = lane_at(b->threads, event->thread);
    const process_state *process = builder_process(b, thread->process);
    if (thread->number == NONE || (process->drops_zeros && event->time_ns == 0))
        return false;
    event->time_ns += process->shift_ns;
    event->thread = thread->number;
    event->process = process->number;
    return true;
}

static void order_memory(trace_builder *b)
{
    trace_memory_event *events = (trace_memory_event *)b->memory->data;
    g_autofree uint32_t *kept = g_new(uint32_t, b->memory->len);
    g_autofree int64_t *times = g_new(int64_t, b->memory->len);
    g_autofree int64_t *places = g_new(int64_t, b->memory->len);
    uint32_t count = 0;
    for (uint32_t i = 0; i < b->memory->len; i++) {
        if (settle_memory_event(b, &events[i]))
            kept[count++] = i;
        times[i] = events[i].time_ns;
        places[i] = ((int64_t)events[i].process << 32) + events[i].device;
    }
    sort_indexes_by_key(kept, count, times);
    sort_indexes_by_key(kept, count, places);
    b->trace->memory.count = count;
    b->trace->memory.at = g_new(trace_memory_event, count);
    for (uint32_t i = 0; i < count; i++)
        b->trace->memory.at[i] = events[kept[i]];
}

static int compare_device_ranges(const void *left_slot, const void *right_slot)
{
    const device_range *left = left_slot, *right = right_slot;
    if (left->lane != right->lane)
        return left->lane > right->lane ? 1 : -1;
    if (left->start_ns != right->start_ns)
        return left->start_ns > right->start_ns ? 1 : -1;
    return (left->dur_ns < right->dur_ns) - (left->dur_ns > right->dur_ns);
}

static void order_device_ranges(trace_builder *b)
{
    for (guint i = 0; i < b->device_ranges->len; i++) {
        device_range *range = &g_array_index(b->device_ranges, device_range, i);
        const lane_state *stream = lane_at(b->streams, range->lane);
        range->start_ns += builder_process(b, stream->process)->shift_ns;
        range->lane = g_array_index(b->devices, device_state, stream->device).number;
    }
    g_array_sort(b->device_ranges, compare_device_ranges);
}

void order_side_tables(trace_builder *b)
{
    settle_launches(b);
    order_memory(b);
    order_device_ranges(b);
}
