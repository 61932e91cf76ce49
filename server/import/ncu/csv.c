/* The details page has a row for each metric or rule of a launch, and the raw page a row for each
 * launch below a row of units. The program's own output may stand anywhere between rows. */
#include "ncu.h"

#include "perfdeck/base/regex.h"
#include "perfdeck/base/secrets.h"
#include "perfdeck/base/units.h"
#include "perfdeck/input/csv_stream.h"
#include "perfdeck/model/grouping.h"

#include <csv.h>
#include <math.h>

#define MOST_RULES 100 /* of one launch */

typedef enum field {
    FIELD_ID,
    FIELD_PROCESS,
    FIELD_KERNEL,
    FIELD_GRID,
    FIELD_BLOCK,
    FIELD_CAPABILITY,
    FIELD_SECTION,
    FIELD_METRIC,
    FIELD_UNIT,
    FIELD_VALUE,
    FIELD_RULE,
    FIELD_RULE_TYPE,
    FIELD_DESCRIPTION,
    FIELD_GAIN_TYPE,
    FIELD_GAIN,
    FIELD_COUNT
} field;

static const char *const field_titles[FIELD_COUNT] = {
    "ID",
    "Process ID",
    "Kernel Name",
    "Grid Size",
    "Block Size",
    "CC",
    "Section Name",
    "Metric Name",
    "Metric Unit",
    "Metric Value",
    "Rule Name",
    "Rule Type",
    "Rule Description",
    "Estimated Speedup Type",
    "Estimated Speedup",
};

typedef struct page_reader {
    import_job *job;
    struct csv_parser parser;
    GString *cells;                                   /* of the present row, each with its NUL */
    GArray *offsets;                                  /* guint: where each starts */
    guint width;                                      /* of the header; 0 before it */
    int fields[FIELD_COUNT], counters[COUNTER_COUNT]; /* columns, or -1 */
    char *units[COUNTER_COUNT];                       /* of the raw page */
    GString *launch_cells;   /* the text with which each details row of the open launch starts */
    ncu_launch launch;       /* open if it has a name */
    grouping *first_metrics; /* by launch under this header: a hash of its first row's metric */
    decimal_marks marks;
    int64_t line, launch_count, bad_rows, first_bad_line, last_bad_line;
    char *first_error; /* that ncu printed */
    bool is_cut;
} page_reader;

static void add_cell(void *data, size_t size, void *context)
{
    page_reader *reader = context;
    guint offset = reader->cells->len;
    g_array_append_val(reader->offsets, offset);
    g_string_append_c(g_string_append_len(reader->cells, data ? data : "", (gssize)size), '\0');
}

/* The cells of `row`, which are those from column `first` on. */
static void split_row(page_reader *reader, text row, guint first)
{
    g_string_set_size(reader->cells, 1)->str[0] = '\0';
    g_array_set_size(g_array_set_size(reader->offsets, 0), first);
    csv_parse(&reader->parser, row.data, row.size, add_cell, NULL, reader);
    csv_fini(&reader->parser, add_cell, NULL, reader);
}

static const char *cell_at(const page_reader *reader, int column)
{
    bool has_it = column >= 0 && (guint)column < reader->offsets->len;
    return has_it ? reader->cells->str + g_array_index(reader->offsets, guint, column) : "";
}

static const char *cell_of(const page_reader *reader, field which)
{
    return cell_at(reader, reader->fields[which]);
}

static void note_bad_row(page_reader *reader)
{
    reader->last_bad_line = reader->line;
    if (reader->bad_rows++ == 0)
        reader->first_bad_line = reader->line;
}

static void clear_launch(ncu_launch *launch)
{
    g_free(launch->process);
    g_free(launch->name);
    g_free(launch->grid);
    g_free(launch->block);
    g_free(launch->capability);
    json_decref(launch->rules);
    *launch = (ncu_launch){0};
}

static bool close_launch(page_reader *reader, GError **err)
{
    bool added = !reader->launch.name || add_launch(reader->job, &reader->launch, err);
    reader->launch_count += reader->launch.name != NULL;
    clear_launch(&reader->launch);
    g_string_truncate(reader->launch_cells, 0);
    return added;
}

static char *copy_of(const page_reader *reader, field which)
{
    return text_to_utf8(text_of(cell_of(reader, which)));
}

