/* Google Benchmark's JSON. The repetitions of a case are rows of their own, followed by aggregates.
 */
#include "../records.h"

#include "perfdeck/base/stats.h"

static const record_fields fields = {
    .context = (const named_field[]){{"library_build_type"}, {"library_version"}, {0}},
    .metrics = (const metric_field[]){{0}},
    .time = "date",
};

/* The numbers of a row that are not measured. Any other is a time, a rate or a user's counter. */
static const char *const bookkeeping[] = {
    "family_index", "per_family_instance_index",
    "repetitions",  "repetition_index",
    "threads",      "iterations",
    NULL,
};

/* Makes parameters of the numeric arguments in "BM_copy/1024/threads:4", and a group of the rest.
 */
static void take_arguments(json_t *c, const char *run_name)
{
    g_auto(GStrv) parts = g_strsplit(run_name, "/", -1);
    g_autoptr(GString) group = g_string_new(parts[0]);
    for (size_t i = 1; parts[0] && parts[i]; i++) {
        const char *colon = strchr(parts[i], ':'), *value = colon ? colon + 1 : parts[i];
        double number;
        g_autofree char *name =
            colon ? g_strndup(parts[i], colon - parts[i]) : g_strdup_printf("argument %zu", i);
        if (text_to_double(text_of(value), &number))
            case_set_parameter_text(c, name, value);
        else
            g_string_append_printf(group, "/%s", parts[i]);
    }
    case_set(c, "group", group->str);
}

static void add_metric(json_t *c, const char *key, const json_t *values, const char *time_unit)
{
    g_autoptr(GArray) numbers = numbers_of(values);
    const char *unit = NULL;
    if (strcmp(key, "real_time") == 0 || strcmp(key, "cpu_time") == 0)
        unit = time_unit ? time_unit : "ns";
    else if (strcmp(key, "bytes_per_second") == 0)
        unit = "B/s";
    else if (strcmp(key, "items_per_second") == 0)
        unit = "items/s";
    json_t *metric = case_add_metric(c, key, unit, direction_of_unit(unit),
                                     median_of((double *)numbers->data, numbers->len));
    metric_set_samples(metric, values);
    if (strcmp(key, "real_time") == 0)
        json_object_set_new(metric, "headline", json_true());
}

static void append_under(json_t *lists, const char *key, json_t *value)
{
    if (!json_object_get(lists, key))
        json_object_set_new(lists, key, json_array());
    json_array_append(json_object_get(lists, key), value);
}

static void add_case(result_file *file, json_t *context, const char *name, const json_t *rows)
{
    json_t *c = record_add_case(file, &fields, context, name);
    take_arguments(c, name);
    case_set(c, "host", json_get_text(context, "host_name"));
    g_autoptr(json_t) figures = json_object();
    const char *key;
    json_t *row, *value;
    size_t i;
    json_array_foreach (rows, i, row) {
        if (json_is_true(json_object_get(row, "error_occurred")))
            case_report(c, CASE_FAILED, json_get_text(row, "error_message"));
        if (json_is_true(json_object_get(row, "skipped")))
            case_report(c, CASE_SKIPPED, json_get_text(row, "skip_message"));
        json_object_foreach (row, key, value) {
            if (json_is_number(value) && !g_strv_contains(bookkeeping, key))
                append_under(figures, key, value);
        }
    }
    json_object_foreach (figures, key, value)
        add_metric(c, key, value, json_get_text(json_array_get(rows, 0), "time_unit"));
}

static void read_object(result_file *file, json_t *object)
{
    g_autoptr(json_t) runs = json_object();
    g_autoptr(json_t) context = record_flatten(json_object_get(object, "context"));
    const char *name;
    json_t *row, *rows;
    size_t i;
    json_array_foreach (json_object_get(object, "benchmarks"), i, row) {
        const char *aggregate = json_get_text(row, "aggregate_name");
        name = json_get_text(row, json_get_text(row, "run_name") ? "run_name" : "name");
        bool stands_in =
            name && g_strcmp0(aggregate, "median") == 0 && !json_object_get(runs, name);
        if (name && (!aggregate || stands_in))
            append_under(runs, name, row);
    }
    json_object_foreach (runs, name, rows)
        add_case(file, context, name, rows);
}

static bool read_google_benchmark(result_file *file, GError **err)
{
    return result_read_objects(file, read_object, err);
}

static confidence sniff_google_benchmark(text head, const char *file_name G_GNUC_UNUSED)
{
    return sniff_keys(head, "context benchmarks");
}

const result_format google_benchmark_format = {
    RESULT_IMPORTER("google-benchmark", "Google Benchmark result", sniff_google_benchmark),
    read_google_benchmark,
    "its list of benchmarks is empty; check --benchmark_filter",
};
