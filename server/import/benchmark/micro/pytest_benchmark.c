/* pytest-benchmark's JSON. */
#include "../records.h"

static const record_fields fields = {
    .parameters = (const named_field[]){{"group"}, {0}},
    .context = (const named_field[]){{"commit"}, {"branch"}, {"node"}, {0}},
    .metrics =
        (const metric_field[]){
            {"stats.median", "s", BETTER_LOWER, true, "stats.iqr", "stats.data"},
            {"stats.mean", "s", BETTER_LOWER, false, "stats.stddev"},
            {"stats.min", "s", BETTER_LOWER},
            {"stats.max", "s", BETTER_LOWER},
            {"stats.ops", "1/s", BETTER_HIGHER},
            {0},
        },
    .metric_prefix = "stats.",
    .time = "datetime",
};

/* The tool writes UTC, and before version 5 does not say so. */
static json_t *utc_time(const char *written)
{
    if (!written)
        return NULL;
    g_autofree char *zoned = g_strconcat(written, strpbrk(written, "+Z") ? "" : "Z", NULL);
    return json_text(zoned);
}

static void read_object(result_file *file, json_t *object)
{
    const json_t *machine = json_object_get(object, "machine_info");
    const json_t *commit = json_object_get(object, "commit_info");
    const json_t *cpu = json_object_get(machine, "cpu");
    g_autoptr(json_t) shared =
        json_pack("{s:s*, s:s*, s:s*, s:o*}", "commit", json_get_text(commit, "id"), "branch",
                  json_get_text(commit, "branch"), "node", json_get_text(machine, "node"),
                  "datetime", utc_time(json_get_text(object, "datetime")));
    json_t *benchmark;
    size_t i;
    json_array_foreach (json_object_get(object, "benchmarks"), i, benchmark) {
        const char *name = json_get_text(benchmark, "fullname");
        name = name ? name : json_get_text(benchmark, "name");
        if (!name)
            continue;
        g_autoptr(json_t) record = record_flatten(benchmark);
        json_object_update(record, shared);
        g_autofree char *group = g_strndup(name, strcspn(name, "["));
        json_t *c = record_add_case(file, &fields, record, group);
        case_set(c, "name", name);
        record_take_parameters(c, json_object_get(benchmark, "params"));
        case_set(c, "hardware", json_get_text(cpu, "brand"));
        case_set(c, "hardware", json_get_text(cpu, "brand_raw"));
        if (!json_object_get(c, "hardware"))
            case_set(c, "host", json_get_text(machine, "node"));
    }
}

static bool read_pytest_benchmark(result_file *file, GError **err)
{
    return result_read_objects(file, read_object, err);
}

static confidence sniff_pytest_benchmark(text head, const char *file_name G_GNUC_UNUSED)
{
    return sniff_keys(head, "machine_info benchmarks|benchmarks fullname stats");
}

const result_format pytest_benchmark_format = {
    RESULT_IMPORTER("pytest-benchmark", "pytest-benchmark result", sniff_pytest_benchmark),
    read_pytest_benchmark,
    "its list of benchmarks is empty; check that the tests ran",
};
