/* Keeps the catalogue in step with the watched folders, which it only ever reads. */
#pragma once

#include "perfdeck/base/json.h"
#include "perfdeck/ingest/ingest.h"

typedef struct folder_index folder_index;

/* Returns at once, and reads `roots` on a thread of its own. A root may be missing for a while. The
 * reports of any other folder are hidden until it is watched again. */
folder_index *folder_index_start(ingest *in, const char *const *roots);
void folder_index_stop(folder_index *index);

/* Its progress, and the files that it could not read. Safe on any thread. */
json_t *folder_index_state(folder_index *index, GError **err);
