/* Turns Python frames into source lines, and gives each activity its own. */
#include "perfdeck/derive/sources.h"

#include "module_paths.h"
#include "passes.h"

#include "perfdeck/model/framework.h"
#include "perfdeck/model/grouping.h"
#include "perfdeck/model/launcher.h"
#include "perfdeck/model/name_cache.h"
#include "perfdeck/model/source_location.h"
#include "perfdeck/model/trace_builder.h"

/* Past Python's recursion limit, a chain of frames is overlap and not nesting. */
#define DEEPEST_STACK 1024

/* How far into an operator its Python stack is read: frames that start with it may be recorded a
 * moment later. */
#define OPERATOR_PROBE_NS NS_PER_US

/* Frameworks import each other, so the one with the most frames made the trace. */
static void name_framework(trace *t, const uint64_t *frame_counts)
{
    int best = 0;
    for (int i = 1; i < FRAMEWORK_COUNT; i++)
        best = frame_counts[i] > frame_counts[best] ? i : best;
    if (frame_counts[best])
        t->recording.at->framework = trace_add_string(t, text_of(framework_keys[best]));
}

void describe_frames(trace *t, const settings *s)
{
    const span_columns *frames = &t->spans[SPAN_FRAME];
    t->frame_names.count = frames->count ? trace_string_count(t) : 0;
    t->frame_names.at = g_new0(trace_frame_name, t->frame_names.count);
    g_autofree uint32_t *uses = g_new0(uint32_t, t->frame_names.count);
    for (uint32_t frame = 0; frame < frames->count; frame++)
        uses[frames->name[frame]]++;

    uint64_t frame_counts[FRAMEWORK_COUNT + 1] = {0};
    g_autoptr(source_ranker) ranker = frames->count ? source_ranker_new(s->rules) : NULL;
    g_autoptr(GString) location = g_string_new(NULL);
    for (string_id id = 0; id < t->frame_names.count; id++) {
        if (!uses[id])
            continue;
        text name = trace_text(t, id);
        const char *path_end = text_find(name, ".py(");
        frame_counts[framework_named_in(path_end ? text_between(name.data, path_end) : TEXT(""))] +=
            uses[id];
        source_location_from_frame(name, g_string_truncate(location, 0));
        t->frame_names.at[id].score = source_rank_of(ranker, text_of(location->str));
        t->frame_names.at[id].location = trace_add_string(t, text_of(location->str));
    }
    name_framework(t, frame_counts);
}

static bool holds_frame(const trace_origin *origin, string_id location)
{
    for (int depth = 0; depth < ORIGIN_DEPTH; depth++) {
        if (origin->stack[depth] == location)
            return true;
    }
    return false;
}

/* The innermost frames of the best rank; if all are wrappers, the innermost one. */
static trace_origin origin_around(const trace *t, uint32_t frame, int64_t time_ns)
{
    const span_columns *frames = &t->spans[SPAN_FRAME];
    trace_origin origin = {0};
    int best = -1, depth = 0;
    for (int visited = 0; frame != NONE && visited < DEEPEST_STACK;
         visited++, frame = frames->parent[frame]) {
        trace_frame_name name = t->frame_names.at[frames->name[frame]];
        if (time_ns > span_end_ns(frames, frame) || name.score < best)
            continue;
        if (name.score > best) {
            origin = (trace_origin){name.location, {name.location}};
            best = name.score;
            depth = 1;
        } else if (best != SOURCE_WRAPPER && depth < ORIGIN_DEPTH &&
                   !holds_frame(&origin, name.location)) {
            origin.stack[depth++] = name.location;
        }
        if (best == SOURCE_OWN && depth == ORIGIN_DEPTH)
            break;
    }
    return origin;
}

trace_origin trace_origin_at(const trace *t, uint32_t thread, int64_t time_ns)
{
    return origin_around(t, trace_enclosing(t, SPAN_FRAME, thread, time_ns, time_ns), time_ns);
}

