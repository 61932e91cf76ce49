#include "roofline.h"

#include "../common/lookups.h"

#define LEAST_SHAPED_PART 0.05
#define SUM_COUNT (sizeof(work_sums) / sizeof(double))

void work_sums_add(work_sums *to, const work_sums *more)
{
    for (size_t i = 0; i < SUM_COUNT; i++)
        ((double *)to)[i] += ((const double *)more)[i];
}

double work_efficiency(const work_sums *sums)
{
    return sums->floor_ns <= sums->rated_ns ? percent_of(sums->floor_ns, sums->rated_ns) : NAN;
}

bound work_bound(const work_sums *sums)
{
    bound most = BOUND_UNKNOWN;
    for (bound b = BOUND_COMPUTE; b <= BOUND_LATENCY; b++)
        most = sums->bound_ns[b] > sums->bound_ns[most] ? b : most;
    return most || !sums->rated_ns ? most : BOUND_LATENCY;
}

void work_sums_add_launch(work_sums *sums, const recording_calls *calls, uint32_t activity,
                          double weight)
{
    if (calls->call_of[activity] == NONE)
        return;
    const activity_columns *activities = &calls->trace->activities;
    const timed_call *call = &calls->calls.at[calls->call_of[activity]];
    const call_type *type = &calls->types.at[call->type];
    double share = weight * activity_share(calls->trace, call, activity);
    double dur_ns = weight * (double)activities->dur_ns[activity];
    double own_ns = weight * (double)activities->own_ns[activity];
    double floor_ns = share * call_floor_ns(call);
    sums->calls += activity == call->first ? weight : 0;
    sums->total_ns += dur_ns;
    sums->own_ns += own_ns;
    sums->owned_ns += weight * (double)activities->owned_ns[activity];
    sums->least_ns += call->bound ? MIN(floor_ns, own_ns) : own_ns;
    if (call->missing)
        return;
    sums->modelled_ns += dur_ns;
    sums->flops += share * type->work->flops;
    sums->bytes += share * work_bytes(type->work);
    if (!call->bound)
        return;
    sums->rated_ns += dur_ns;
    sums->floor_ns += floor_ns;
    sums->bound_ns[call->bound] += floor_ns;
    sums->headroom_ns += MAX(own_ns - share * call->attainable_ns, 0);
    sums->compute_ns += share * call->compute_ns;
    sums->memory_ns += type->over_host_link ? 0 : MIN(share * call->memory_ns, own_ns);
}

static uint32_t measured_step_of(const trace *t, uint32_t a)
{
    uint32_t step = t->activities.step[a];
    return step != NONE && step_is_measured(&t->steps.at[step]) ? step : NONE;
}

/* What tells the parts of one type of call apart, besides their kernel and their line. */
static uint32_t state_of(const trace *t, const timed_call *call, uint32_t a)
{
    uint32_t step = measured_step_of(t, a);
    uint32_t steps = step == NONE ? 0 : t->steps.at[step].group + 1;
    return call->missing | call->excess << 5 | call->traits << 8 | steps << 10;
}

static work_part part_of(const recording_calls *calls, uint32_t a, const work_sums *sums)
{
    const trace *t = calls->trace;
    const timed_call *call = &calls->calls.at[calls->call_of[a]];
    const call_type *type = &calls->types.at[call->type];
    return (work_part){t,
                       a,
                       type->op,
                       type->shapes,
                       activity_site(t, a),
                       type->family,
                       call_dtype(calls, call),
                       type->work->types_hash,
                       call->missing,
                       type->work->assumed,
                       call->excess,
                       type->over_host_link,
                       measured_step_of(t, a),
                       *sums};
}

static void add_scope(roofline *x, const recording_calls *calls, const trace_scope *scope)
{
    const trace *t = scope->trace;
    g_autoptr(grouping) parts = grouping_new(0, SUM_VALUES);
    guint earlier = x->parts->len;
    for (uint32_t i = 0; i < scope->count; i++) {
        uint32_t a = scope->activities[i];
        if (calls->call_of[a] == NONE)
            continue;
        const timed_call *call = &calls->calls.at[calls->call_of[a]];
        group_key key = GROUP_KEY(call->type, t->activities.kernel[a], activity_site(t, a),
                                  state_of(t, call, a));
        group *same = grouping_add(parts, key, t->activities.dur_ns[a], t, a);
        if (same->count == 1)
            g_array_set_size(x->parts, earlier + grouping_count(parts));
        work_sums_add_launch(&part_at(x, earlier + same->number)->sums, calls, a, 1);
    }
    for (uint32_t i = 0; i < grouping_count(parts); i++) {
        work_part *part = part_at(x, earlier + i);
        *part = part_of(calls, grouping_at(parts, i)->row, &part->sums);
        work_sums_add(&x->all, &part->sums);
    }
    for (uint32_t i = 0; i < scope->device_count; i++) {
        uint32_t device = scope->devices[i].device;
        if (!calls->peaks[device].name)
            x->unknown_gpu = trace_string(t, t->devices.at[device].name);
        else if (!x->peaks.name)
            x->peaks = calls->peaks[device];
    }
}

