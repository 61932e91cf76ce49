/* The verdict first, then the causes, what differs between the runs, and the largest rows. */
#include "perfdeck/render/comparison_text.h"

#define SHOWN_ROWS 10

static const column cause_columns[] = {
    {"label", "Cause", COLUMN_TEXT},
    {"change", "Change", COLUMN_TEXT},
    {"detail", "How", COLUMN_TEXT},
    {"site", "Source line", COLUMN_TEXT},
};

static const column difference_columns[] = {
    {"name", "What", COLUMN_TEXT},
    {"base", "Base", COLUMN_TEXT},
    {"new", "New", COLUMN_TEXT},
};

static void write_section(const char *title, const table *rows, output_format format, GString *out)
{
    if (table_row_count(rows) == 0)
        return;
    render_heading(title, format, out);
    render_table(rows, format, out);
}

static void write_causes(const json_t *causes, output_format format, GString *out)
{
    g_autoptr(table) rows = TABLE_NEW("causes", cause_columns);
    for (size_t i = 0; i < json_array_size(causes); i++) {
        const json_t *cause = json_array_get(causes, i);
        TABLE_ADD(rows, cell_borrowed(json_get_text(cause, "label")),
                  cell_text(format_change(json_get_int(cause, "delta_ns")).text),
                  cell_borrowed(json_get_text(cause, "detail")),
                  cell_borrowed(json_get_text(cause, "site")));
    }
    write_section("causes", rows, format, out);
}

static void write_differences(const json_t *differences, output_format format, GString *out)
{
    g_autoptr(table) rows = TABLE_NEW("differences", difference_columns);
    for (size_t i = 0; i < json_array_size(differences); i++)
        table_add_object(rows, json_array_get(differences, i));
    write_section("what differs between the runs", rows, format, out);
}

static void write_verdict(const comparison *c, const char *base, const char *changed,
                          output_format format, GString *out)
{
    const char *verdict = comparison_verdict_name(c->verdict);
    g_string_append_printf(out, format == FORMAT_MARKDOWN ? "## %c%s: " : "%c%s: ",
                           g_ascii_toupper(*verdict), verdict + 1);
    append_for_format(out, base, format);
    g_string_append(out, " → ");
    append_for_format(out, changed, format);
    g_string_append_c(out, '\n');
    for (size_t i = c->part_count; i-- > 0;) {
        g_string_append_c(out, '\n');
        append_for_format(out, c->parts[i].headline->str, format);
        g_string_append_c(out, '\n');
    }
}

static void write_notes(const json_t *notes, output_format format, GString *out)
{
    if (json_array_size(notes) > 0)
        render_heading("how it was compared", format, out);
    for (size_t i = 0; i < json_array_size(notes); i++) {
        g_string_append(out, "- ");
        append_for_format(out, json_string_value(json_array_get(notes, i)), format);
        g_string_append_c(out, '\n');
    }
}

static void write_story(comparison *c, output_format format, GString *out)
{
    for (size_t i = 0; i < c->part_count; i++) {
        if (c->parts[i].rows)
            table_slice(c->parts[i].rows, 0, SHOWN_ROWS);
    }
    g_autoptr(json_t) document = comparison_to_json(c);
    write_causes(json_object_get(document, "causes"), format, out);
    write_differences(json_object_get(document, "differences"), format, out);
    for (size_t i = c->part_count; i-- > 0;) {
        if (c->parts[i].rows)
            write_section(table_name(c->parts[i].rows), c->parts[i].rows, format, out);
    }
    write_notes(json_object_get(document, "notes"), format, out);
}

void render_comparison(comparison *c, const char *base, const char *changed, output_format format,
                       GString *out)
{
    if (format == FORMAT_JSON) {
        g_autoptr(json_t) document = comparison_to_json(c);
        json_append(out, document, JSON_INDENT(2));
        g_string_append_c(out, '\n');
    } else if (format != FORMAT_CSV) {
        write_verdict(c, base, changed, format, out);
        write_story(c, format, out);
    } else if (c->parts[0].rows) {
        render_table(c->parts[0].rows, format, out);
    }
}
