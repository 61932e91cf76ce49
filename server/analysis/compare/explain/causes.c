/* The kernel table with both sides, and the causes: the largest changes by name, then the rest
 * pooled by category. */
#include "causes.h"

#include "explain.h"
#include "kernel_table.h"

#include <math.h>

#define MOST_NAMED_CAUSES 8
#define MOST_POOLED_CAUSES 4
static const double LEAST_CAUSE_SHARE = 0.03; /* of the largest */
static const double COMMON_GEOMETRY_SHARE = 0.1;

/* Of a kernel on one side: its commonest grid and block that the other side lacks, else its
 * commonest. */
typedef struct shown_geometry {
    const launch_form *form;
    double launches;
    bool lone;
} shown_geometry;

typedef struct explainer {
    const step_changes *changes;
    const report *const *reports;
    comparison_part *out;
    trace_scope *scopes[SIDE_COUNT];
    site_index *sites[SIDE_COUNT];            /* made when first needed */
    shown_geometry (*geometries)[SIDE_COUNT]; /* by change */
} explainer;

static void choose_geometries(explainer *e)
{
    const step_changes *c = e->changes;
    g_autoptr(grouping) uses = grouping_new(SIDE_COUNT * sizeof(shown_geometry), SUM_VALUES);
    for (uint32_t i = 0; i < grouping_count(c->forms); i++) {
        const group *form = grouping_at(c->forms, i);
        shown_geometry *use = group_data(grouping_group(
            uses, GROUP_KEY(form->key.part[FORM_CHANGE], form->key.part[FORM_GEOMETRY])));
        for (side which = 0; which < SIDE_COUNT; which++) {
            use[which].launches += form_sides(form)[which].launches;
            use[which].form =
                form_sides(form)[which].trace ? &form_sides(form)[which] : use[which].form;
        }
    }
    for (uint32_t i = 0; i < SIDE_COUNT * grouping_count(uses); i++) {
        const group *one = grouping_at(uses, i / SIDE_COUNT);
        side which = i % SIDE_COUNT;
        const shown_geometry *sides = group_data(one);
        shown_geometry use = sides[which], *best = &e->geometries[one->key.part[0]][which];
        double all = change_at(c, one->key.part[0])->owner.sides[which].launches;
        use.lone = !sides[!which].form && use.launches >= COMMON_GEOMETRY_SHARE * all;
        if (one->key.part[1] != 0 &&
            (use.lone == best->lone ? use.launches > best->launches : use.lone))
            *best = use;
    }
}

/* Its two shown geometries, if one side often has a grid and block that the other never has. */
static const shown_geometry *other_geometry(const explainer *e, const owner_change *change)
{
    const shown_geometry *sides = e->geometries[change - change_at(e->changes, 0)];
    bool differ = sides[SIDE_BASE].lone || sides[SIDE_NEW].lone;
    return differ && sides[SIDE_BASE].form && sides[SIDE_NEW].form ? sides : NULL;
}

static const char *kernel_site_of(explainer *e, side which, const owner_time *time)
{
    if (!e->scopes[which] || e->scopes[which]->trace != time->trace) {
        g_autoptr(params) p = params_new();
        params_set(p, "stage",
                   e->changes->stage == STAGE_NONE ? NULL : stage_names[e->changes->stage]);
        site_index_free(e->sites[which]);
        trace_scope_free(e->scopes[which]);
        e->scopes[which] = totals_scope_of(time->trace, p);
        e->sites[which] = site_index_new(e->scopes[which]);
    }
    return site_index_find(e->sites[which], time->trace,
                           time->trace->activities.kernel[time->example])
        .main.site;
}

/* From the new side if it has one: a run under graphs or without stacks may borrow the other's. */
static const char *site_of(explainer *e, const owner_change *change)
{
    const char *site = NULL;
    for (int which = SIDE_NEW; change && which >= 0 && !site; which--) {
        const owner_time *time = &change->owner.sides[which];
        if (time->trace && change->owner.kind == OWNER_IDLE)
            site = idle_site(time);
        else if (time->trace)
            site = kernel_site_of(e, which, time);
    }
    return site;
}

