/* The files that a report can be exported as: those of the analyses, and the page in one file. */
#pragma once

#include "perfdeck/analysis/registry.h"

/* "report.html", or else what analysis_find() gives. Run it with export_write(). */
const analysis *export_find(const report *r, const char *name, GError **err);

/* Writes an export. `document` is the stored report document, whose name, labels and notes the page
 * shows; with NULL it is made from `r`, and named by the parameter `name` or after the first file.
 */
bool export_write(const analysis *a, const report *r, const json_t *document, const params *p,
                  FILE *out, GError **err);