trace_origin trace_origin_of_frame(const trace *t, uint32_t frame)
{
    return origin_around(t, frame, frame == NONE ? 0 : t->spans[SPAN_FRAME].start_ns[frame]);
}

struct origin_finder {
    const trace *trace;
    uint32_t *forward;       /* NULL until the first search */
    uint32_t forward_thread; /* which waits in backward() meanwhile; or NONE */
    uint32_t *cursors;
    module_paths *modules;
};

static trace_origin origin_near(origin_finder *finder, uint32_t thread, int64_t time_ns)
{
    uint32_t frame = trace_enclosing_near(finder->trace, SPAN_FRAME, thread, time_ns, time_ns,
                                          &finder->cursors[thread]);
    trace_origin origin = origin_around(finder->trace, frame, time_ns);
    origin.module = module_path_around(finder->modules, frame, time_ns);
    return origin;
}

/* By operator: the forward operator whose gradient it computes, or NONE. A backward pass runs on a
 * thread without Python frames. Flows link the two; older traces only give both one number. */
static uint32_t *find_forward_operators(const trace *t)
{
    const span_columns *ops = &t->spans[SPAN_OPERATOR];
    uint32_t *forward =
        memset(g_new(uint32_t, ops->count + 1), 0xFF, ops->count * sizeof(uint32_t));
    g_autoptr(grouping) numbered = grouping_new(0, SUM_VALUES);
    g_auto(name_cache) is_backward = name_cache_new(t, name_contains, "Backward");
    for (uint32_t op = 0; op < ops->count; op++) {
        /* Operators that make no node leave the number as it is, so the last outermost one made it.
         */
        bool outermost =
            ops->parent[op] == NONE || ops->sequence[ops->parent[op]] != ops->sequence[op];
        if (ops->sequence[op] && outermost && !name_cache_answer(&is_backward, ops->name[op]))
            grouping_add(numbered, GROUP_KEY(ops->sequence[op]), ops->start_ns[op], t, op);
    }
    for (uint32_t i = 0; i < t->flows.count; i++) {
        const trace_flow *flow = &t->flows.at[i];
        if (flow->to_op != NONE && g_str_equal(trace_string(t, flow->category), "fwdbwd"))
            forward[flow->to_op] = flow->from_op;
    }
    for (uint32_t op = 0; op < ops->count; op++) {
        const group *same = forward[op] == NONE && ops->sequence[op] &&
                                    name_cache_answer(&is_backward, ops->name[op])
                                ? grouping_find(numbered, GROUP_KEY(ops->sequence[op]))
                                : NULL;
        if (same)
            forward[op] = same->row;
        else if (forward[op] == NONE && ops->parent[op] != NONE)
            forward[op] = forward[ops->parent[op]];
    }
    return forward;
}

static trace_origin origin_of_operator(origin_finder *finder, uint32_t op)
{
    const span_columns *ops = &finder->trace->spans[SPAN_OPERATOR];
    return op == NONE
               ? (trace_origin){0}
               : origin_near(finder, ops->thread[op],
                             ops->start_ns[op] + MIN(ops->dur_ns[op] / 2, OPERATOR_PROBE_NS));
}

/* Whether the backward pass itself calls the user's code, as it does to recompute a checkpoint. */
static bool runs_own_code(const trace *t, uint32_t op, const uint32_t *forward)
{
    const span_columns *ops = &t->spans[SPAN_OPERATOR], *frames = &t->spans[SPAN_FRAME];
    uint32_t backward = op;
    for (int visited = 0; visited < DEEPEST_STACK && ops->parent[backward] != NONE &&
                          forward[ops->parent[backward]] == forward[op];
         visited++)
        backward = ops->parent[backward];
    uint32_t frame =
        trace_enclosing(t, SPAN_FRAME, ops->thread[op], ops->start_ns[op], span_end_ns(ops, op));
    for (int visited = 0; visited < DEEPEST_STACK && frame != NONE &&
                          frames->start_ns[frame] >= ops->start_ns[backward];
         visited++, frame = frames->parent[frame]) {
        if (t->frame_names.at[frames->name[frame]].score == SOURCE_OWN)
            return true;
    }
    return false;
}

