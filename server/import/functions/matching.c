/* Finds each sampled function in its source's reference, and works out the cost ratio. */
#include "function_files.h"

#include "perfdeck/model/symbol_names.h"

typedef struct name_forms {
    GString *canonical, *bare;
} name_forms;

static name_forms name_forms_new(void)
{
    return (name_forms){g_string_new(NULL), g_string_new(NULL)};
}

static void name_forms_clear(name_forms *forms)
{
    g_string_free(forms->canonical, true);
    g_string_free(forms->bare, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(name_forms, name_forms_clear)

static void set_forms(name_forms *forms, const interner *names, uint64_t name)
{
    g_autofree char *demangled = symbol_demangled(interner_get(names, (uint32_t)name).data);
    symbol_canonical_name(demangled, forms->canonical);
    symbol_bare_name(forms->canonical->str, forms->bare);
}

static void add_cost(cost_index *index, const name_forms *forms, double cost)
{
    cost_index_add(index, text_of(forms->canonical->str), text_of(forms->bare->str), cost);
}

static cost_match find_cost(const cost_index *index, const name_forms *forms)
{
    return cost_index_find(index, text_of(forms->canonical->str), text_of(forms->bare->str));
}

static void index_symbols(cost_index *index, const symbol_list *list)
{
    g_auto(name_forms) forms = name_forms_new();
    /* Aliases, such as a constructor's two symbols, are one function. */
    g_autoptr(interner) seen = interner_new();
    for (guint i = 0; i < list->symbols->len; i++) {
        const symbol *s = &g_array_index(list->symbols, symbol, i);
        if (s->name == NONE)
            continue;
        set_forms(&forms, list->names, s->name);
        uint64_t identity[] = {s->section, s->address, g_str_hash(forms.canonical->str)};
        uint32_t known = interner_count(seen);
        if (interner_add(seen, BYTES_OF(identity)) == known)
            add_cost(index, &forms, s->size > 0 && s->size <= UINT32_MAX ? (double)s->size : NAN);
    }
}

static void index_profile(cost_index *index, const profile *p)
{
    g_auto(name_forms) forms = name_forms_new();
    for (guint i = 0; i < p->rows->len; i++) {
        const function_row *row = &g_array_index(p->rows, function_row, i);
        set_forms(&forms, p->names, row->name);
        add_cost(index, &forms, row->weight);
    }
}

static const cost_index *sizes_of(function_file *file)
{
    if (!file || !file->symbols)
        return NULL;
    if (!file->costs) {
        file->costs = cost_index_new();
        index_symbols(file->costs, file->symbols);
    }
    return file->costs;
}

/* The profile of the same event, if the two can be compared. */
static const profile *comparable_profile(const function_file *file, const profile *p)
{
    for (guint i = 0; i < file->profiles->len; i++) {
        const profile *other = g_ptr_array_index(file->profiles, i);
        bool same_event = !p->event || !other->event || g_str_equal(p->event, other->event);
        if (same_event && p->in_percent == other->in_percent)
            return other;
    }
    return NULL;
}

static void match_sizes(const source_plan *plan, const profile *p, function_row *rows)
{
    const cost_index *own = sizes_of(plan->binary);
    const cost_index *reference = sizes_of(plan->reference);
    g_auto(name_forms) forms = name_forms_new();
    for (guint i = 0; (own || reference) && i < p->rows->len; i++) {
        function_row *row = &rows[i];
        set_forms(&forms, p->names, row->name);
        double own_bytes = own ? find_cost(own, &forms).cost : NAN;
        if (row->bytes == UNKNOWN && !isnan(own_bytes))
            row->bytes = (int64_t)own_bytes;
        if (reference) {
            row->match = find_cost(reference, &forms);
            row->ratio = cost_ratio((double)row->bytes, row->match.cost);
        }
    }
}

static void match_weights(const profile *reference, const profile *p, function_row *rows)
{
    g_autoptr(cost_index) index = cost_index_new();
    index_profile(index, reference);
    /* Percentages of two runs are parts of different amounts of work. */
    double scale = p->in_percent ? cost_ratio(p->event_count, reference->event_count) : 1;
    g_auto(name_forms) forms = name_forms_new();
    for (guint i = 0; i < p->rows->len; i++) {
        set_forms(&forms, p->names, rows[i].name);
        rows[i].match = find_cost(index, &forms);
        rows[i].ratio = cost_ratio(rows[i].weight * (isnan(scale) ? 1 : scale), rows[i].match.cost);
    }
}

cost_measure match_functions(const source_plan *plan, const profile *p, function_row *rows,
                             report *r)
{
    match_sizes(plan, p, rows);
    if (!plan->reference)
        return COST_NONE;
    if (plan->reference->symbols)
        return COST_CODE_BYTES;
    const profile *reference = comparable_profile(plan->reference, p);
    if (!reference) {
        report_warn(r, "no-reference",
                    "%s: %s counts another event or in another unit, so it gives no ratios; "
                    "record both profiles the same way",
                    plan->label, plan->reference->name);
        return COST_NONE;
    }
    match_weights(reference, p, rows);
    return COST_SELF_WEIGHT;
}
