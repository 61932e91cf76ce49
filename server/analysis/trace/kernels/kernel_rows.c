/* Reduces the activities of a scope to kernel totals. */
#include "../../totals/kernel_rows.h"

#include "../common/tables.h"
#include "../roofline/roofline.h"

/* The data of a group, whose values are recorded durations. */
typedef struct group_facts {
    const char *category;
    int64_t own_ns, backward_ns;
    bool several_categories;
    work_sums work;
} group_facts;

typedef struct reduction {
    kernel_grouping by;
    kernel_filter filter;
    site_index *sites; /* NULL unless they are shown */
    grouping *groups;
    int64_t total_ns, own_ns;
    recording_calls *calls; /* of the recording being added; NULL without shapes */
} reduction;

/* By shape, a row's name is that of the operator, and then the shapes. */
static string_id group_name(const trace *t, uint32_t a, kernel_grouping by)
{
    switch (by) {
    case BY_NAME:
        return activity_kernel(t, a)->name;
    case BY_SHORT_NAME:
        return activity_kernel(t, a)->short_name;
    case BY_CATEGORY:
        return activity_kernel(t, a)->category;
    case BY_SITE:
        return activity_site(t, a);
    case BY_MODULE:
        return activity_module(t, a);
    default:
        return activity_op_name(t, a);
    }
}

bool kernel_filter_holds(const trace *t, uint32_t activity, const void *filter)
{
    const kernel_filter *f = filter;
    for (kernel_grouping by = 0; f->any && by < KERNEL_GROUPING_COUNT; by++) {
        if (f->wanted[by] &&
            !is_kernel_group(f->wanted[by], by, trace_string(t, group_name(t, activity, by)),
                             trace_string(t, by == BY_SHAPE ? activity_shapes(t, activity) : 0)))
            return false;
    }
    return true;
}

static void add_activity(reduction *x, const trace *t, uint32_t a)
{
    group_key key =
        GROUP_KEY(grouping_label(x->groups, t, group_name(t, a, x->by)),
                  x->by == BY_SHAPE ? grouping_label(x->groups, t, activity_shapes(t, a)) : 0);
    group_facts *facts = group_data(grouping_add_launches(x->groups, key, t, a, false));
    const char *category = trace_string(t, activity_kernel(t, a)->category);
    facts->several_categories |= x->by != BY_NAME && facts->category &&
                                 facts->category != category &&
                                 !g_str_equal(facts->category, category);
    facts->category = category;
    facts->own_ns += t->activities.own_ns[a];
    if (x->calls)
        work_sums_add_launch(&facts->work, x->calls, a, 1);
    if (x->by >= BY_MODULE && launcher_is_backward(t, activity_launcher(t, a)))
        facts->backward_ns += t->activities.dur_ns[a];
}

static void add_scope(reduction *x, const trace_scope *scope)
{
    for (uint32_t i = 0; i < scope->count; i++) {
        if (kernel_filter_holds(scope->trace, scope->activities[i], &x->filter))
            add_activity(x, scope->trace, scope->activities[i]);
        x->own_ns += scope->trace->activities.own_ns[scope->activities[i]];
    }
    x->total_ns += scope->gpu_ns;
    if (x->sites)
        site_index_add(x->sites, scope, x->filter.any ? kernel_filter_holds : NULL, &x->filter);
}

static kernel_row row_of(reduction *x, const group *launches)
{
    const group_facts *facts = group_data(launches);
    const trace *t = launches->trace;
    const trace_kernel *kernel = activity_kernel(t, launches->row);
    const char *name = grouping_text(x->groups, launches->key.part[0]);
    duration_stats time = grouping_stats(x->groups, launches);
    return (kernel_row){name,
                        trace_string(t, kernel->short_name),
                        facts->several_categories ? NULL : trace_string(t, kernel->category),
                        kernel->kind == ACTIVITY_KERNEL,
                        time.count,
                        time.total,
                        percent_of(time.total, x->total_ns),
                        facts->own_ns,
                        percent_of(facts->own_ns, x->own_ns),
                        time.median,
                        time.min,
                        time.max,
                        time.deviation,
                        x->sites ? site_index_find(x->sites, t, t->activities.kernel[launches->row])
                                 : (kernel_sites){.count = 0},
                        .shapes = grouping_text(x->groups, launches->key.part[1]),
                        .backward_ns = facts->backward_ns,
                        .is_rated = is_mostly_rated(&facts->work),
                        .efficiency = work_efficiency(&facts->work),
                        .headroom_ns = facts->work.headroom_ns};
}

/* They are made in order of appearance, in which all that they read lies in memory. */
static GArray *ranked_rows(reduction *x)
{
    uint32_t count = grouping_count(x->groups);
    g_autofree uint32_t *rank_of = g_new(uint32_t, count + 1);
    for (uint32_t rank = 0; rank < count; rank++)
        rank_of[grouping_ranked(x->groups, rank)->number] = rank;
    GArray *rows = g_array_set_size(g_array_new(false, false, sizeof(kernel_row)), count);
    for (uint32_t i = 0; i < count; i++)
        g_array_index(rows, kernel_row, rank_of[i]) = row_of(x, grouping_at(x->groups, i));
    return rows;
}

GArray *trace_kernel_rows(const report *r, const params *p, kernel_grouping by)
{
    g_autoptr(site_index) sites = by == BY_NAME ? site_index_new(NULL) : NULL;
    g_autoptr(grouping) groups = grouping_new(sizeof(group_facts), KEEP_VALUES);
    reduction x = {by, kernel_filter_of(p), sites, groups};
    /* Efficiency needs each call of an operator, which a summary does not keep. */
    g_autoptr(operator_models) models = has_shapes(r) && !summaries_in_scope(report_traces(r), p)
                                            ? operator_models_new(report_settings(r)->rules)
                                            : NULL;
    FOR_EACH_TOTALS_SCOPE (scope, report_traces(r), p) {
        g_autoptr(recording_calls) calls =
            models && scope->count ? recording_calls_new(r, scope->trace, NULL, models) : NULL;
        x.calls = calls;
        add_scope(&x, scope);
    }
    return ranked_rows(&x);
}
