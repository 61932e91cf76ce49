/* A ranking of functions in fixed columns, with what its marks mean and how much was matched. */
#include "rank.h"

#include "perfdeck/base/escape.h"

#define SOURCE_WIDTH 18
#define NAME_WIDTH 110
#define ROW_FORMAT "%7s %6s %6s %3s %5s %7s %7s  "

/* Cuts at `width` characters; returns how many are left over. */
static int append_cut(GString *out, const char *string, long width)
{
    g_autoptr(GString) safe = g_string_new(NULL);
    append_for_terminal(safe, string ? string : "");
    long length = MIN(g_utf8_strlen(safe->str, -1), width);
    g_string_append_len(out, safe->str, g_utf8_offset_to_pointer(safe->str, length) - safe->str);
    return (int)(width - length);
}

static formatted figure(cell value, const char *before, int decimals, const char *after,
                        const char *unknown)
{
    formatted result;
    if (value.kind == CELL_NULL)
        g_strlcpy(result.text, unknown, sizeof result.text);
    else
        g_snprintf(result.text, sizeof result.text, "%s%.*f%s", before, decimals,
                   cell_number(value), after);
    return result;
}

static void append_row(GString *out, const table *t, size_t row)
{
    cell ratio = table_get(t, row, "ratio");
    g_string_append_printf(out, ROW_FORMAT, figure(table_get(t, row, "score"), "", 1, "", "-").text,
                           figure(table_get(t, row, "share"), "", 1, "%", "-").text,
                           figure(ratio, "", 2, "", "?").text,
                           ratio.kind == CELL_NULL ? "" : cell_string(table_get(t, row, "match")),
                           figure(table_get(t, row, "tier"), "t", 0, "", "-").text,
                           figure(table_get(t, row, "bytes"), "", 0, "", "-").text,
                           figure(table_get(t, row, "reference_bytes"), "", 0, "", "-").text);
    int padding = append_cut(out, cell_string(table_get(t, row, "source")), SOURCE_WIDTH);
    g_string_append_printf(out, "%*s ", padding, "");
    append_cut(out, cell_string(table_get(t, row, "name")), NAME_WIDTH);
    g_string_append_c(out, '\n');
}

static void append_source(GString *out, const json_t *source)
{
    append_for_terminal(out, json_get_text(source, "label"));
    if (json_get_text(source, "cost"))
        g_string_append_printf(out, ": %.1f%% matched, %.1f%% with a ratio of %s\n",
                               json_get_real(source, "matched_share"),
                               json_get_real(source, "compared_share"),
                               json_get_text(source, "cost"));
    else
        g_string_append(out, ": no reference\n");
}

void render_ranking(const table *t, GString *out)
{
    g_string_append_printf(out, ROW_FORMAT "%-*s fn\n", "score", "share", "ratio", "", "tier",
                           "bytes", "refB", SOURCE_WIDTH, "source");
    for (size_t row = 0; row < table_row_count(t); row++)
        append_row(out, t, row);
    const json_t *sources = json_object_get(table_extras(t), "sources");
    if (json_array_size(sources) == 0) {
        g_string_append(out, "\nNo sources yet: use `rank add` or `rank bench`.\n");
        return;
    }
    g_string_append(out, "\nscore = share x ratio.  = same name,  ~ same without generic arguments "
                         "or parameters,\n~N the largest of N such,  ? no ratio, so scored as 1\n");
    for (size_t i = 0; i < json_array_size(sources); i++)
        append_source(out, json_array_get(sources, i));
}
