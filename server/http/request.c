/* A request's life and what handlers read of it. */
#include "http_private.h"

request *request_new(http_server *server, const char *method, const char *path)
{
    request *req = g_atomic_rc_box_new0(request);
    *req = (request){server, g_strdup(method), g_strdup(path), .path_values = params_new(),
                     .query = params_new()};
    return req;
}

static void request_clear(void *pointer)
{
    request *req = pointer;
    g_free(req->method);
    g_free(req->path);
    params_free(req->path_values);
    params_free(req->query);
    g_free(req->base_url);
    g_free(req->who.name);
    g_free(req->session);
    json_decref(req->json);
    g_clear_pointer(&req->upload, upload_free);
}

void request_unref(request *req)
{
    g_atomic_rc_box_release_full(req, request_clear);
}

const params *request_query(const request *req)
{
    return req->query;
}

const char *request_path_value(const request *req, const char *name)
{
    return params_get(req->path_values, name);
}

const char *request_required(const request *req, const char *name, GError **err)
{
    const char *value = params_get(req->query, name);
    if (!value)
        fail(err, ERROR_USAGE, "the parameter %s is missing; add %s=... to the query", name, name);
    return value;
}

const json_t *request_json(const request *req)
{
    return req->json;
}

library *request_library(const request *req)
{
    return req->server->options.lib;
}

const char *request_base_url(const request *req)
{
    return req->base_url;
}
