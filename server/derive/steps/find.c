/* Finds a recording's steps from the best evidence that it has. */
#include "../passes.h"

#include "perfdeck/base/units.h"
#include "perfdeck/model/grouping.h"
#include "perfdeck/model/step_labels.h"

/* `known` has the labels that were read, by name. */
static step_label label_of(const trace *t, grouping *known, string_id name)
{
    group *one = grouping_group(known, GROUP_KEY(name));
    if (!one->count++)
        *(step_label *)group_data(one) = step_label_of(trace_text(t, name), NULL);
    return *(step_label *)group_data(one);
}

static void collect_candidates(const trace *t, GArray *lists[LABEL_NONE])
{
    const span_columns *ranges = &t->spans[SPAN_RANGE];
    g_autoptr(grouping) labels = grouping_new(sizeof(step_label), SUM_VALUES);
    for (uint32_t range = 0; range < ranges->count; range++) {
        step_label label = label_of(t, labels, ranges->name[range]);
        if (label.role == LABEL_NONE || ranges->flags[range] & RANGE_UNCLOSED)
            continue;
        trace_step step = {ranges->start_ns[range],
                           ranges->dur_ns[range],
                           .number = label.number,
                           .batch_size = label.batch_size,
                           .thread = ranges->thread[range],
                           .name = ranges->name[range],
                           .stage = label.stage,
                           .source = label.role == LABEL_PROFILER_STEP ? STEPS_PROFILER
                                                                       : STEPS_ANNOTATION};
        g_array_append_val(lists[label.role], step);
    }
}

static int compare_outer_first(const void *left_slot, const void *right_slot)
{
    const trace_step *left = left_slot, *right = right_slot;
    if (left->start_ns != right->start_ns)
        return left->start_ns > right->start_ns ? 1 : -1;
    return (left->dur_ns < right->dur_ns) - (left->dur_ns > right->dur_ns);
}

/* One that lies mostly inside another repeats it. A slight overlap is rounding, and is trimmed. */
static void keep_outermost(GArray *list)
{
    g_array_sort(list, compare_outer_first);
    trace_step *steps = (trace_step *)list->data;
    guint kept = 0;
    for (guint i = 0; i < list->len; i++) {
        trace_step *last = kept ? &steps[kept - 1] : NULL;
        int64_t overlap_ns = last ? last->start_ns + last->dur_ns - steps[i].start_ns : 0;
        if (overlap_ns > steps[i].dur_ns / 2)
            continue;
        if (overlap_ns > 0)
            last->dur_ns -= overlap_ns;
        steps[kept++] = steps[i];
    }
    g_array_set_size(list, kept);
}

static int64_t host_end_ns(const trace_step *step)
{
    return step->start_ns + step->dur_ns;
}

/* The draft model's own steps are none of the server's. */
static void drop_steps_in_drafts(GArray *list, const GArray *draft_list)
{
    trace_step *steps = (trace_step *)list->data;
    const trace_step *drafts = (const trace_step *)draft_list->data;
    guint kept = 0;
    for (guint i = 0, d = 0; i < list->len; i++) {
        while (d < draft_list->len && host_end_ns(&drafts[d]) < host_end_ns(&steps[i]))
            d++;
        if (d == draft_list->len || drafts[d].start_ns > steps[i].start_ns)
            steps[kept++] = steps[i];
    }
    g_array_set_size(list, kept);
}

/* One iteration of speculative decoding drafts, verifies, and extends the draft model. */
static void widen_to_drafts(GArray *list, const GArray *drafts, bool they_come_before)
{
    trace_step *steps = (trace_step *)list->data;
    for (guint d = 0, next = 0; d < drafts->len; d++) {
        const trace_step *draft = &g_array_index(drafts, trace_step, d);
        while (next < list->len && steps[next].start_ns < host_end_ns(draft))
            next++;
        if (next > 0 && host_end_ns(&steps[next - 1]) > draft->start_ns)
            continue;
        if (they_come_before && next < list->len) {
            steps[next].dur_ns += steps[next].start_ns - draft->start_ns;
            steps[next].start_ns = draft->start_ns;
        } else if (!they_come_before && next > 0) {
            steps[next - 1].dur_ns = host_end_ns(draft) - steps[next - 1].start_ns;
        }
    }
}

