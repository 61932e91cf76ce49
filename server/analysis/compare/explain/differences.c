/* Lists what two recordings disagree on besides their timing. */
#include "explain.h"

static const struct {
    const char *key, *title;
    bool is_option; /* recorded only when it is on */
} recorded_facts[] = {
    {"producer", "Profiler"},
    {"nsys_version", "Nsight Systems"},
    {"cuda_runtime_version", "CUDA runtime"},
    {"cuda_driver_version", "CUDA driver"},
    {"cupti_version", "CUPTI"},
    {"hip_runtime_version", "HIP runtime"},
    {"hip_driver_version", "HIP driver"},
    {"roctracer_version", "roctracer"},
    {"nccl_version", "NCCL"},
    {"with_stack", "Profiler option with_stack", true},
    {"record_shapes", "Profiler option record_shapes", true},
    {"profile_memory", "Profiler option profile_memory", true},
    {"with_flops", "Profiler option with_flops", true},
    {"with_modules", "Profiler option with_modules", true},
};

/* Each of these returns text to g_free(), or NULL for "not recorded". */

static char *value_text(const json_t *value)
{
    if (!value || json_is_null(value))
        return NULL;
    if (json_is_string(value))
        return g_strdup(json_string_value(value));
    GString *out = g_string_new(NULL);
    json_append(out, value, JSON_ENCODE_ANY);
    return g_string_free(out, false);
}

/* CUDA writes 12.8 as 12080. */
static char *cuda_version_text(int64_t number)
{
    const int major_unit = 1000;
    const int minor_unit = 10;
    return g_strdup_printf("%d.%d", (int)(number / major_unit),
                           (int)(number % major_unit / minor_unit));
}

static char *recorded_fact(const trace *t, size_t index)
{
    uint32_t worker = t->devices.count > 0 ? t->devices.at[0].process : 0; /* not a front end */
    const json_t *process = json_array_get(json_object_get(t->facts, "processes"), worker);
    const char *key = recorded_facts[index].key;
    const json_t *value = json_object_get(process, key);

    if (recorded_facts[index].is_option)
        return g_strdup(json_is_true(value) || json_number_value(value) != 0 ? "on" : "off");
    if (g_str_has_prefix(key, "cuda_") && json_is_integer(value))
        return cuda_version_text(json_integer_value(value));
    return value_text(value);
}

static char *gpu_names(const trace *t)
{
    g_autoptr(interner) seen = interner_new();
    GString *names = g_string_new(NULL);
    for (uint32_t i = 0; i < t->devices.count; i++) {
        string_id name = t->devices.at[i].name;
        uint32_t known = interner_count(seen);
        if (name && interner_add(seen, BYTES_OF(name)) == known)
            g_string_append_printf(names, "%s%s", known ? ", " : "", trace_string(t, name));
    }
    return g_string_free(names, names->len == 0);
}

static char *rank_count(const trace *t)
{
    g_autoptr(interner) ranks = interner_new();
    int64_t world_size = 0;
    for (uint32_t i = 0; i < t->devices.count; i++) {
        const trace_process *process = &t->processes.at[t->devices.at[i].process];
        interner_add(ranks, BYTES_OF(process->rank));
        world_size = MAX(world_size, process->world_size);
    }
    if (world_size > interner_count(ranks))
        return g_strdup_printf("%u of %" G_GINT64_FORMAT, interner_count(ranks), world_size);
    return g_strdup_printf("%u", interner_count(ranks));
}

static char *framework(const trace *t)
{
    const char *key = json_get_text(t->facts, "framework");
    return g_strdup(key ? framework_label(key) : NULL);
}

static char *model(const trace *t)
{
    return value_text(json_object_get(t->facts, "model"));
}

static char *step_marks(const trace *t)
{
    static const char *const sources[] = {"none", "ProfilerStep", "annotations", "graph launches"};
    return g_strdup(sources[t->steps.count > 0 ? t->steps.at[0].source : STEPS_NONE]);
}

static const struct {
    const char *title;
    char *(*describe)(const trace *t);
} derived_facts[] = {{"GPU", gpu_names},
                     {"Ranks", rank_count},
                     {"Framework", framework},
                     {"Model", model},
                     {"Step marks", step_marks}};

void list_trace_differences(const trace *const traces[SIDE_COUNT], comparison_part *out)
{
    for (size_t i = 0; i < G_N_ELEMENTS(derived_facts); i++) {
        g_autofree char *base = derived_facts[i].describe(traces[SIDE_BASE]);
        g_autofree char *changed = derived_facts[i].describe(traces[SIDE_NEW]);
        comparison_add_difference(out, derived_facts[i].title, base, changed);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(recorded_facts); i++) {
        g_autofree char *base = recorded_fact(traces[SIDE_BASE], i);
        g_autofree char *changed = recorded_fact(traces[SIDE_NEW], i);
        comparison_add_difference(out, recorded_facts[i].title, base, changed);
    }
}
