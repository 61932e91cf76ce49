#include "../worker/tasks.h"
#include "perfdeck/ingest/folder_index.h"

folder_index *folder_index_start(G_GNUC_UNUSED ingest *in, G_GNUC_UNUSED const char *const *roots)
{
    return NULL;
}

void folder_index_stop(G_GNUC_UNUSED folder_index *index)
{
}

json_t *folder_index_state(G_GNUC_UNUSED folder_index *index, G_GNUC_UNUSED GError **err)
{
    return json_pack("{s:s, s:[], s:[]}", "state", "idle", "roots", "problems");
}

json_t *classify_task(G_GNUC_UNUSED const json_t *job, G_GNUC_UNUSED const settings *s,
                      G_GNUC_UNUSED GError **err)
{
    return json_array();
}
