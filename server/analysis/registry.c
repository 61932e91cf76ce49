/* The analysis table. Headlines and lead tables appear in this order. */
#include "families.h"

extern const analysis_family trace_analyses;
extern const analysis_family triage_analyses;
extern const analysis_family timeline_analyses;
extern const analysis_family layer_analyses;
extern const analysis_family nsys_analyses;
extern const analysis_family rank_analyses;
extern const analysis_family totals_analyses;
extern const analysis_family engine_analyses;
extern const analysis_family measurement_analyses;
extern const analysis_family function_analyses;

static const analysis_family *const families[] = {
    &trace_analyses,       &triage_analyses,   &timeline_analyses, &layer_analyses,
    &nsys_analyses,        &rank_analyses,     &totals_analyses,   &engine_analyses,
    &measurement_analyses, &function_analyses,
};

const analysis *analysis_at(size_t index)
{
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        for (const analysis *const *row = families[i]->analyses; *row; row++) {
            if (index-- == 0)
                return *row;
        }
    }
    return NULL;
}

void describe_families(const report *r, struct overview *out)
{
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        if (families[i]->describe)
            families[i]->describe(r, out);
    }
}

analysis_kind analysis_kind_of(const analysis *a)
{
    return a->table ? ANALYSIS_TABLE : a->view ? ANALYSIS_VIEW : ANALYSIS_EXPORT;
}

GStrv analysis_names(const report *r, analysis_kind kind)
{
    GPtrArray *names = g_ptr_array_new();
    const analysis *a;
    for (size_t i = 0; (a = analysis_at(i)); i++) {
        if (analysis_kind_of(a) == kind &&
            !g_ptr_array_find_with_equal_func(names, a->name, g_str_equal, NULL) && a->available(r))
            g_ptr_array_add(names, g_strdup(a->name));
    }
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

const analysis *analysis_find(const report *r, analysis_kind kind, const char *name, GError **err)
{
    static const char *const nouns[] = {"table", "view", "export"};
    const analysis *a;
    for (size_t i = 0; (a = analysis_at(i)); i++) {
        if (analysis_kind_of(a) == kind && g_str_equal(a->name, name) && a->available(r))
            return a;
    }
    g_auto(GStrv) names = analysis_names(r, kind);
    g_autofree char *listed = g_strjoinv(", ", names);
    fail(err, ERROR_NOT_FOUND, "this report has no %s \"%s\"; it has %s", nouns[kind], name,
         *listed ? listed : "none");
    return NULL;
}

table *analysis_table(const report *r, const char *name, const params *p, GError **err)
{
    const analysis *a = analysis_find(r, ANALYSIS_TABLE, name, err);
    g_autoptr(table) rows = a ? a->table(r, p, err) : NULL;
    return rows && table_arrange(rows, p, err) ? g_steal_pointer(&rows) : NULL;
}

json_t *analysis_view(const report *r, const char *name, const params *p, GError **err)
{
    const analysis *a = analysis_find(r, ANALYSIS_VIEW, name, err);
    return a ? a->view(r, p, err) : NULL;
}
