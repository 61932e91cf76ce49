/* Turns objects, labelled lines and rows into records, and records into cases. */
#include "records.h"

#include "perfdeck/base/units.h"

#include <math.h>

/* No format has a field this deep, and the bound keeps the joined keys in proportion to the file.
 */
enum {
    LONGEST_KEY_BYTES = 200
};

static void flatten_into(json_t *record, GString *path, json_t *value);

static void flatten_member(json_t *record, GString *path, const char *key, json_t *value)
{
    size_t length = path->len;
    if (length + strlen(key) >= LONGEST_KEY_BYTES)
        return;
    g_string_append(g_string_append(path, length ? "." : ""), *key ? key : "_");
    flatten_into(record, path, value);
    g_string_truncate(path, length);
}

static void flatten_into(json_t *record, GString *path, json_t *value)
{
    const char *key;
    json_t *member;
    if (json_is_object(value)) {
        json_object_foreach (value, key, member)
            flatten_member(record, path, key, member);
    } else if (json_is_object(json_array_get(value, 0))) {
        for (size_t i = 0; i < json_array_size(value); i++) {
            g_autofree char *position = g_strdup_printf("%zu", i);
            flatten_member(record, path, position, json_array_get(value, i));
        }
    } else if (value) {
        json_object_set(record, path->str, value);
    }
}

json_t *record_flatten(json_t *object)
{
    json_t *record = json_object();
    g_autoptr(GString) path = g_string_new(NULL);
    flatten_into(record, path, object);
    return record;
}

/* The keys of `record` that fit `pattern`, in the record's order. */
static GPtrArray *matching_keys(json_t *record, const char *pattern)
{
    GPtrArray *keys = g_ptr_array_new();
    if (!strpbrk(pattern, "*?")) {
        if (json_object_get(record, pattern))
            g_ptr_array_add(keys, (char *)pattern);
        return keys;
    }
    g_autoptr(GPatternSpec) spec = g_pattern_spec_new(pattern);
    const char *key;
    json_t *value;
    json_object_foreach (record, key, value) {
        if (g_pattern_spec_match_string(spec, key))
            g_ptr_array_add(keys, (char *)key);
    }
    return keys;
}

static const char *unit_beside(const json_t *record, const char *key)
{
    const char *dot = strrchr(key, '.');
    g_autofree char *unit_key = g_strdup_printf("%.*sunit", dot ? (int)(dot + 1 - key) : 0, key);
    return standard_unit(json_get_text(record, unit_key));
}

static void take_metric(json_t *c, const metric_field *field, const char *name, const char *key,
                        const json_t *record)
{
    const char *unit = field->unit ? field->unit : unit_beside(record, key);
    json_t *metric = case_add_metric(c, name, unit, field->better, json_get_real(record, key));
    if (field->headline)
        json_object_set_new(metric, "headline", json_true());
    if (field->spread && isfinite(json_get_real(record, field->spread)))
        json_object_set(metric, "spread", json_object_get(record, field->spread));
    if (field->samples)
        metric_set_samples(metric, json_object_get(record, field->samples));
    case_set(metric, "note", field->note);
}

/* In the order of `fields`. */
static void take_metrics(json_t *c, const metric_field *fields, const char *prefix, json_t *record)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (const metric_field *field = fields; field->key; field++) {
        g_autoptr(GPtrArray) keys = matching_keys(record, field->key);
        for (guint i = 0; i < keys->len; i++) {
            char *key = keys->pdata[i];
            size_t skipped = prefix && g_str_has_prefix(key, prefix) ? strlen(prefix) : 0;
            if (json_is_number(json_object_get(record, key)) && g_hash_table_add(taken, key))
                take_metric(c, field, key + skipped, key, record);
        }
    }
}

void record_take_parameters(json_t *c, json_t *object)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        case_set_parameter(c, key, value);
}

/* The named fields of `record` as an object of texts. */
static json_t *take_named(const named_field *fields, json_t *record)
{
    g_autoptr(json_t) holder = case_new("");
    for (const named_field *field = fields; field && field->key; field++) {
        g_autoptr(GPtrArray) keys = matching_keys(record, field->key);
        for (guint i = 0; i < keys->len; i++) {
            const char *name = field->name ? field->name : keys->pdata[i];
            if (!case_parameter(holder, name))
                case_set_parameter(holder, name, json_object_get(record, keys->pdata[i]));
        }
    }
    return json_incref(json_object_get(holder, "parameters"));
}

