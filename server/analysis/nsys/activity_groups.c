/* Grouping activities, for the tables that give statistics of each group. */
#include "nsys_tables.h"

GArray *kernels_by_call(const trace_scope *scope)
{
    const trace *t = scope->trace;
    GArray *kernels = g_array_sized_new(false, false, sizeof(uint32_t), scope->count);
    g_autofree int64_t *calls = g_new(int64_t, t->activities.count);
    for (uint32_t i = 0; i < scope->count; i++) {
        uint32_t activity = scope->activities[i];
        calls[activity] = t->activities.call[activity];
        if (activity_kernel(t, activity)->kind == ACTIVITY_KERNEL)
            g_array_append_val(kernels, activity);
    }
    sort_indexes_by_key((uint32_t *)(void *)kernels->data, kernels->len, calls);
    return kernels;
}

static cell id_cell(const trace *t, string_id id)
{
    int64_t number;
    const char *label = trace_string(t, id);
    return text_to_int(text_of(label), &number) ? cell_int(number) : cell_borrowed(label);
}

cell pid_cell(const trace *t, uint32_t thread)
{
    return thread == NONE ? cell_null() : id_cell(t, t->threads.at[thread].pid);
}

cell tid_cell(const trace *t, uint32_t thread)
{
    return thread == NONE ? cell_null() : id_cell(t, t->threads.at[thread].tid);
}

activity_groups activity_groups_new(void)
{
    return (activity_groups){interner_new(), g_array_new(false, false, sizeof(uint32_t)),
                             g_array_new(false, false, sizeof(uint32_t))};
}

void activity_groups_clear(activity_groups *g)
{
    interner_free(g->keys);
    g_array_unref(g->groups);
    g_array_unref(g->activities);
    g_free(g->members);
    g_free(g->starts);
}

uint32_t activity_groups_add(activity_groups *g, text key, uint32_t activity)
{
    uint32_t group = interner_add(g->keys, key);
    g_array_append_val(g->groups, group);
    g_array_append_val(g->activities, activity);
    return group;
}

void activity_groups_sort(activity_groups *g)
{
    g->members = indexes_new(g->groups->len);
    g->starts =
        sort_indexes_by_group(g->members, g->groups->len, (const uint32_t *)(void *)g->groups->data,
                              interner_count(g->keys));
    for (size_t i = 0; i < g->groups->len; i++)
        g->members[i] = g_array_index(g->activities, uint32_t, g->members[i]);
}

int64_t activity_duration(const trace *t, uint32_t activity)
{
    return t->activities.dur_ns[activity];
}

duration_stats group_stats(const activity_groups *g, uint32_t group, const trace *t,
                           activity_measure measure)
{
    g_autofree int64_t *values = g_new(int64_t, g->starts[group + 1] - g->starts[group]);
    size_t count = 0;
    for (uint32_t i = g->starts[group]; i < g->starts[group + 1]; i++) {
        values[count] = measure(t, g->members[i]);
        count += values[count] != UNKNOWN;
    }
    return stats_of_durations(values, count);
}
