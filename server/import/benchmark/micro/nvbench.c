/* nvbench's JSON: a case is a state of a benchmark on one device. */
#include "../records.h"

static const record_fields fields = {
    .metrics =
        (const metric_field[]){
            {"nv/cold/time/gpu/mean", "s", BETTER_LOWER, true, "deviation"},
            {"nv/cold/time/cpu/mean", "s", BETTER_LOWER},
            {"nv/cpu_only/time/cpu/mean", "s", BETTER_LOWER},
            {"nv/batch/time/gpu/mean", "s", BETTER_LOWER},
            {"nv/cold/bw/item_rate", "items/s", BETTER_HIGHER},
            {"nv/cold/bw/global/bytes_per_second", "B/s", BETTER_HIGHER},
            {"nv/cold/bw/global/utilization", "fraction", BETTER_HIGHER},
            {0},
        },
};

/* [{"name": "a", "value": 1}] as {"a": 1}. */
static json_t *values_by_name(const json_t *entries)
{
    json_t *values = json_object(), *entry;
    size_t i;
    json_array_foreach (entries, i, entry) {
        if (json_get_text(entry, "name"))
            json_object_set(values, json_get_text(entry, "name"), json_object_get(entry, "value"));
    }
    return values;
}

/* The summaries by tag. Their figures are stored as strings. */
static json_t *record_of_state(const json_t *state)
{
    json_t *record = json_object(), *summary;
    size_t i;
    json_array_foreach (json_object_get(state, "summaries"), i, summary) {
        g_autoptr(json_t) data = values_by_name(json_object_get(summary, "data"));
        const char *tag = json_get_text(summary, "tag"), *written = json_get_text(data, "value");
        double number = json_get_real(data, "value");
        if (tag && (!written || text_to_double(text_of(written), &number)))
            json_object_set_new(record, tag, json_real_or_null(number));
    }
    json_object_set_new(
        record, "deviation",
        json_real_or_null(json_get_real(record, "nv/cold/time/gpu/mean") *
                          json_get_real(record, "nv/cold/time/gpu/stdev/relative")));
    return record;
}

static void add_state(result_file *file, const char *benchmark, const json_t *state,
                      const json_t *device_names)
{
    g_autofree char *device = g_strdup_printf("%.0f", json_get_real(state, "device"));
    const char *hardware = json_get_text(device_names, device);
    g_autofree char *group =
        hardware ? g_strdup_printf("%s Device=%s", benchmark, device) : g_strdup(benchmark);
    g_autoptr(json_t) record = record_of_state(state);
    json_t *c = record_add_case(file, &fields, record, group);
    g_autoptr(json_t) axes = values_by_name(json_object_get(state, "axis_values"));
    record_take_parameters(c, axes);
    g_autofree char *name = g_strjoin(" ", benchmark, json_get_text(state, "name"), NULL);
    case_set(c, "name", name);
    case_set(c, "hardware", hardware);
    if (json_is_true(json_object_get(state, "is_skipped")))
        case_report(c, CASE_SKIPPED, json_get_text(state, "skip_reason"));
}

static void read_object(result_file *file, json_t *object)
{
    g_autoptr(json_t) device_names = json_object();
    json_t *device, *benchmark, *state;
    size_t i, j;
    json_array_foreach (json_object_get(object, "devices"), i, device) {
        g_autofree char *id = g_strdup_printf("%.0f", json_get_real(device, "id"));
        json_object_set(device_names, id, json_object_get(device, "name"));
    }
    json_array_foreach (json_object_get(object, "benchmarks"), i, benchmark) {
        const char *name = json_get_text(benchmark, "name");
        json_array_foreach (json_object_get(benchmark, "states"), j, state)
            add_state(file, name ? name : "unnamed", state, device_names);
    }
}

static bool read_nvbench(result_file *file, GError **err)
{
    return result_read_objects(file, read_object, err);
}

static confidence sniff_nvbench(text head, const char *file_name G_GNUC_UNUSED)
{
    return sniff_keys(head, "devices benchmarks states|devices nvbench|benchmarks axes states");
}

const result_format nvbench_format = {
    RESULT_IMPORTER("nvbench", "nvbench result", sniff_nvbench),
    read_nvbench,
    "no benchmark has a state; save a run with --json",
};