roofline *roofline_new(const report *r, const params *p)
{
    roofline *x = g_new(roofline, 1);
    *x = (roofline){r, g_array_new(false, true, sizeof(work_part)),
                    g_array_new(false, false, sizeof(fusable_runs))};
    g_autoptr(operator_models) models = operator_models_new(report_settings(r)->rules);
    g_autoptr(grouping) runs = grouping_new(sizeof(fusable_runs), SUM_VALUES);
    FOR_EACH_SCOPE (scope, report_traces(r), p) {
        if (!scope->count)
            continue;
        g_autoptr(recording_calls) calls = recording_calls_new(r, scope->trace, p, models);
        add_scope(x, calls, scope);
        add_fusable_runs(runs, calls, scope);
    }
    for (uint32_t i = 0; i < grouping_count(runs); i++)
        g_array_append_vals(x->fusable, group_data(grouping_ranked(runs, i)), 1);
    return x;
}

void roofline_free(roofline *x)
{
    if (!x)
        return;
    g_array_unref(x->parts);
    g_array_unref(x->fusable);
    g_free(x);
}

static group_key key_of(grouping *g, const work_part *part, work_grouping by)
{
    const trace *t = part->trace;
    if (by == WORK_BY_KERNEL)
        return GROUP_KEY(grouping_label(g, t, activity_kernel(t, part->activity)->name));
    return GROUP_KEY(grouping_label(g, t, part->op), grouping_label(g, t, part->shapes),
                     part->types_hash ^ g_str_hash(part->dtype ?: ""), part->missing);
}

int by_headroom(const void *left, const void *right)
{
    const work_sums *a = &((const work_group *)left)->sums, *b = &((const work_group *)right)->sums;
    double ahead = round(a->headroom_ns) - round(b->headroom_ns) ?: a->total_ns - b->total_ns;
    return (ahead < 0) - (ahead > 0);
}

GArray *work_groups(const roofline *x, work_grouping by, part_filter *wanted, const void *context)
{
    GArray *groups = g_array_new(false, true, sizeof(work_group));
    g_autoptr(grouping) numbers = grouping_new(sizeof(int64_t), SUM_VALUES);
    g_autoptr(grouping) kinds = grouping_new(0, SUM_VALUES);
    for (guint i = 0; i < x->parts->len; i++) {
        const work_part *part = part_at(x, i);
        if (wanted && !wanted(part, context))
            continue;
        const group *numbered = grouping_group(numbers, key_of(numbers, part, by));
        g_array_set_size(groups, grouping_count(numbers));
        work_group *one = &g_array_index(groups, work_group, numbered->number);
        work_sums_add(&one->sums, &part->sums);
        one->excess = MAX(one->excess, part->excess);
        group_key kind = GROUP_KEY(numbered->number, key_of(kinds, part, WORK_BY_KERNEL).part[0],
                                   grouping_label(kinds, part->trace, part->site));
        int64_t kind_ns = grouping_add(kinds, kind, (int64_t)part->sums.total_ns, NULL, i)->total;
        int64_t *most_ns = group_data(numbered);
        one->main = !one->main || kind_ns > *most_ns ? part : one->main;
        *most_ns = MAX(*most_ns, kind_ns);
    }
    return groups;
}

bool is_of_kernel(const work_part *part, const void *name)
{
    return g_str_equal(
        trace_string(part->trace, activity_kernel(part->trace, part->activity)->name), name);
}

char *shown_shapes(const work_part *part)
{
    text shapes = trace_text(part->trace, part->shapes);
    if (!text_ends_with(shapes, "]"))
        return g_strdup(shapes.data);
    shapes.size--;
    while (text_ends_with(shapes, ", []"))
        shapes.size -= strlen(", []");
    return g_strdup_printf("%.*s]", TEXT_ARG(shapes));
}

static bool recording_has_shapes(const trace *t)
{
    double wanted_ns =
        LEAST_SHAPED_PART * (double)t->devices.at[trace_about(t)->busiest_device].compute_ns;
    for (uint32_t a = 0; a < t->activities.count; a++) {
        if (activity_shapes(t, a) && (wanted_ns -= (double)t->activities.own_ns[a]) <= 0)
            return true;
    }
    return false;
}

/* Ranks are recorded alike, so one recording speaks for all. */
bool has_shapes(const report *r)
{
    const trace *t = has_activities(r) ? trace_set_default_trace(report_traces(r)) : NULL;
    return t && trace_open_events(t) && recording_has_shapes(t);
}
