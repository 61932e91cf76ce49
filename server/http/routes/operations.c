/* The routes about the server itself. */
#include "../http_private.h"

#include "perfdeck/ingest/folder_index.h"

static response *health_get(G_GNUC_UNUSED request *req, G_GNUC_UNUSED GError **err)
{
    return respond_json(json_pack("{s:s}", "status", "ok"));
}

static response *index_get(request *req, GError **err)
{
    return respond_document(folder_index_state(req->server->options.index, err));
}

const route operation_routes[] = {
    {"GET", "/healthz", ACCESS_OPEN, .handler = health_get,
     .summary = "Whether the server is alive"},
    {"GET", "/metrics", ACCESS_READ, .handler = metrics_get, .summary = "Metrics for Prometheus"},
    {"GET", "/api/index", ACCESS_READ, .handler = index_get,
     .summary = "How far the watched folders are read, and the files that could not be"},
    {"GET", "/api/openapi.json", ACCESS_READ, .handler = openapi_get,
     .summary = "This description of the API"},
    {0},
};
