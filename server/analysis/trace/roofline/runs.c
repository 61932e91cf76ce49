/* Runs of memory-bound operators that one kernel could do. A trace does not say which tensor is
 * which, so an operator is taken to read its predecessor's result if it has an input of that size.
 * Fusing the two spares writing that result and reading it back. */
#include "roofline.h"

#include "../common/lookups.h"

/* So many results must pass from one operator to the next. */
#define LEAST_LINKS 2

typedef struct run {
    uint32_t first, last; /* calls */
    uint32_t links;
    int64_t own_ns;
    double bytes, saved_bytes;
} run;

static bool can_fuse(const call_type *type, const timed_call *call)
{
    return call->bound && !type->work->flops && !type->over_host_link &&
           !g_str_equal(type->family, "inductor");
}

/* Operators that repeat, and copies after copies, are of different tensors. */
static double passed_bytes(const call_type *from, const call_type *to)
{
    double written = from->work->written_bytes;
    bool repeats =
        from->op == to->op && (from->shapes == to->shapes || g_str_equal(to->family, "copy"));
    for (int i = 0; !repeats && written <= to->work->read_bytes && i < KEPT_INPUTS; i++) {
        if (to->work->input_bytes[i] == written)
            return written;
    }
    return 0;
}

/* Its loop over the parameters has a finding of its own. */
static bool is_in_optimizer(const trace *t, uint32_t activity)
{
    const span_columns *calls = &t->spans[SPAN_CALL];
    uint32_t call = t->activities.call[activity];
    uint32_t range = call == NONE ? NONE
                                  : trace_enclosing(t, SPAN_RANGE, calls->thread[call],
                                                    calls->start_ns[call], calls->start_ns[call]);
    return range != NONE &&
           g_str_has_prefix(trace_string(t, t->spans[SPAN_RANGE].name[range]), "Optimizer.");
}

static void list_operators(const recording_calls *calls, const run *found, fusable_runs *out)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (uint32_t i = found->first; i <= found->last; i++) {
        const char *name = trace_string(calls->trace, calls->types.at[calls->calls.at[i].type].op);
        name += g_str_has_prefix(name, "aten::") ? strlen("aten::") : 0;
        if (names->len + strlen(name) + strlen(", , …") >= sizeof out->operators) {
            g_string_append(names, ", …");
            break;
        }
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", name);
    }
    g_strlcpy(out->operators, names->str, sizeof out->operators);
}

static void finish_run(grouping *by_site, const recording_calls *calls, const run *found)
{
    const trace *t = calls->trace;
    uint32_t a = found->links >= LEAST_LINKS ? calls->calls.at[found->first].first : NONE;
    if (a == NONE || is_in_optimizer(t, a))
        return;
    int64_t gain_ns = llround((double)found->own_ns * found->saved_bytes / found->bytes);
    string_id site = activity_site(t, a);
    group *same = grouping_add(by_site, GROUP_KEY(grouping_label(by_site, t, site)), gain_ns, t, a);
    fusable_runs *runs = group_data(same);
    runs->runs++;
    runs->own_ns += found->own_ns;
    runs->gain_ns += gain_ns;
    runs->bytes += found->bytes;
    runs->saved_bytes += found->saved_bytes;
    if (same->trace != t || same->row != a)
        return;
    runs->trace = t;
    runs->first = a;
    runs->last = calls->calls.at[found->last].first;
    runs->site = string_or_null(t, site);
    list_operators(calls, found, runs);
}

static bool follows(const trace *t, const timed_call *before, const timed_call *call)
{
    return t->activities.stream[before->first] == t->activities.stream[call->first] &&
           activity_site(t, before->first) == activity_site(t, call->first);
}

void add_fusable_runs(grouping *by_site, const recording_calls *calls, const trace_scope *scope)
{
    run current = {NONE};
    for (uint32_t i = 0; i < calls->calls.count; i++) {
        const timed_call *call = &calls->calls.at[i];
        const call_type *type = &calls->types.at[call->type];
        bool fusable = can_fuse(type, call) && scope_holds_activity(scope, call->first);
        if (current.first != NONE && !(fusable && follows(calls->trace, call - 1, call))) {
            finish_run(by_site, calls, &current);
            current = (run){NONE};
        }
        if (!fusable)
            continue;
        bool counts = current.first != NONE && call->bound == BOUND_MEMORY;
        double passed = counts ? passed_bytes(&calls->types.at[call[-1].type], type) : 0;
        current = (run){MIN(current.first, i),
                        i,
                        current.links + (passed > 0),
                        current.own_ns + call->own_ns,
                        current.bytes + work_bytes(type->work),
                        current.saved_bytes + 2 * passed};
    }
    finish_run(by_site, calls, &current);
}