static kernel_change kernel_change_from(const owner_change *change)
{
    const owner_time *base = &change->owner.sides[SIDE_BASE],
                     *changed = &change->owner.sides[SIDE_NEW];
    kernel_change k = kernel_change_of((double[]){base->launches, changed->launches},
                                       (double[]){base->own_ns, changed->own_ns}, change->certain);
    k.recorded_ns[SIDE_BASE] = base->recorded_ns;
    k.recorded_ns[SIDE_NEW] = changed->recorded_ns;
    k.word = change->base_name ? "renamed" : k.word;
    return k;
}

static void add_kernel_row(explainer *e, const owner_change *change, kernel_change k)
{
    bool kept = table_row_count(e->out->rows) < e->out->kept_rows;
    const shown_geometry *sides = kept ? other_geometry(e, change) : NULL;
    g_autofree char *base = sides ? geometry_text(sides[SIDE_BASE].form) : NULL;
    g_autofree char *changed = sides ? geometry_text(sides[SIDE_NEW].form) : NULL;
    kernel_names names = {change->owner.name,
                          kernel_label(owner_latest(&change->owner)),
                          owner_category(&change->owner),
                          kept ? site_of(e, change) : NULL,
                          change->base_name,
                          {base, changed}};
    kernel_table_add(e->out->rows, &names, &k, owner_delta_ns(&change->owner));
}

/* Kernels that changed in any way come before those that only jittered. */
static void add_kernel_table(explainer *e)
{
    const step_changes *c = e->changes;
    size_t renamed = 0;
    e->out->rows = kernel_table_new();
    table_set_note(e->out->rows,
                   "Times and launches are %s, and include time that other streams hide.",
                   c->whole ? "for the whole trace" : "per step");
    for (size_t i = 0; i < 2 * (size_t)c->changes->len; i++) {
        const owner_change *change = change_at(c, i % c->changes->len);
        kernel_change k = kernel_change_from(change);
        if (g_str_equal(k.word, "same") && other_geometry(e, change))
            k.word = "new shape";
        if (change->owner.kind == OWNER_IDLE ||
            g_str_equal(k.word, "same") != (i >= c->changes->len))
            continue;
        add_kernel_row(e, change, k);
        renamed += change->base_name != NULL;
    }
    if (renamed > 0)
        comparison_add_note(
            e->out, "%zu renamed kernel%s paired by a guess, from place, operator and duration.",
            renamed, renamed == 1 ? " was" : "s were");
}

/* How it changed, in a few words, to g_free(). */
static char *detail_of(const explainer *e, const change_cause *cause)
{
    const owner_change *change = cause->change;
    if (cause->detail)
        return g_strdup(cause->detail);
    if (cause->label || cause->kind == OWNER_IDLE)
        return g_strdup_printf("%s → %s", format_duration(llround(cause->ns[SIDE_BASE])).text,
                               format_duration(llround(cause->ns[SIDE_NEW])).text);
    kernel_change k = kernel_change_from(change);
    GString *detail = g_string_new(NULL);
    append_kernel_change(detail, &k);
    const shown_geometry *sides = other_geometry(e, change);
    if (sides) {
        g_autofree char *base = geometry_text(sides[SIDE_BASE].form);
        g_autofree char *changed = geometry_text(sides[SIDE_NEW].form);
        g_string_append_printf(detail, "; shape %s → %s", base, changed);
    }
    if (change->base_name) {
        const char *was = kernel_label(&change->owner.sides[SIDE_BASE]);
        bool looks_same = g_str_equal(was, kernel_label(&change->owner.sides[SIDE_NEW]));
        g_string_append_printf(detail, "; probably was %s", looks_same ? "another variant" : was);
    }
    return g_string_free(detail, false);
}

static double cause_delta_ns(const change_cause *cause)
{
    return cause->ns[SIDE_NEW] - cause->ns[SIDE_BASE];
}

static void add_named_cause(explainer *e, const change_cause *cause)
{
    const owner_change *change = cause->change;
    g_autofree char *label = cause->label ? g_strdup(cause->label) : owner_label(&change->owner);
    g_autofree char *detail = detail_of(e, cause);
    json_t *json = comparison_add_cause(e->out, owner_kind_names[cause->kind],
                                        cause->label ? label : change->owner.name,
                                        site_of(e, change), llround(cause_delta_ns(cause)));
    json_object_update_new(json, json_pack("{s:o, s:o, s:I, s:I, s:o}", "label", json_text(label),
                                           "category", json_text(cause->category), "base_ns",
                                           (json_int_t)llround(cause->ns[SIDE_BASE]), "new_ns",
                                           (json_int_t)llround(cause->ns[SIDE_NEW]), "detail",
                                           json_text(detail)));
    if (!cause->label && cause->kind != OWNER_IDLE)
        json_object_update_new(json,
                               json_pack("{s:s, s:b}", "change", kernel_change_from(change).word,
                                         "guess", change->base_name != NULL));
}

