/* Adds launches up by caller, and then each kernel's callers by source line. */

#include "kernel_sites.h"

#include "perfdeck/base/sorting.h"
#include "perfdeck/base/units.h"
#include "perfdeck/model/grouping.h"

#define MAIN_SITE_SHARE 50

struct site_index {
    grouping *callers; /* by kernel, operator, stack and site_match; has all the labels */
    grouping *stacks;  /* by the labels of their frames */
    grouping *ranked;  /* the kernel_sites of the kernels with several callers, once asked for */
    /* Made at the first question: the callers by kernel, and where those of each label start. */
    uint32_t *by_kernel, *starts;
    uint32_t label_count;
};

site_index *site_index_new(const trace_scope *scope)
{
    site_index index = {grouping_new(0, SUM_VALUES), grouping_new(0, SUM_VALUES),
                        grouping_new(sizeof(kernel_sites), SUM_VALUES)};
    if (scope)
        site_index_add(&index, scope, NULL, NULL);
    return g_memdup2(&index, sizeof index);
}

void site_index_free(site_index *index)
{
    if (!index)
        return;
    grouping_free(index->callers);
    grouping_free(index->stacks);
    grouping_free(index->ranked);
    g_free(index->by_kernel);
    g_free(index->starts);
    g_free(index);
}

static uint32_t stack_number(site_index *index, const trace *t, uint32_t origin)
{
    group_key frames;
    G_STATIC_ASSERT(G_N_ELEMENTS(frames.part) == ORIGIN_DEPTH);
    for (int depth = 0; depth < ORIGIN_DEPTH; depth++)
        frames.part[depth] = grouping_label(index->callers, t, t->origins.at[origin].stack[depth]);
    return grouping_group(index->stacks, frames)->number;
}

void site_index_add(site_index *index, const trace_scope *scope, activity_filter *wanted,
                    const void *context)
{
    const trace *t = scope->trace;
    g_autofree uint32_t *stack_plus_one = g_new0(uint32_t, t->origins.count);
    for (uint32_t i = 0; i < scope->count; i++) {
        uint32_t a = scope->activities[i], origin = t->activities.origin[a];
        if (wanted && !wanted(t, a, context))
            continue;
        if (!stack_plus_one[origin])
            stack_plus_one[origin] = stack_number(index, t, origin) + 1;
        group_key key = GROUP_KEY(grouping_label(index->callers, t, activity_kernel(t, a)->name),
                                  grouping_label(index->callers, t, activity_op_name(t, a)),
                                  stack_plus_one[origin] - 1, t->activities.site_match[a]);
        grouping_add_launches(index->callers, key, t, a, true);
    }
}

static const char *text_or_null(const site_index *index, uint32_t label)
{
    return label ? grouping_text(index->callers, label) : NULL;
}

static const uint32_t *frames_of(const site_index *index, const group *caller)
{
    return grouping_at(index->stacks, caller->key.part[2])->key.part;
}

static void sort_callers(site_index *index)
{
    uint32_t count = grouping_count(index->callers);
    g_autofree uint32_t *kernels = g_new(uint32_t, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        kernels[i] = grouping_at(index->callers, i)->key.part[0];
        index->label_count = MAX(index->label_count, kernels[i] + 1);
    }
    index->by_kernel = indexes_new(count);
    index->starts = sort_indexes_by_group(index->by_kernel, count, kernels, index->label_count);
}

static const group *caller_at(const site_index *index, uint32_t position)
{
    return grouping_at(index->callers, index->by_kernel[position]);
}

/* Adds each caller's time to its line, and to every line on its stack. A line's `row` is the
 * operator of its heaviest caller. Returns the heaviest of all. */
static const group *add_up_callers(const site_index *index, index_range callers, grouping *lines,
                                   grouping *on_stack)
{
    const group *heaviest = caller_at(index, callers.first);
    for (uint32_t i = callers.first; i < callers.end; i++) {
        const group *caller = caller_at(index, i);
        const uint32_t *frames = frames_of(index, caller);
        uint32_t op = caller->key.part[1];
        heaviest = caller->total > heaviest->total ? caller : heaviest;
        grouping_add(lines, GROUP_KEY(frames[0]), caller->total, NULL, op);
        for (int depth = 0; depth < ORIGIN_DEPTH && frames[depth]; depth++)
            grouping_add(on_stack, GROUP_KEY(frames[depth]), caller->total, NULL, op);
    }
    return heaviest;
}

