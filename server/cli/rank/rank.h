/* The parts of `perfdeck rank`, which keeps a list of sources in a folder's sources.json. */
#pragma once

#include "perfdeck/base/table.h"
#include "perfdeck/cli/command.h"

/* Paths are as the user gave them. The last three may be NULL. */
typedef struct rank_source {
    const char *label, *profile, *native, *binary, *kernel;
} rank_source;

/* Checks that the files can be ranked, then puts the source last in place of any with its label. */
bool rank_add_source(const char *folder, const rank_source *source, const invocation *call,
                     GError **err);

/* The `functions` table of the folder's sources, empty when it has none. Prints warnings. */
table *rank_sources(const char *folder, const invocation *call, GError **err);

/* Runs the command after "--" for each kernel, and adds the profiles that it writes. */
exit_status rank_bench(const char *folder, char *const *kernels, const invocation *call,
                       GError **err);

/* The fixed-width layout for a terminal, with a legend. */
void render_ranking(const table *t, GString *out);