static void open_launch(page_reader *reader, int64_t id)
{
    reader->launch = (ncu_launch){id,
                                  copy_of(reader, FIELD_PROCESS),
                                  copy_of(reader, FIELD_KERNEL),
                                  copy_of(reader, FIELD_GRID),
                                  copy_of(reader, FIELD_BLOCK),
                                  copy_of(reader, FIELD_CAPABILITY)};
    for (counter which = 0; which < COUNTER_COUNT; which++)
        reader->launch.figures[which] = NAN;
}

bool is_ncu_header(text line)
{
    static GRegex *header;
    text start = text_starts_with(line, "\"") ? text_after(line, 1) : line;
    return start.size > 0 && !g_ascii_isdigit(start.data[0]) &&
           regex_finds(&header,
                       "^(?=(.*[,;\\t])?\"? *ID *\"?([,;\\t]|$))(?=.*Process ID)(?=.*Kernel Name)",
                       line);
}

/* A spreadsheet or pandas may have moved the columns, or put an index before them. */
static bool is_in_ncu_order(const page_reader *reader)
{
    const int *at = reader->fields;
    bool details_follow = at[FIELD_PROCESS] < at[FIELD_SECTION];
    for (field which = FIELD_METRIC; which < FIELD_COUNT; which++)
        details_follow &= at[which] < 0 || at[which] > at[FIELD_SECTION];
    return at[FIELD_ID] == 0 && (at[FIELD_METRIC] < 0 || details_follow);
}

static void read_header(page_reader *reader, text line)
{
    csv_set_delim(&reader->parser, (unsigned char)line.data[strcspn(line.data, ",;\t")]);
    split_row(reader, line, 0);
    reader->width = reader->offsets->len;
    grouping_free(reader->first_metrics);
    reader->first_metrics = grouping_new(sizeof(guint), SUM_VALUES);
    memset(reader->fields, -1, sizeof reader->fields);
    memset(reader->counters, -1, sizeof reader->counters);
    for (int column = (int)reader->width - 1; column >= 0; column--) {
        for (field which = 0; which < FIELD_COUNT; which++) {
            if (text_is_ignoring_case(text_trim(text_of(cell_at(reader, column))),
                                      field_titles[which]))
                reader->fields[which] = column;
        }
        counter which = counter_named(text_of(cell_at(reader, column)), TEXT(""));
        if (which < COUNTER_COUNT)
            reader->counters[which] = column;
    }
}

static void read_rule(page_reader *reader)
{
    ncu_launch *launch = &reader->launch;
    launch->rules = launch->rules ? launch->rules : json_array();
    if (json_array_size(launch->rules) >= MOST_RULES)
        return;
    double gain = NAN;
    written_number_value(cell_of(reader, FIELD_GAIN), reader->marks, &gain);
    json_array_append_new(
        launch->rules,
        json_pack("{so so so so so}", "rule", json_text(cell_of(reader, FIELD_RULE)), "type",
                  json_text(cell_of(reader, FIELD_RULE_TYPE)), "description",
                  json_text(cell_of(reader, FIELD_DESCRIPTION)), "gain", json_real_or_null(gain),
                  "gain_type", json_text(cell_of(reader, FIELD_GAIN_TYPE))));
}

static void read_details_row(page_reader *reader)
{
    text unit = text_of(cell_of(reader, FIELD_UNIT));
    counter which = counter_named(text_of(cell_of(reader, FIELD_METRIC)), unit);
    if ((int)reader->offsets->len <= reader->fields[FIELD_VALUE] ||
        (which < COUNTER_COUNT &&
         !launch_set_figure(&reader->launch, which, cell_of(reader, FIELD_VALUE), unit,
                            &reader->marks)))
        note_bad_row(reader);
    else if (*cell_of(reader, FIELD_RULE))
        read_rule(reader);
}

static void read_raw_row(page_reader *reader)
{
    bool is_sound = true;
    for (counter which = 0; which < COUNTER_COUNT; which++)
        is_sound &= launch_set_figure(
            &reader->launch, which, cell_at(reader, reader->counters[which]),
            text_of(reader->units[which] ? reader->units[which] : ""), &reader->marks);
    if (!is_sound)
        note_bad_row(reader);
}

/* Most of a details page is the launch's name again, so it is remembered and not split again. */
static void remember_launch_cells(page_reader *reader, text row)
{
    if (!is_in_ncu_order(reader))
        return;
    bool is_quoted = false;
    int column = 0;
    size_t size = 0;
    for (; size < row.size && column < reader->fields[FIELD_SECTION]; size++) {
        is_quoted ^= row.data[size] == '"';
        column += !is_quoted && row.data[size] == (char)csv_get_delim(&reader->parser);
    }
    g_string_append_len(g_string_truncate(reader->launch_cells, 0), row.data, (gssize)size);
}

