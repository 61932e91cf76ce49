#include "perfdeck/model/report.h"

#include "perfdeck/base/units.h"

#define INDEX_FILE "report.json"

typedef struct model_slot {
    const model_type *type;
    void *model; /* NULL records that the folder has none */
} model_slot;

struct report {
    const settings *settings;
    json_t *index; /* {files, warnings} */
    char *folder;  /* where unloaded models are, or NULL */
    GMutex loading;
    GArray *slots;
};

bool json_model_save(const void *model, const char *path, GError **err)
{
    return json_save(model, path, err);
}

void *json_model_load(const char *path, GError **err)
{
    return json_load_own(path, err);
}

void json_model_free(void *model)
{
    json_decref(model);
}

static void clear_slot(void *data)
{
    model_slot *slot = data;
    g_clear_pointer(&slot->model, slot->type->free);
}

static report *report_with_index(json_t *index, const settings *s)
{
    report *r = g_atomic_rc_box_new0(report);
    r->settings = s;
    r->index = index;
    r->slots = g_array_new(FALSE, FALSE, sizeof(model_slot));
    g_array_set_clear_func(r->slots, clear_slot);
    g_mutex_init(&r->loading);
    return r;
}

report *report_new(const settings *s)
{
    return report_with_index(json_pack("{s[] s[]}", "files", "warnings"), s);
}

report *report_ref(report *r)
{
    return g_atomic_rc_box_acquire(r);
}

static void clear_report(void *data)
{
    report *r = data;
    g_array_unref(r->slots);
    g_mutex_clear(&r->loading);
    g_free(r->folder);
    json_decref(r->index);
}

void report_unref(report *r)
{
    if (r)
        g_atomic_rc_box_release_full(r, clear_report);
}

static char *model_path(const char *folder, const model_type *type)
{
    return g_strdup_printf("%s/%s.model", folder, type->name);
}

bool report_save(const report *r, const char *folder, GError **err)
{
    for (guint i = 0; i < r->slots->len; i++) {
        const model_slot *slot = &g_array_index(r->slots, model_slot, i);
        g_autofree char *path = model_path(folder, slot->type);
        if (slot->model && !slot->type->save(slot->model, path, err))
            return false;
    }
    g_autofree char *path = g_build_filename(folder, INDEX_FILE, NULL);
    return json_save(r->index, path, err);
}

report *report_open(const char *folder, const settings *s, GError **err)
{
    g_autofree char *path = g_build_filename(folder, INDEX_FILE, NULL);
    json_t *index = json_load_own(path, err);
    if (!index)
        return NULL;
    report *r = report_with_index(index, s);
    r->folder = g_strdup(folder);
    return r;
}

const settings *report_settings(const report *r)
{
    return r->settings;
}

static model_slot *find_slot(const report *r, const model_type *type)
{
    for (guint i = 0; i < r->slots->len; i++) {
        model_slot *slot = &g_array_index(r->slots, model_slot, i);
        if (slot->type == type)
            return slot;
    }
    return NULL;
}

static void *load_model(const report *r, const model_type *type)
{
    g_autofree char *path = model_path(r->folder, type);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return NULL;
    g_autoptr(GError) problem = NULL;
    void *model = type->load(path, &problem);
    if (!model)
        g_printerr("warning: %s\n", problem->message);
    return model;
}

const void *report_model(const report *r, const model_type *type)
{
    report *cache = (report *)r;
    g_mutex_lock(&cache->loading);
    if (r->folder && !find_slot(r, type))
        report_set_model(cache, type, load_model(r, type));
    const model_slot *slot = find_slot(r, type);
    const void *model = slot ? slot->model : NULL;
    g_mutex_unlock(&cache->loading);
    return model;
}

void report_set_model(report *r, const model_type *type, void *model)
{
    model_slot filled = {type, model}, *earlier = find_slot(r, type);
    if (earlier) {
        clear_slot(earlier);
        *earlier = filled;
    } else {
        g_array_append_val(r->slots, filled);
    }
}

bool report_has_any_model(const report *r)
{
    for (guint i = 0; i < r->slots->len; i++) {
        if (g_array_index(r->slots, model_slot, i).model)
            return true;
    }
    return false;
}

void report_warn(report *r, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_array_append_new(json_object_get(r->index, "warnings"),
                          json_pack("{ss so}", "code", code, "message", json_text(message)));
}

void report_add_file(report *r, const char *name, const char *format, int64_t size_bytes)
{
    json_array_append_new(json_object_get(r->index, "files"),
                          json_pack("{so so so}", "name", json_text(name), "format",
                                    json_text(format), "size_bytes", json_int_or_null(size_bytes)));
}

const json_t *report_warnings(const report *r)
{
    return json_object_get(r->index, "warnings");
}

const json_t *report_files(const report *r)
{
    return json_object_get(r->index, "files");
}
