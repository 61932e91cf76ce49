/* Tables across the reports that the list filters in `p` select. */
#pragma once

#include "perfdeck/query/library.h"

extern const parameter kernel_ranking_parameters[];
extern const parameter kernel_history_parameters[];

/* These two read only the catalogue, so they cover reports whose files have expired. */
table *rank_kernels(library *lib, const params *p, GError **err);
table *kernel_history(library *lib, const params *p, GError **err);

table *rank_functions(library *lib, const params *p, GError **err);

/* `q` selects reports here, so it must not filter rows as well. A copy to params_free(). */
params *without_report_search(const params *p);

/* The triage texts of the selected reports as one Markdown document. */
GString *bundle_reports(library *lib, const params *p, GError **err);