static void read_units(page_reader *reader)
{
    for (counter which = 0; which < COUNTER_COUNT; which++) {
        const char *unit = cell_at(reader, reader->counters[which]);
        if (*unit) {
            g_free(reader->units[which]);
            reader->units[which] = g_strdup(unit);
        }
    }
}

/* An id may come again in a second run, but that launch then starts with the same metric. */
static bool check_rows_are_together(page_reader *reader, int64_t id, GError **err)
{
    group *launch = grouping_group(reader->first_metrics,
                                   GROUP_KEY(id, g_str_hash(cell_of(reader, FIELD_PROCESS)),
                                             g_str_hash(cell_of(reader, FIELD_KERNEL))));
    guint metric = g_str_hash(cell_of(reader, FIELD_METRIC)), *first = group_data(launch);
    *first = launch->count++ ? *first : metric;
    return *first == metric ||
           fail(err, ERROR_INPUT,
                "line %" G_GINT64_FORMAT " goes back to launch %" G_GINT64_FORMAT
                ", so the rows were sorted anew; sort them by Process ID and ID",
                reader->line, id);
}

static bool read_launch_row(page_reader *reader, text row, int64_t id, GError **err)
{
    bool is_details = reader->fields[FIELD_METRIC] >= 0;
    if (is_details && reader->launch.name && id == reader->launch.id &&
        strcmp(reader->launch.process, cell_of(reader, FIELD_PROCESS)) == 0)
        remember_launch_cells(reader, row);
    else if (close_launch(reader, err) && (!is_details || check_rows_are_together(reader, id, err)))
        open_launch(reader, id);
    else
        return false;
    (is_details ? read_details_row : read_raw_row)(reader);
    return true;
}

static bool read_row(page_reader *reader, text row, GError **err)
{
    const GString *start = reader->launch_cells;
    if (start->len > 0 && row.size > start->len && memcmp(row.data, start->str, start->len) == 0) {
        split_row(reader, text_after(row, start->len), reader->fields[FIELD_SECTION]);
        read_details_row(reader);
        return true;
    }
    split_row(reader, row, 0);
    bool is_details = reader->fields[FIELD_METRIC] >= 0;
    int last_needed = is_details ? reader->fields[FIELD_VALUE] : (int)reader->width - 1;
    bool is_whole = (int)reader->offsets->len > last_needed;
    int64_t id = csv_integer(text_of(cell_of(reader, FIELD_ID))), process;
    if (id == UNKNOWN) {
        if (is_whole && !is_details)
            read_units(reader);
        return true;
    }
    if (is_whole && *cell_of(reader, FIELD_KERNEL))
        return read_launch_row(reader, row, id, err);
    /* The program's lines and ncu's own small tables, such as that of NUMA nodes, are no damage. */
    if (row.data[0] == '"' && text_to_int(text_of(cell_of(reader, FIELD_PROCESS)), &process))
        note_bad_row(reader);
    return true;
}

static bool may_be_row(const page_reader *reader, text line)
{
    text start = text_starts_with(line, "\"") ? text_after(line, 1) : line;
    return reader->width > 0 && start.size > 0 &&
           (strchr(G_CSET_DIGITS "\",;\t", start.data[0]) || !is_in_ncu_order(reader));
}

static bool has_open_quote(text row)
{
    bool is_open = false;
    const char *end = row.data + row.size;
    for (const char *at = row.data; (at = memchr(at, '"', end - at)); at++)
        is_open = !is_open;
    return is_open;
}

/* A line of the program's may have a lone quote too, but has few cells. ncu quotes every cell, and
 * a spreadsheet only those that need it. */
static bool looks_like_row(page_reader *reader, text line)
{
    if (line.data[0] == '"' || !is_in_ncu_order(reader))
        return true;
    guint cells = 1;
    for (size_t at = 0; at < line.size; at++)
        cells += line.data[at] == (char)csv_get_delim(&reader->parser);
    return 2 * cells > reader->width;
}

/* Takes one line off `rest`, or several if a rule's description breaks its row. False if that row
 * goes on past `rest`. */