static json_t *case_named_after(const char *group, const char *const *shown, json_t *parameters)
{
    g_autoptr(GString) name = g_string_new(group);
    for (; shown && *shown; shown++) {
        const char *value = json_get_text(parameters, *shown);
        if (value)
            g_string_append_printf(name, "%s%s=%s", name->len ? " " : "", *shown, value);
    }
    json_t *c = case_new(name->str);
    json_object_set(c, "parameters", parameters);
    case_set(c, "group", group);
    return c;
}

json_t *record_add_case(result_file *file, const record_fields *fields, json_t *record,
                        const char *group)
{
    g_autoptr(json_t) parameters = take_named(fields->parameters, record);
    json_t *c = result_add(file, case_named_after(group, fields->shown, parameters));
    if (fields->context)
        json_object_set_new(c, "context", take_named(fields->context, record));
    if (fields->loose) {
        json_t *loose = json_array();
        for (const char *const *name = fields->loose; *name; name++)
            json_array_append_new(loose, json_string(*name));
        json_object_set_new(c, "loose", loose);
    }
    int64_t time_ms = fields->time ? run_time_ms(json_get_text(record, fields->time)) : UNKNOWN;
    if (time_ms != UNKNOWN)
        json_object_set_new(c, "time_ms", json_integer(time_ms));
    take_metrics(c, fields->metrics, fields->metric_prefix, record);
    return c;
}

void record_add_labelled_line(json_t *record, text line)
{
    const char *colon = memchr(line.data, ':', MIN(line.size, LONGEST_KEY_BYTES));
    if (!colon)
        return;
    text written = text_trim(text_between(line.data, colon));
    g_autoptr(GString) label = g_string_new(NULL);
    for (size_t i = 0; i < written.size; i++) {
        if (!g_ascii_isspace(written.data[i]))
            g_string_append_c(label, written.data[i]);
        else if (!g_ascii_isspace(written.data[i - 1]))
            g_string_append_c(label, ' ');
    }
    text value = text_trim(text_between(colon + 1, line.data + line.size));
    double number;
    if (!json_object_get(record, label->str))
        json_object_set_new(record, label->str,
                            text_to_double(value, &number) ? json_real(number)
                                                           : json_stringn(value.data, value.size));
}

/* A spreadsheet's closing sum, which leaves empty what it cannot add. */
static bool is_total_row(const sheet *s, size_t row)
{
    if (row == 0 || row + 1 < sheet_row_count(s) ||
        g_ascii_strcasecmp(sheet_text(s, row, 0), "total") != 0)
        return false;
    for (size_t i = 1; i < sheet_column_count(s); i++) {
        if (!*sheet_text(s, row, i) && *sheet_text(s, row - 1, i))
            return true;
    }
    return false;
}

bool row_is_result(result_file *file, const sheet *s, size_t row)
{
    if (is_total_row(s, row)) {
        result_drop(file, "line %d is a total of the other rows", sheet_line(s, row));
        return false;
    }
    bool fits = sheet_row_width(s, row) == sheet_column_count(s);
    if (!fits)
        result_drop(file, "line %d has %zu fields where the header has %zu", sheet_line(s, row),
                    sheet_row_width(s, row), sheet_column_count(s));
    return fits;
}

static bool is_figure(const metric_field *figures, const char *key)
{
    for (; figures->key; figures++) {
        if (g_pattern_match_simple(figures->key, key) || g_strcmp0(figures->spread, key) == 0)
            return true;
    }
    return false;
}

json_t *record_of_row(const sheet *s, size_t row, const metric_field *figures, GError **err)
{
    g_autoptr(json_t) record = json_object();
    for (size_t i = 0; i < sheet_column_count(s); i++) {
        g_autofree char *key =
            g_strdelimit(g_ascii_strdown(sheet_column_name(s, i), -1), " -", '_');
        bool is_needed = is_figure(figures, key);
        double number;
        bool is_number = sheet_number(s, row, i, &number, is_needed ? err : NULL);
        if (is_needed && !is_number)
            return NULL;
        is_number = is_number && (is_needed || isfinite(number));
        json_object_set_new(
            record, key, is_number ? json_real_or_null(number) : json_text(sheet_text(s, row, i)));
    }
    return g_steal_pointer(&record);
}

void report_failed_requests(json_t *c, double failed)
{
    if (failed > 0) {
        g_autofree char *message =
            g_strdup_printf("%.0f request%s failed", failed, plural_s(failed == 1));
        case_report(c, CASE_DEGRADED, message);
    }
}
