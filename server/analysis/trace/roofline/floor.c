/* A step against its floor: the sum of its operators' floors, with the time of those that have
 * none. Communication and idle time add nothing. */
#include "roofline.h"

/* With less than this percentage of its GPU time rated, a floor or a utilisation would mislead. */
#define LEAST_RATED_SHARE 75.0

/* From here on the headline need not mention the rest. */
#define NEARLY_ALL_SHARE 90.0

/* The data of a group of comparable steps, whose values are their lengths. */
typedef struct step_work {
    stage stage;
    int64_t batch_size;
    work_sums sums;
} step_work;

static group_key key_of_step(const trace_step *step)
{
    return GROUP_KEY(step->stage, step->batch_size, step->batch_size == UNKNOWN);
}

static void add_step(grouping *groups, const trace *t, uint32_t index)
{
    const trace_step *step = &t->steps.at[index];
    step_work *work = group_data(grouping_add(groups, key_of_step(step), step->step_ns, t, index));
    *work = (step_work){step->stage, step->batch_size};
}

static void add_steps(grouping *groups, const roofline *x, const params *scope)
{
    const trace_set *set = report_traces(x->report);
    index_range chosen = recordings_in_scope(set, scope);
    for (trace **t = set->at + chosen.first; t < set->at + chosen.end; t++) {
        for (uint32_t i = 0; (*t)->on_main_gpu && i < (*t)->steps.count; i++) {
            if (step_is_measured(&(*t)->steps.at[i]))
                add_step(groups, *t, i);
        }
    }
    for (guint i = 0; i < x->parts->len; i++) {
        const work_part *part = part_at(x, i);
        if (part->measured_step == NONE || !part->trace->on_main_gpu)
            continue;
        group *steps =
            grouping_find(groups, key_of_step(&part->trace->steps.at[part->measured_step]));
        work_sums_add(&((step_work *)group_data(steps))->sums, &part->sums);
    }
}

static double rated_share(const work_sums *sums)
{
    return percent_of(sums->rated_ns, sums->total_ns);
}

/* Work that would take less than a microsecond, as in a graph's capture, has none worth stating. */
static bool has_floor(const work_sums *sums, double count)
{
    return rated_share(sums) >= LEAST_RATED_SHARE && sums->least_ns >= NS_PER_US * count;
}

static json_t *steps_to_json(const group *steps)
{
    const step_work *work = group_data(steps);
    const work_sums *sums = &work->sums;
    double count = (double)steps->count, total_ns = (double)steps->total;
    return json_pack("{ss so sI sI sI sI ss sf sf sf}", "stage", stage_names[work->stage],
                     "batch_size", json_int_or_null(work->batch_size), "steps",
                     (json_int_t)steps->count, "step_ns", (json_int_t)llround(total_ns / count),
                     "floor_ns", (json_int_t)llround(sums->least_ns / count), "headroom_ns",
                     (json_int_t)llround(sums->headroom_ns / count), "bound",
                     bound_names[work_bound(sums)], "modelled_share", rated_share(sums),
                     "compute_utilization", percent_of(sums->compute_ns, total_ns),
                     "memory_utilization", percent_of(sums->memory_ns, total_ns));
}

static void add_headline(overview *out, const char *time, const work_sums *sums, double count)
{
    double unrated = 100 - rated_share(sums);
    g_autofree char *rest = g_strdup_printf(
        " That includes, as measured, the %.0f%% of GPU time that has no model.", unrated);
    bound by = work_bound(sums);
    g_autofree char *sentence = g_strdup_printf(
        "%s; this GPU could do the work in %s, %s%s.%s ", time,
        format_duration(llround(sums->least_ns / count)).text,
        by == BOUND_LATENCY ? "if it were not split into such small kernels" : "bound by ",
        by == BOUND_LATENCY ? "" : bound_names[by], unrated > 100 - NEARLY_ALL_SHARE ? rest : "");
    g_string_prepend(out->headline, sentence);
}

static void add_step_headline(overview *out, const group *steps, bool names_batch)
{
    static const char *const subjects[STAGE_COUNT] = {"A prefill step", "A decode step",
                                                      "A mixed step", "A step"};
    const step_work *work = group_data(steps);
    g_autofree char *subject = names_batch && work->batch_size != UNKNOWN
                                   ? g_strdup_printf("%s of batch %s", subjects[work->stage],
                                                     format_count(work->batch_size).text)
                                   : g_strdup(subjects[work->stage]);
    g_autofree char *time =
        g_strdup_printf("%s takes %s", subject, format_duration(steps->total / steps->count).text);
    add_headline(out, time, &work->sums, (double)steps->count);
}

static void add_summary(overview *out, const roofline *x, const json_t *main_steps)
{
    static const char *const keys[] = {"floor_ns", "compute_utilization", "memory_utilization"};
    for (size_t i = 0; main_steps && i < G_N_ELEMENTS(keys); i++)
        json_object_set(out->summary, keys[i], json_object_get(main_steps, keys[i]));
    json_object_set_new(out->summary, "modelled_share",
                        json_real_or_null(percent_of(x->all.modelled_ns, x->all.total_ns)));
}

/* Graphs without their capture have a hint of their own. */
static double share_with_remedy(const roofline *x)
{
    double sum_ns = 0;
    for (guint i = 0; i < x->parts->len; i++) {
        const work_part *part = part_at(x, i);
        sum_ns += missing_remedy(part->missing) && part->missing != MISSING_CAPTURE
                      ? part->sums.total_ns
                      : 0;
    }
    return percent_of(sum_ns, x->all.total_ns);
}

void describe_floor(const roofline *x, const params *scope, overview *out)
{
    g_autoptr(grouping) groups = grouping_new(sizeof(step_work), SUM_VALUES);
    add_steps(groups, x, scope);
    json_t *list = json_array();
    for (uint32_t i = 0; i < grouping_count(groups); i++) {
        const group *steps = grouping_ranked(groups, i);
        const work_sums *sums = &((const step_work *)group_data(steps))->sums;
        if (!has_floor(sums, (double)steps->count) || sums->least_ns > (double)steps->total)
            continue;
        if (json_array_size(list) == 0)
            add_step_headline(out, steps, grouping_count(groups) > 1);
        json_array_append_new(list, steps_to_json(steps));
    }
    g_autofree char *whole = g_strdup_printf("Computing and copying take %s in all",
                                             format_duration(llround(x->all.own_ns)).text);
    if (!grouping_count(groups) && has_floor(&x->all, 1))
        add_headline(out, whole, &x->all, 1);
    add_summary(out, x, json_array_get(list, 0));
    json_object_set_new(out->details, "roofline",
                        json_pack("{so so}", "gpu", json_text(x->peaks.name), "steps", list));
    g_autofree char *note = coverage_note(x);
    if (x->unknown_gpu || share_with_remedy(x) > 100 - LEAST_RATED_SHARE)
        overview_add_hint(out, "unmodelled-work", "%s", note);
}