static bool next_row(page_reader *reader, text *rest, text *row)
{
    text after = *rest, line;
    if (!text_next_line(&after, row))
        return false;
    int64_t lines = 1;
    /* ncu ends each row with a quote or a comma, which spares counting the quotes of most. */
    bool is_open = may_be_row(reader, *row) && !text_ends_with(*row, "\"") &&
                   !text_ends_with(*row, "\",") && has_open_quote(*row) &&
                   looks_like_row(reader, *row);
    for (; is_open; lines++) {
        if (after.size == 0)
            return false;
        if (text_starts_with(after, "\"") && g_ascii_isdigit(after.data[after.size > 1]))
            break; /* a damaged row, and the next starts anew */
        text_next_line(&after, &line);
        *row = text_between(row->data, line.data + line.size);
        is_open ^= has_open_quote(line);
    }
    reader->line += lines;
    *rest = after;
    return true;
}

static bool read_line(page_reader *reader, text line, GError **err)
{
    if (is_ncu_header(line)) {
        read_header(reader, line);
        return close_launch(reader, err);
    }
    if (text_starts_with(line, "==ERROR==") && !reader->first_error)
        reader->first_error = text_to_utf8(text_trim(text_after(line, strlen("==ERROR=="))));
    return !may_be_row(reader, line) || read_row(reader, line, err);
}

/* A last row without a line end is whole if ncu could have ended it so. */
static bool read_rows(page_reader *reader, input_file *in, GError **err)
{
    size_t unfinished = 0;
    do {
        text window, row;
        if (!input_advance(in, unfinished, &window, err))
            return false;
        const char *last_break = memrchr(window.data, '\n', window.size);
        text rest = {window.data, last_break ? (size_t)(last_break + 1 - window.data) : 0};
        text open = text_after(window, rest.size);
        if (input_at_end(in) && !has_open_quote(open) && !input_damage(in))
            rest = window;
        while (next_row(reader, &rest, &row)) {
            if (!read_line(reader, row, err))
                return false;
        }
        unfinished = (size_t)(window.data + window.size - rest.data);
        if (!settings_allow(input_settings(in), LIMIT_STRING_BYTES, (int64_t)unfinished, err))
            return false;
        bool ends_in_bad_row = open.size > 0 && reader->last_bad_line == reader->line;
        reader->is_cut = input_damage(in) || may_be_row(reader, (text){rest.data, unfinished}) ||
                         ends_in_bad_row;
    } while (!input_at_end(in));
    return close_launch(reader, err);
}

static bool say_what_is_missing(const page_reader *reader, const char *file_name, GError **err)
{
    report *r = import_job_report(reader->job);
    g_autofree char *error = reader->first_error ? without_secrets(reader->first_error) : NULL;
    if (reader->launch_count == 0 && error)
        return fail(err, ERROR_INPUT, "ncu failed: %s", error);
    if (reader->launch_count == 0)
        return fail(err, ERROR_INPUT,
                    "it lists no whole launch; check that ncu's -k matched a kernel, and "
                    "save all of its output");
    if (error)
        report_warn(r, "ncu-error", "%s: ncu reported an error, so launches may be missing: %s",
                    file_name, error);
    if (reader->is_cut)
        report_warn(r, "truncated", "%s is cut short, so its last launch may lack figures",
                    file_name);
    if (reader->bad_rows > reader->is_cut)
        report_warn(r, "skipped-lines",
                    "%s: %s row%s could not be read in full, starting with line %" G_GINT64_FORMAT,
                    file_name, format_count(reader->bad_rows).text, plural_s(reader->bad_rows),
                    reader->first_bad_line);
    return true;
}

bool read_ncu_csv(input_file *in, const char *file_name, import_job *job, GError **err)
{
    g_autoptr(GString) cells = g_string_new(NULL);
    g_autoptr(GString) launch_cells = g_string_new(NULL);
    g_autoptr(GArray) offsets = g_array_new(FALSE, TRUE, sizeof(guint));
    page_reader reader = {job, .cells = cells, .offsets = offsets, .launch_cells = launch_cells,
                          .last_bad_line = UNKNOWN};
    csv_init(&reader.parser, 0);
    csv_set_blk_size(&reader.parser, INPUT_HEAD_BYTES);
    bool ok = read_rows(&reader, in, err) && say_what_is_missing(&reader, file_name, err);
    csv_free(&reader.parser);
    grouping_free(reader.first_metrics);
    clear_launch(&reader.launch);
    g_free(reader.first_error);
    for (counter which = 0; which < COUNTER_COUNT; which++)
        g_free(reader.units[which]);
    return ok;
}
