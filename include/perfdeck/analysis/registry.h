/* Every analysis, by name. The command line, the HTTP API, the page and exported files all go
 * through here. Analyses are pure functions of a report and parameters, safe on any thread. */
#pragma once

#include "perfdeck/base/table.h"
#include "perfdeck/model/report.h"

/* Raise it when a model's layout or an analysis changes: stored reports are analysed again. */
#define ANALYSIS_VERSION 1

typedef enum analysis_kind {
    ANALYSIS_TABLE,  /* rows: /tables/NAME, --table NAME */
    ANALYSIS_VIEW,   /* JSON of another shape, for a screen: /views/NAME, --view NAME */
    ANALYSIS_EXPORT, /* a file: /export/NAME, --export NAME */
} analysis_kind;

/* One of `table`, `view` and `export` is set. Several analyses may share a name, one for each
 * model: the first that is available runs. */
typedef struct analysis {
    const char *name;
    const char *summary;                /* one line: what a row, the view or the file is */
    const parameter *parameters;        /* its own; may be NULL */
    bool scoped;                        /* also takes the trace scope */
    bool (*available)(const report *r); /* quick: whether the report has data for it */
    table *(*table)(const report *r, const params *p, GError **err);
    json_t *(*view)(const report *r, const params *p, GError **err);
    bool (*export)(const report *r, const params *p, FILE *out, GError **err);
    const char *content_type; /* of an export */
} analysis;

struct overview;

/* The analyses of one subject, and what that subject adds to a report's overview. */
typedef struct analysis_family {
    const analysis *const *analyses;                         /* ends with NULL */
    void (*describe)(const report *r, struct overview *out); /* for every report; may be NULL */
} analysis_family;

/* Every analysis in table order, then NULL. */
const analysis *analysis_at(size_t index);
analysis_kind analysis_kind_of(const analysis *a);

/* The names that a report has data for, to g_strfreev(). */
GStrv analysis_names(const report *r, analysis_kind kind);

/* ERROR_NOT_FOUND, listing what the report does have, when it has no such analysis. */
const analysis *analysis_find(const report *r, analysis_kind kind, const char *name, GError **err);

/* Builds a table and applies table_arrange(). It may borrow text, so free it before `r`. */
table *analysis_table(const report *r, const char *name, const params *p, GError **err);
json_t *analysis_view(const report *r, const char *name, const params *p, GError **err);
