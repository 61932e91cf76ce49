/* Each scope costs every table once more, so a run with many ranks gets only the first few. */
#include "page_scopes.h"

#include <inttypes.h>

#define MOST_SCOPES 24

static void add_number(params *p, const json_t *device, const char *key)
{
    g_autofree char *number = g_strdup_printf("%" PRId64, json_get_int(device, key));
    params_add(p, key, number);
}

/* A NULL `device` or `stage` stands for all of them. */
static void add_scope(GPtrArray *scopes, const json_t *device, const char *stage)
{
    if (scopes->len == MOST_SCOPES)
        return;
    params *scope = params_new();
    if (device) {
        add_number(scope, device, "rank");
        add_number(scope, device, "device");
    }
    params_set(scope, "stage", stage);
    g_ptr_array_add(scopes, scope);
}

static void add_stages(GPtrArray *scopes, const json_t *device, const json_t *stages)
{
    size_t count = json_array_size(stages);
    for (size_t i = 0; count > 1 && i < count; i++)
        add_scope(scopes, device, json_string_value(json_array_get(stages, i)));
}

static bool is_same_device(const json_t *a, const json_t *b)
{
    return json_get_int(a, "rank") == json_get_int(b, "rank") &&
           json_get_int(a, "device") == json_get_int(b, "device");
}

GPtrArray *page_scopes(const json_t *document)
{
    const json_t *details = json_object_get(document, "details");
    const json_t *trace = json_object_get(details, "trace");
    const json_t *stages =
        json_object_get(trace ? trace : json_object_get(details, "totals"), "stages");
    const json_t *devices = json_object_get(trace, "devices");
    const json_t *first = json_object_get(trace, "default");
    size_t device_count = json_array_size(devices) > 1 ? json_array_size(devices) : 0;
    GPtrArray *scopes = g_ptr_array_new_with_free_func((GDestroyNotify)params_free);
    if (device_count > 0) {
        add_scope(scopes, first, NULL);
        add_stages(scopes, first, stages);
    }
    add_scope(scopes, NULL, NULL);
    add_stages(scopes, NULL, stages);
    for (size_t i = 0; i < device_count; i++) {
        if (!is_same_device(json_array_get(devices, i), first))
            add_scope(scopes, json_array_get(devices, i), NULL);
    }
    for (size_t i = 0; i < device_count; i++) {
        if (!is_same_device(json_array_get(devices, i), first))
            add_stages(scopes, json_array_get(devices, i), stages);
    }
    return scopes;
}
