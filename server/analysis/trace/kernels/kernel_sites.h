/* Which source lines and operators launched each kernel of some scopes. */
#pragma once

#include "perfdeck/analysis/trace_scope.h"

#define SHOWN_SITES 2

typedef struct kernel_site {
    const char *site; /* "path:line function", or NULL when unresolved */
    const char *op;   /* the operator with the most time there, or NULL */
    double share;     /* of the kernel's time */
} kernel_site;

/* The text is borrowed from the report. */
typedef struct kernel_sites {
    /* The line that launches at least half of the kernel's time. Where none does, it is the
     * innermost caller that does, or else has no site. */
    kernel_site main;
    kernel_site shown[SHOWN_SITES]; /* the lines with the most time */
    uint32_t count;                 /* of all lines */
    site_match match;
} kernel_sites;

/* For one thread at a time. */
typedef struct site_index site_index;

/* `scope` may be NULL. More can be added until the first question; of each, only the activities
 * that `wanted` accepts, unless it is NULL. */
typedef bool activity_filter(const trace *t, uint32_t activity, const void *context);
site_index *site_index_new(const trace_scope *scope);
void site_index_add(site_index *index, const trace_scope *scope, activity_filter *wanted,
                    const void *context);
void site_index_free(site_index *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(site_index, site_index_free)

/* By a kernel's name, or by its row in a recording. */
kernel_sites site_index_named(site_index *index, const char *name);
kernel_sites site_index_find(site_index *index, const trace *t, uint32_t kernel);

/* A new reference: [{op, site, launches, total_ns, stack}], the most time first. */
json_t *site_index_callers(site_index *index, const char *name, uint32_t most);
