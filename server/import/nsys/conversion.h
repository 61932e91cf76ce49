/* Runs `nsys export`. */
#pragma once

#include "perfdeck/base/settings.h"

/* The path of the nsys to use, to g_free(); NULL when there is none. */
char *find_nsys(const settings *s);

/* Converts the report at `report_path`, which lies in the scratch folder `folder`. Returns the path
 * of the export in that folder, to g_free(). A failure carries what nsys printed. */
char *convert_report(const char *nsys, const char *report_path, const char *folder,
                     const settings *s, GError **err);
