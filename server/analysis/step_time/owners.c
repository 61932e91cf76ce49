/* One cursor for each kind of owner moves through a device's activities in start order. */
#include "owners.h"

const char *const owner_kind_names[] = {"kernel", "copy", "communication", "idle"};

owner_kind owner_kind_of(const trace_kernel *kernel)
{
    static const owner_kind by_work[WORK_TYPE_COUNT] = {[WORK_COMPUTE] = OWNER_KERNEL,
                                                        [WORK_MEMORY] = OWNER_COPY,
                                                        [WORK_COMMUNICATION] = OWNER_COMMUNICATION};
    return by_work[kernel->work];
}

/* The first activity of `kind` from `activity` on that has not ended, or the end. */
static uint32_t first_unfinished(const owner_walk *walk, owner_kind kind, uint32_t activity)
{
    const trace *t = walk->trace;
    while (activity < walk->activities.end &&
           (owner_kind_of(activity_kernel(t, activity)) != kind ||
            activity_end_ns(t, activity) <= walk->now_ns))
        activity++;
    return activity;
}

void owner_walk_enter(owner_walk *walk, const step_window *window)
{
    index_range activities = walk->trace->devices.at[window->device].activities;
    bool continues = activities.end == walk->activities.end && window->from_ns >= walk->now_ns;
    walk->activities = activities;
    walk->now_ns = window->from_ns;
    walk->until_ns = window->to_ns;
    for (owner_kind kind = 0; kind < OWNER_IDLE && !continues; kind++)
        walk->next[kind] = first_unfinished(walk, kind, activities.first);
}

bool owner_walk_next(owner_walk *walk, owned_piece *piece)
{
    const trace *t = walk->trace;
    if (walk->now_ns >= walk->until_ns)
        return false;
    *piece = (owned_piece){walk->now_ns, walk->until_ns, OWNER_IDLE, NONE};
    for (owner_kind kind = 0; kind < OWNER_IDLE && piece->kind == OWNER_IDLE; kind++) {
        uint32_t activity = walk->next[kind] = first_unfinished(walk, kind, walk->next[kind]);
        if (activity == walk->activities.end)
            continue;
        bool running = t->activities.start_ns[activity] <= walk->now_ns;
        int64_t edge_ns = running ? activity_end_ns(t, activity) : t->activities.start_ns[activity];
        piece->to_ns = MIN(piece->to_ns, edge_ns);
        piece->activity = running ? activity : MIN(piece->activity, activity);
        if (running)
            piece->kind = kind;
    }
    walk->now_ns = piece->to_ns;
    return true;
}

void add_time_by_owner_kind(const trace *t, const GArray *windows, double ns[OWNER_KIND_COUNT])
{
    owner_walk walk = {.trace = t};
    for (size_t i = 0; i < windows->len; i++) {
        const step_window *window = window_at(windows, i);
        owner_walk_enter(&walk, window);
        for (owned_piece piece; owner_walk_next(&walk, &piece);)
            ns[piece.kind] += window->weight * (piece.to_ns - piece.from_ns);
    }
}
