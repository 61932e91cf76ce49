/* Everything read from one set of files: their names, the warnings, and at most one model of each
 * type. Importers fill it. From then on it is immutable, so any number of threads may read it. */
#pragma once

#include "perfdeck/base/json.h"
#include "perfdeck/base/settings.h"

/* How one kind of model is stored beside a report. */
typedef struct model_type {
    const char *name; /* of its file */
    bool (*save)(const void *model, const char *path, GError **err);
    void *(*load)(const char *path, GError **err);
    void (*free)(void *model);
} model_type;

/* The type of a small model that is a json_t. */
#define JSON_MODEL_TYPE(name)                                                                      \
    {                                                                                              \
        name, json_model_save, json_model_load, json_model_free                                    \
    }
bool json_model_save(const void *model, const char *path, GError **err);
void *json_model_load(const char *path, GError **err);
void json_model_free(void *model);

typedef struct report report;

/* `s` must outlive the report. */
report *report_new(const settings *s);
report *report_ref(report *r);
void report_unref(report *r); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(report, report_unref)

/* Writes the report into `folder`, which exists and is empty. */
bool report_save(const report *r, const char *folder, GError **err);

/* Opens what report_save() wrote. Each model is loaded when it is first asked for. */
report *report_open(const char *folder, const settings *s, GError **err);

const settings *report_settings(const report *r);

/* The model of that type, or NULL. Borrowed until the last report_unref(). */
const void *report_model(const report *r, const model_type *type);

/* Takes `model`, and frees any earlier one of that type. */
void report_set_model(report *r, const model_type *type, void *model);

/* Whether report_set_model() has been given one. */
bool report_has_any_model(const report *r);

/* For input that was dropped or guessed at; a healthy file has no warning. */
void report_warn(report *r, const char *code, const char *format, ...) G_GNUC_PRINTF(3, 4);
void report_add_file(report *r, const char *name, const char *format, int64_t size_bytes);

/* Borrowed arrays: [{code, message}] and [{name, format, size_bytes}]. */
const json_t *report_warnings(const report *r);
const json_t *report_files(const report *r);