static void link_passes(origin_finder *finder)
{
    const span_columns *ops = &finder->trace->spans[SPAN_OPERATOR];
    const uint32_t *forward = finder->forward = find_forward_operators(finder->trace);
    for (uint32_t op = 0; finder->forward_thread == NONE && op < ops->count; op++)
        finder->forward_thread = forward[op] == NONE ? NONE : ops->thread[forward[op]];
}

origin_finder *origin_finder_new(const trace *t)
{
    origin_finder finder = {t, NULL, NONE, g_new0(uint32_t, t->threads.count), module_paths_new(t)};
    return g_memdup2(&finder, sizeof finder);
}

void origin_finder_free(origin_finder *finder)
{
    g_free(finder->forward);
    g_free(finder->cursors);
    module_paths_free(finder->modules);
    g_free(finder);
}

/* The stack at the call is the deepest. The operator's serves where the call's clock strays. */
trace_origin origin_finder_find(origin_finder *finder, uint32_t op, uint32_t call)
{
    const trace *t = finder->trace;
    const span_columns *calls = &t->spans[SPAN_CALL], *ops = &t->spans[SPAN_OPERATOR];
    trace_origin origin = {0};
    if (!t->spans[SPAN_FRAME].count)
        return origin;
    if (!finder->forward)
        link_passes(finder);
    if (op != NONE && finder->forward[op] != NONE && !runs_own_code(t, op, finder->forward))
        origin = origin_of_operator(finder, finder->forward[op]);
    bool trusts_call =
        call != NONE && (op == NONE || (calls->start_ns[call] >= ops->start_ns[op] &&
                                        calls->start_ns[call] <= span_end_ns(ops, op)));
    if (!origin.site && trusts_call)
        origin = origin_near(finder, calls->thread[call], calls->start_ns[call]);
    if (!origin.site)
        origin = origin_of_operator(finder, op);
    if (!origin.site && finder->forward_thread != NONE &&
        launcher_is_backward(t, (launcher){ops, op}))
        origin = origin_near(finder, finder->forward_thread, ops->start_ns[op]);
    return origin;
}

text origin_finder_module(const origin_finder *finder, uint32_t module)
{
    return module_path_text(finder->modules, module);
}

origin_finder *link_origins(trace *t)
{
    activity_columns *activities = &t->activities;
    g_autoptr(interner) distinct = interner_new();
    trace_origin origin = {0};
    interner_add(distinct, BYTES_OF(origin));
    origin_finder *finder = origin_finder_new(t);
    bool has_frames = t->spans[SPAN_FRAME].count > 0;
    if (has_frames)
        NEW_COLUMN(*activities, origin);
    for (uint32_t i = 0; has_frames && i < activities->count; i++) {
        if (i > 0 && activities->call[i] == activities->call[i - 1] &&
            activities->op[i] == activities->op[i - 1]) {
            activities->origin[i] = activities->origin[i - 1];
        } else {
            origin = origin_finder_find(finder, activities->op[i], activities->call[i]);
            activities->origin[i] = interner_add(distinct, BYTES_OF(origin));
        }
    }
    t->origins.count = interner_count(distinct);
    t->origins.at = g_new(trace_origin, t->origins.count);
    for (uint32_t i = 0; i < t->origins.count; i++)
        memcpy(&t->origins.at[i], interner_get(distinct, i).data, sizeof origin);
    return finder;
}

void name_modules(trace *t, origin_finder *finder)
{
    for (trace_origin *origin = t->origins.at; origin < t->origins.at + t->origins.count; origin++)
        origin->module = trace_add_string(t, origin_finder_module(finder, origin->module));
    origin_finder_free(finder);
}
