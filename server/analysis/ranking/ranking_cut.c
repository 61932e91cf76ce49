/* Cuts a ranking down to the rows worth working on. */
#include "perfdeck/analysis/ranking.h"

#define DEFAULT_MIN_SHARE 1.0
#define DEFAULT_TOP 40

const parameter ranking_parameters[] = {
    {"min", "PERCENT", "keep rows with at least this share (default 1)"},
    {"top", "N", "keep the first N rows (default 40; 0 for all)"},
    {0},
};

bool ranking_cut_from(const params *p, ranking_cut *cut, GError **err)
{
    *cut = (ranking_cut){DEFAULT_MIN_SHARE, DEFAULT_TOP};
    /* Like every table, a ranking is whole with limit=0. */
    if (g_strcmp0(params_get(p, "limit"), "0") == 0)
        cut->top = 0;
    return params_real(p, "min", 0, 100, &cut->min_share, err) &&
           params_int(p, "top", 0, INT32_MAX, &cut->top, err);
}

static table *copy_first_rows(const table *from, size_t count)
{
    size_t width = table_column_count(from);
    g_autofree column *columns = g_new(column, width);
    g_autofree cell *cells = g_new(cell, width);
    for (size_t i = 0; i < width; i++)
        columns[i] = *table_column(from, i);
    table *to = table_new(table_name(from), columns, width);
    for (size_t row = 0; row < count; row++) {
        for (size_t i = 0; i < width; i++) {
            cell value = table_cell(from, row, i);
            cells[i] = cell_string(value) ? cell_text(cell_string(value)) : value;
        }
        table_add_row(to, cells, width);
    }
    json_object_update(table_extras(to), table_extras(from));
    return to;
}

table *ranking_top(table *candidates, const ranking_cut *cut, const params *p, GError **err)
{
    g_autoptr(table) all = candidates;
    g_autoptr(params) unpaged = params_copy(p);
    params_set(unpaged, "limit", NULL);
    params_set(unpaged, "offset", NULL);
    table_sort(all, "-score");
    if (!table_arrange(all, unpaged, err))
        return NULL;
    size_t count = table_row_count(all);
    table *top = copy_first_rows(all, cut->top > 0 ? MIN(count, (size_t)cut->top) : count);
    json_object_set_new(table_extras(top), "ranked", json_integer((json_int_t)count));
    if (count == 0)
        table_set_note(top, "Nothing has a share of %g%% or more; min=0 lists everything.",
                       cut->min_share);
    return top;
}