/* A profiler's step that holds exactly one of the framework's has its stage and batch size. */
static void inherit_batches(GArray *outer, const GArray *inner)
{
    const trace_step *inside = (const trace_step *)inner->data;
    guint next = 0;
    for (guint i = 0; i < outer->len; i++) {
        trace_step *step = &g_array_index(outer, trace_step, i);
        while (next < inner->len && inside[next].start_ns < step->start_ns)
            next++;
        guint first = next;
        while (next < inner->len && inside[next].start_ns < step->start_ns + step->dur_ns)
            next++;
        if (next == first + 1) {
            step->batch_size = inside[first].batch_size;
            step->stage = inside[first].stage;
        }
    }
}

static void choose_steps(const trace *t, GArray **lists, GArray *steps)
{
    for (int role = 0; role < LABEL_NONE; role++)
        keep_outermost(lists[role]);
    GArray *profiler = lists[LABEL_PROFILER_STEP], *framework = lists[LABEL_FRAMEWORK_STEP];
    for (label_role role = LABEL_DRAFT_BEFORE; role <= LABEL_DRAFT_AFTER; role++)
        drop_steps_in_drafts(framework, lists[role]);
    for (label_role role = LABEL_DRAFT_BEFORE; role <= LABEL_DRAFT_AFTER; role++)
        widen_to_drafts(framework, lists[role], role == LABEL_DRAFT_BEFORE);
    inherit_batches(profiler, framework);
    /* A profiler that was stepped once around a whole run says less than the steps inside. */
    const GArray *chosen =
        profiler->len > 1 || (profiler->len && framework->len < 2) ? profiler : framework;
    if (!chosen->len && lists[LABEL_NAMED_STEP]->len > 1)
        chosen = lists[LABEL_NAMED_STEP];
    if (chosen->len)
        g_array_append_vals(steps, chosen->data, chosen->len);
    else
        find_graph_steps(t, steps);
}

static void link_steps(trace *t)
{
    activity_columns *activities = &t->activities;
    const span_columns *calls = &t->spans[SPAN_CALL];
    activities->step = g_new(uint32_t, activities->count + 1);
    for (uint32_t i = 0, step = NONE; i < activities->count; i++) {
        uint32_t call = activities->call[i];
        if (call == NONE)
            step = NONE;
        else if (step == NONE || (uint64_t)(calls->start_ns[call] - t->steps.at[step].start_ns) >=
                                     (uint64_t)t->steps.at[step].dur_ns)
            step = trace_step_holding(t, calls->start_ns[call]);
        activities->step[i] = step;
    }
}

/* Work has the stage of its step, and a step whose label states none has that of its work. */
static void share_stages(trace *t)
{
    g_autofree uint8_t *seen = g_new0(uint8_t, t->steps.count);
    for (uint32_t i = 0; i < t->activities.count; i++) {
        uint32_t step = t->activities.step[i];
        if (step != NONE && t->steps.at[step].stage != STAGE_NONE)
            t->activities.stage[i] = t->steps.at[step].stage;
        else if (step != NONE && t->activities.stage[i] != STAGE_NONE)
            seen[step] |= 1 << t->activities.stage[i];
    }
    for (uint32_t i = 0; i < t->steps.count; i++) {
        if (t->steps.at[i].stage == STAGE_NONE && seen[i])
            t->steps.at[i].stage = seen[i] & (seen[i] - 1) ? STAGE_MIXED : __builtin_ctz(seen[i]);
    }
}

void find_steps(trace *t)
{
    GArray *lists[LABEL_NONE];
    for (int role = 0; role < LABEL_NONE; role++)
        lists[role] = g_array_new(FALSE, FALSE, sizeof(trace_step));
    collect_candidates(t, lists);
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(trace_step));
    choose_steps(t, lists, steps);
    for (int role = 0; role < LABEL_NONE; role++)
        g_array_unref(lists[role]);
    TAKE_ROWS(t->steps, steps);
    for (uint32_t i = 0; i < t->steps.count; i++)
        t->steps.at[i].number = t->steps.at[i].number == UNKNOWN ? i : t->steps.at[i].number;
    link_steps(t);
    share_stages(t);
}
