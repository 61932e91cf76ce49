/* The filters of the report list, for every query that selects reports. */
#pragma once

#include "perfdeck/base/params.h"

/* q, project, kind, label, status and id. */
extern const parameter report_filter_parameters[];

/* An SQL condition on the table `reports` (under that name) with no `?` in it, to g_free(). It
 * always leaves out reports whose files have gone from a watched folder. */
char *report_filter_sql(const params *p);
