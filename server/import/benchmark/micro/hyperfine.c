/* hyperfine's JSON. Version 2 is brought into the shape of version 1, so histories carry on. */
#include "../records.h"

static const record_fields fields = {
    .metrics =
        (const metric_field[]){
            {"median", NULL, BETTER_LOWER, true, .samples = "times"},
            {"mean", NULL, BETTER_LOWER, false, "stddev"},
            {"min", NULL, BETTER_LOWER},
            {"max", NULL, BETTER_LOWER},
            {"user", NULL, BETTER_LOWER},
            {"system", NULL, BETTER_LOWER},
            {"summary.*.median", NULL, BETTER_LOWER},
            {"summary.*.mean", NULL, BETTER_LOWER},
            {0},
        },
    .metric_prefix = "summary.",
    .time = "start_time",
};

static void lift_primary_metric(json_t *result, const char *primary)
{
    json_t *summary = json_object_get(result, "summary"), *measurement;
    g_autoptr(json_t) figures = json_incref(json_object_get(summary, primary));
    g_autoptr(json_t) measurements = json_incref(json_object_get(result, "measurements"));
    json_t *times = json_array(), *exit_codes = json_array();
    size_t i;
    json_array_foreach (measurements, i, measurement) {
        json_array_append(times, json_object_get(json_object_get(measurement, primary), "value"));
        json_array_append(exit_codes, json_object_get(measurement, "exit_code"));
    }
    json_object_del(summary, primary);
    json_object_del(result, "measurements");
    json_object_update(result, figures);
    json_object_set_new(result, "times", times);
    json_object_set_new(result, "exit_codes", exit_codes);
}

static void check_exit_codes(json_t *c, const json_t *codes)
{
    for (size_t i = 0; i < json_array_size(codes); i++) {
        const json_t *code = json_array_get(codes, i);
        if (!json_is_null(code) && json_number_value(code) == 0)
            continue;
        g_autofree char *message =
            json_is_number(code)
                ? g_strdup_printf("the command exited with status %.0f", json_number_value(code))
                : g_strdup("the command was ended by a signal");
        case_report(c, CASE_FAILED, message);
    }
}

/* The command with "{name}" for each parameter's value, which is what the cases of a scan share. */
static char *command_template(const char *line, json_t *parameters)
{
    GString *template = g_string_new(line);
    const char *name;
    json_t *value;
    json_object_foreach (parameters, name, value) {
        const char *found =
            json_string_length(value) ? g_strrstr(template->str, json_string_value(value)) : NULL;
        if (found) {
            gssize position = found - template->str;
            g_autofree char *placeholder = g_strconcat("{", name, "}", NULL);
            g_string_erase(template, position, json_string_length(value));
            g_string_insert(template, position, placeholder);
        }
    }
    return g_string_free(template, FALSE);
}

static void read_object(result_file *file, json_t *object)
{
    const char *primary = json_get_text(object, "primary_metric");
    json_t *result;
    size_t i;
    json_array_foreach (json_object_get(object, "results"), i, result) {
        if (json_object_get(result, "summary"))
            lift_primary_metric(result, primary ? primary : "time_wall_clock");
        const char *line = json_get_text(result, "command");
        if (!line)
            continue;
        g_autoptr(json_t) record = record_flatten(result);
        if (!json_object_get(record, "unit"))
            json_object_set_new(record, "unit", json_string("s"));
        json_object_set(record, "start_time",
                        json_object_get(json_object_get(object, "metadata"), "start_time"));
        json_t *c = record_add_case(file, &fields, record, line);
        record_take_parameters(c, json_object_get(result, "parameters"));
        g_autofree char *group =
            command_template(json_get_text(c, "name"), json_object_get(c, "parameters"));
        case_set(c, "group", group);
        check_exit_codes(c, json_object_get(result, "exit_codes"));
    }
}

static bool read_hyperfine(result_file *file, GError **err)
{
    return result_read_objects(file, read_object, err);
}

static confidence sniff_hyperfine(text head, const char *file_name G_GNUC_UNUSED)
{
    return sniff_keys(head, "results command mean|results command summary|hyperfine_version");
}

const result_format hyperfine_format = {
    RESULT_IMPORTER("hyperfine", "hyperfine result", sniff_hyperfine),
    read_hyperfine,
    "its list of results is empty; save a finished run with --export-json",
};
