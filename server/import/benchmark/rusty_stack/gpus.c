/* The GPU inventory. Integrated GPUs are kept and flagged. */
#include "components.h"

static const char *const reported[] = {
    "gcn_arch",      "vram_gb",     "compute_units",       "tensor_cores",
    "temperature_c", "power_watts", "utilization_percent", "memory_percent",
    "sclk_mhz",      "mclk_mhz",
};

/* Names mislead in both directions, so they decide only where the architecture is not known. */
static bool is_integrated(const char *model, const char *architecture)
{
    static GRegex *by_architecture, *by_name;
    if (architecture && g_str_has_prefix(architecture, "gfx"))
        return g_regex_match(regex_once(&by_architecture, "^gfx(902|90c|103[356]|1103|115.)(:|$)"),
                             architecture, 0, NULL);
    regex_once(&by_name, "ryzen|integrated|igpu|apu|raphael|phoenix|rembrandt|cezanne|barcelo"
                         "|yellow carp|(green|pink) sardine|hawk point"
                         "|^(?!.*(rx|pro|instinct)).*radeon graphics");
    return g_regex_match(by_name, model, 0, NULL);
}

static json_t *gpu_entry(const json_t *gpu, size_t position)
{
    const char *model = json_get_text(gpu, "gpu_model");
    if (!model)
        return NULL;
    const json_t *index =
        json_object_get(gpu, json_object_get(gpu, "index") ? "index" : "local_index");
    json_t *entry = json_pack(
        "{s:I, s:s, s:b}", "index",
        json_is_integer(index) ? json_integer_value(index) : (json_int_t)position, "model", model,
        "integrated", is_integrated(model, json_get_text(gpu, "gcn_arch")));
    for (size_t i = 0; i < G_N_ELEMENTS(reported); i++) {
        json_t *value = json_object_get(gpu, reported[i]);
        if (!json_is_object(value) && !json_is_array(value))
            json_object_set(entry, reported[i], value);
    }
    return entry;
}

void take_gpus(result_file *file, json_t *c, json_t *figures)
{
    const json_t *listed = json_object_get(figures, "gpus");
    json_t *gpus = json_array();
    for (size_t i = 0; i < json_array_size(listed); i++)
        json_array_append_new(gpus, gpu_entry(json_array_get(listed, i), i));
    if (!listed)
        json_array_append_new(gpus, gpu_entry(figures, 0));
    if (json_array_size(gpus) == 0)
        case_report(c, CASE_DEGRADED, "no GPU was found");
    json_object_set_new(file->entry, "gpus", gpus);
}
