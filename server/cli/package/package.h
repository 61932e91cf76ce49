/* The steps of `perfdeck package`. */
#pragma once

#include "perfdeck/cli/command.h"
#include "perfdeck/model/report.h"

#define DATA_FILE "analyze-data.json"
#define EXTRAS_FILE "analyze-extras.json"
#define NOTES_FILE "analyze.md"
#define VIEWER_FILE "index.html"

/* The arguments, once checked. Paths are absolute, and NULL where nothing was asked for. */
typedef struct package_plan {
    const invocation *call;
    char *data_file;  /* an existing document, which the viewer goes beside */
    char *report_dir; /* NULL for an automatic name */
    char *parent;
    char *timestamp;
    char *notes_file;
    char *template_dir;
    GPtrArray *template_files; /* relative to template_dir */
} package_plan;

/* plan.c: writes nothing. */
package_plan *package_plan_new(const invocation *call, GError **err);
void package_plan_free(package_plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(package_plan, package_plan_free)

bool is_absent_or_empty(const char *folder);

/* inputs.c: the report that the plan's inputs, document and notes make. */
report *package_import(const package_plan *plan, bool *is_engine_folder, GError **err);

/* draft.c: a hidden folder in which files gather, so that `target` gets all of them or none. */
typedef struct draft draft;

draft *draft_new(const char *target, GError **err);
void draft_free(draft *d); /* removes whatever was not published */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(draft, draft_free)

/* Where to write `name`, which may hold slashes. Borrowed. */
const char *draft_path(draft *d, const char *name);
bool draft_write(draft *d, const char *name, const GString *contents, GError **err);
bool draft_copy(draft *d, const char *name, const char *from, GError **err);
bool draft_publish(draft *d, GError **err);