static char *pool_name(const change_cause *cause)
{
    if (cause->kind != OWNER_KERNEL)
        return g_strdup(cause->kind == OWNER_IDLE   ? "idle elsewhere"
                        : cause->kind == OWNER_COPY ? "further copies"
                                                    : "further communication");
    bool classed = !g_str_equal(cause->category, "other");
    return g_strdup_printf("further %s kernels", classed ? cause->category : "unclassified");
}

static void add_pooled_causes(explainer *e, const GArray *causes, size_t first, double least_ns)
{
    g_autoptr(grouping) pools = grouping_new(0, SUM_VALUES);
    for (size_t i = first; i < causes->len; i++) {
        const change_cause *cause = cause_at(causes, i);
        int64_t delta_ns = llround(cause_delta_ns(cause));
        const char *category = cause->kind == OWNER_KERNEL ? cause->category : "";
        if (delta_ns != 0)
            grouping_add(pools,
                         GROUP_KEY(cause->kind, grouping_label_text(pools, text_of(category))),
                         delta_ns, NULL, i);
    }
    /* They are ranked by signed total, so the largest are at either end. */
    for (uint32_t top = 0, end = grouping_count(pools), n = 0; top < end && n < MOST_POOLED_CAUSES;
         n++) {
        bool rises = grouping_ranked(pools, top)->total >= -grouping_ranked(pools, end - 1)->total;
        const group *pool = grouping_ranked(pools, rises ? top++ : --end);
        const change_cause *member = cause_at(causes, pool->row);
        if (ABS(pool->total) < least_ns)
            break;
        g_autofree char *name = pool_name(member);
        g_autofree char *detail =
            g_strdup_printf("%s name%s", format_count(pool->count).text, plural_s(pool->count));
        json_t *json =
            comparison_add_cause(e->out, owner_kind_names[member->kind], name, NULL, pool->total);
        json_object_set_new(json, "category", json_text(member->category));
        json_object_set_new(json, "detail", json_text(detail));
    }
}

static int by_falling_size(const void *a, const void *b)
{
    return COMPARE(fabs(cause_delta_ns(b)), fabs(cause_delta_ns(a)));
}

static void cause_clear(void *element)
{
    g_free(((change_cause *)element)->label);
    g_free(((change_cause *)element)->detail);
}

static void add_causes(explainer *e)
{
    const step_changes *c = e->changes;
    g_autoptr(GArray) causes = g_array_new(false, false, sizeof(change_cause));
    g_array_set_clear_func(causes, cause_clear);
    for (size_t i = 0; i < c->changes->len; i++) {
        const step_owner *owner = &change_at(c, i)->owner;
        change_cause cause = {owner->kind,
                              owner_category(owner),
                              {owner->sides[SIDE_BASE].ns, owner->sides[SIDE_NEW].ns},
                              change_at(c, i)};
        g_array_append_val(causes, cause);
    }
    roll_up_replaced_kernels(c, causes);
    split_off_waiting(c, e->reports, causes);
    g_array_sort(causes, by_falling_size);
    double least_ns =
        causes->len ? MAX(1, LEAST_CAUSE_SHARE * fabs(cause_delta_ns(cause_at(causes, 0)))) : 1;
    size_t named = 0;
    while (named < MIN(causes->len, MOST_NAMED_CAUSES) &&
           fabs(cause_delta_ns(cause_at(causes, named))) >= least_ns)
        add_named_cause(e, cause_at(causes, named++));
    add_pooled_causes(e, causes, named, least_ns);
}

void explain_changes(const step_changes *c, const report *const reports[SIDE_COUNT],
                     comparison_part *out)
{
    explainer e = {c, reports, out,
                   .geometries = g_malloc0_n(c->changes->len, sizeof *e.geometries)};
    choose_geometries(&e);
    add_kernel_table(&e);
    add_causes(&e);
    g_free(e.geometries);
    for (side i = 0; i < SIDE_COUNT; i++) {
        g_clear_pointer(&e.sites[i], site_index_free);
        g_clear_pointer(&e.scopes[i], trace_scope_free);
    }
}
