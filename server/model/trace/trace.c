/* Questions about a finished trace. */
#include "builder.h"

#include "perfdeck/base/sorting.h"
#include "perfdeck/model/source_location.h"

/* Past Python's recursion limit, a chain of frames is overlap and not nesting. */
#define DEEPEST_STACK 1024

string_id activity_op_name(const trace *t, uint32_t activity)
{
    uint32_t op = t->activities.op[activity], call = t->activities.call[activity];
    if (op != NONE)
        return t->spans[SPAN_OPERATOR].name[op];
    return call != NONE ? t->spans[SPAN_CALL].name[call] : 0;
}

uint32_t trace_enclosing_from(const trace *t, span_kind kind, uint32_t span, int64_t from_ns,
                              int64_t to_ns)
{
    const span_columns *spans = &t->spans[kind];
    for (; span != NONE; span = spans->parent[span]) {
        if (spans->start_ns[span] <= from_ns && to_ns <= span_end_ns(spans, span) &&
            !(spans->flags && spans->flags[span] & RANGE_OTHER_THREAD))
            break;
    }
    return span;
}

uint32_t trace_enclosing_near(const trace *t, span_kind kind, uint32_t thread, int64_t from_ns,
                              int64_t to_ns, uint32_t *cursor)
{
    index_range own = t->threads.at[thread].spans[kind];
    if (own.first == own.end)
        return NONE;
    const int64_t *starts = t->spans[kind].start_ns + own.first;
    size_t count = own.end - own.first;
    size_t started = *cursor ? lower_bound_near(starts, count, from_ns + 1, *cursor)
                             : lower_bound(starts, count, from_ns + 1);
    *cursor = started;
    return started ? trace_enclosing_from(t, kind, own.first + started - 1, from_ns, to_ns) : NONE;
}

uint32_t trace_enclosing(const trace *t, span_kind kind, uint32_t thread, int64_t from_ns,
                         int64_t to_ns)
{
    return trace_enclosing_near(t, kind, thread, from_ns, to_ns, &(uint32_t){0});
}

trace_origin trace_origin_around(const trace *t, uint32_t frame, int64_t time_ns)
{
    const span_columns *frames = &t->spans[SPAN_FRAME];
    trace_origin origin = {0};
    if (frame == NONE)
        return origin;
    string_id innermost = t->frame_names.at[frames->name[frame]].location;
    int best_score = INT_MIN, depth = 0;
    for (int visited = 0; frame != NONE && visited < DEEPEST_STACK; visited++) {
        trace_frame_name name = t->frame_names.at[frames->name[frame]];
        if (time_ns <= span_end_ns(frames, frame)) {
            origin.site = name.score > best_score ? name.location : origin.site;
            best_score = MAX(best_score, name.score);
            if (name.score > 0 && depth < ORIGIN_DEPTH)
                origin.stack[depth++] = name.location;
        }
        frame = frames->parent[frame];
    }
    if (!depth)
        origin.stack[0] = innermost;
    return origin;
}

trace_origin trace_origin_at(const trace *t, uint32_t thread, int64_t time_ns)
{
    return trace_origin_around(t, trace_enclosing(t, SPAN_FRAME, thread, time_ns, time_ns),
                               time_ns);
}

trace_origin trace_origin_of_frame(const trace *t, uint32_t frame)
{
    return trace_origin_around(t, frame, frame == NONE ? 0 : t->spans[SPAN_FRAME].start_ns[frame]);
}

string_id trace_displayed_site(const trace *t, const trace_origin *origin)
{
    text site = trace_text(t, origin->site);
    if (source_is_framework(site) && !source_is_plumbing(site))
        return origin->site;
    string_id best = origin->site;
    int best_score = 0;
    for (int depth = 0; depth < ORIGIN_DEPTH; depth++) {
        int score = source_display_score(trace_text(t, origin->stack[depth]));
        best = score > best_score ? origin->stack[depth] : best;
        best_score = MAX(best_score, score);
    }
    return best;
}

uint32_t trace_step_at(const trace *t, uint32_t process, int64_t time_ns)
{
    uint32_t low = 0, high = t->steps.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        const trace_step *step = &t->steps.at[middle];
        if (step->process != process ? step->process > process : step->start_ns > time_ns)
            high = middle;
        else if (step->process != process || step->start_ns + step->dur_ns <= time_ns)
            low = middle + 1;
        else
            return middle;
    }
    return NONE;
}
