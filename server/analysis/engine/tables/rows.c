/* What all engine tables have in common. */
#include "../analyses.h"

table *fill_by_backend(table *t, void (*add_rows)(table *t, const study *s), const report *r,
                       const params *p, GError **err)
{
    const engine_backend *backends;
    size_t count;
    if (!choose_backends(r, p, &backends, &count, err)) {
        table_free(t);
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        const study *s = study_of(&backends[i]);
        add_rows(t, s);
    }
    return t;
}

static bool any_backend(const report *r, bool (*test)(const engine_backend *backend))
{
    const engine_set *set = report_model(r, &engine_model);
    for (size_t i = 0; set && i < set->count; i++)
        if (test(&set->backends[i]))
            return true;
    return false;
}

static bool is_detailed(const engine_backend *backend)
{
    return backend->detailed;
}

static bool has_runs(const engine_backend *backend)
{
    return backend->runs != NULL;
}

bool has_engine_detail(const report *r)
{
    return any_backend(r, is_detailed);
}

bool has_engine_runs(const report *r)
{
    return any_backend(r, has_runs);
}

const char *backend_status(const engine_backend *backend)
{
    if (backend->failed)
        return "failed";
    if (!backend->profiled)
        return backend->layer_count > 0 ? "layers only" : "times only";
    return backend->detailed ? "validated" : "names only";
}

double batch_size_of(const engine_backend *backend)
{
    g_autoptr(GHashTable) external_inputs = external_input_set(backend);
    for (uint32_t i = 0; i < backend->layer_count; i++) {
        const json_t *input = json_array_get(backend->layers[i].inputs, 0);
        if (input && g_hash_table_contains(external_inputs, json_get_text(input, "Name")))
            return tensor_dimension(input, 0);
    }
    return NAN;
}