static kernel_site site_of_line(const site_index *index, const group *line, int64_t kernel_ns)
{
    return (kernel_site){text_or_null(index, line->key.part[0]), text_or_null(index, line->row),
                         kernel_ns ? percent_of(line->total, kernel_ns) : 100};
}

static kernel_sites rank_lines(const site_index *index, index_range callers)
{
    g_autoptr(grouping) lines = grouping_new(0, SUM_VALUES), on_stack = grouping_new(0, SUM_VALUES);
    kernel_sites sites = {.match = add_up_callers(index, callers, lines, on_stack)->key.part[3]};
    sites.count = grouping_count(lines);
    for (uint32_t i = 0; i < MIN(sites.count, SHOWN_SITES); i++)
        sites.shown[i] = site_of_line(index, grouping_ranked(lines, i), grouping_total(lines));
    bool has_main = sites.shown[0].share >= MAIN_SITE_SHARE;
    sites.main = has_main ? sites.shown[0] : (kernel_site){.op = sites.shown[0].op};
    /* An outer caller has at least the time of an inner one, and comes after it. */
    for (uint32_t i = 0; !has_main && i < grouping_count(on_stack); i++) {
        kernel_site site = site_of_line(index, grouping_at(on_stack, i), grouping_total(lines));
        if (site.share >= MAIN_SITE_SHARE && (!sites.main.site || site.share < sites.main.share))
            sites.main = site;
    }
    return sites;
}

/* As for most kernels, which is why they are spared the ranking. */
static kernel_sites sites_of_only_caller(const site_index *index, const group *caller)
{
    kernel_site site = {text_or_null(index, frames_of(index, caller)[0]),
                        text_or_null(index, caller->key.part[1]), 100};
    return (kernel_sites){site, {site}, 1, caller->key.part[3]};
}

static kernel_sites sites_of_label(site_index *index, uint32_t label)
{
    if (!index->starts)
        sort_callers(index);
    if (label >= index->label_count || index->starts[label] == index->starts[label + 1])
        return (kernel_sites){.match = SITE_OWN};
    index_range callers = {index->starts[label], index->starts[label + 1]};
    if (callers.end - callers.first == 1)
        return sites_of_only_caller(index, caller_at(index, callers.first));
    kernel_sites *sites = group_data(grouping_group(index->ranked, GROUP_KEY(label)));
    if (!sites->count)
        *sites = rank_lines(index, callers);
    return *sites;
}

kernel_sites site_index_named(site_index *index, const char *name)
{
    return sites_of_label(index, grouping_label_text(index->callers, text_of(name)));
}

kernel_sites site_index_find(site_index *index, const trace *t, uint32_t kernel)
{
    return sites_of_label(index,
                          grouping_label_once(index->callers, t, t->kernels.at[kernel].name));
}

json_t *site_index_callers(site_index *index, const char *name, uint32_t most)
{
    uint32_t kernel = grouping_label_text(index->callers, text_of(name));
    json_t *list = json_array();
    for (uint32_t i = 0; i < grouping_count(index->callers) && json_array_size(list) < most; i++) {
        const group *caller = grouping_ranked(index->callers, i);
        if (caller->key.part[0] != kernel)
            continue;
        const uint32_t *frames = frames_of(index, caller);
        json_t *stack = json_array();
        for (int depth = 0; depth < ORIGIN_DEPTH && frames[depth]; depth++)
            json_array_insert_new(stack, 0, json_text(text_or_null(index, frames[depth])));
        json_array_append_new(list, json_pack("{so so sI sI so}", "op",
                                              json_text(text_or_null(index, caller->key.part[1])),
                                              "site", json_text(text_or_null(index, frames[0])),
                                              "launches", (json_int_t)caller->count, "total_ns",
                                              (json_int_t)caller->total, "stack", stack));
    }
    return list;
}
