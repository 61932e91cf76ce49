/* Which source lines and operators launched each kernel of a scope. With a mapping trace, the lines
 * come from there. */
#pragma once

#include "perfdeck/analysis/trace_scope.h"

#define SHOWN_SITES 2

typedef struct kernel_site {
    const char *site; /* "path:line function", or NULL when unresolved */
    const char *op;   /* the commonest CPU operator there, or NULL */
    double share;     /* of the kernel's time */
} kernel_site;

typedef enum site_match {
    SITES_OWN,     /* from the trace itself */
    SITES_MAPPED,  /* from the same name in the mapping trace */
    SITES_SIMILAR, /* from a similar name in the mapping trace: a guess */
} site_match;

typedef struct kernel_sites {
    kernel_site shown[SHOWN_SITES]; /* the best first; the text is borrowed from the report */
    uint32_t count;                 /* how many qualify; only the first SHOWN_SITES are kept */
    site_match match;
} kernel_sites;

/* For one thread at a time. */
typedef struct site_index site_index;

site_index *site_index_new(const report *r, const trace_scope *scope);
void site_index_free(site_index *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(site_index, site_index_free)

/* `kernel` indexes trace.kernels. A kernel outside the scope has no sites. */
kernel_sites site_index_find(site_index *index, uint32_t kernel);
