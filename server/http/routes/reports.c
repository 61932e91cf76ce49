/* The routes that list, read, edit and delete reports. */
#include "../http_private.h"

#include "perfdeck/analysis/trace_scope.h"
#include "perfdeck/query/report_filter.h"
#include "perfdeck/render/exports.h"
#include "perfdeck/store/reports.h"

static const char *id_of(const request *req)
{
    return request_path_value(req, "id");
}

static json_t *document_of(const request *req, GError **err)
{
    return library_document(request_library(req), id_of(req), req->base_url, err);
}

static response *reports_get(request *req, GError **err)
{
    return respond_json(library_list(request_library(req), req->query, req->base_url, err));
}

static response *facets_get(request *req, GError **err)
{
    return respond_json(library_facets(request_library(req), err));
}

static response *report_get(request *req, GError **err)
{
    return respond_document(document_of(req, err));
}

static response *report_patch(request *req, GError **err)
{
    return library_edit(request_library(req), id_of(req), req->json, err) ? report_get(req, err)
                                                                          : NULL;
}

static response *report_delete(request *req, GError **err)
{
    return library_delete(request_library(req), id_of(req), err) ? respond_nothing() : NULL;
}

static response *table_get_named(request *req, GError **err)
{
    g_autoptr(params) query = table_query(req->query, err);
    g_autoptr(report) r = query ? library_open(request_library(req), id_of(req), err) : NULL;
    g_autoptr(table) t = r ? analysis_table(r, request_path_value(req, "name"), query, err) : NULL;
    return t ? respond_arranged_table(t, query) : NULL;
}

static response *respond_view(request *req, const char *name, GError **err)
{
    g_autoptr(report) r = library_open(request_library(req), id_of(req), err);
    return r ? respond_json(analysis_view(r, name, req->query, err)) : NULL;
}

static response *view_get(request *req, GError **err)
{
    return respond_view(req, request_path_value(req, "name"), err);
}

static response *timeline_get(request *req, GError **err)
{
    return respond_view(req, "timeline", err);
}

static response *file_get(request *req, GError **err)
{
    const char *name = request_path_value(req, "name");
    return respond_file(library_open_original(request_library(req), id_of(req), name, err), name,
                        "application/octet-stream");
}

typedef struct export_call {
    const analysis *chosen;
    const report *source;
    const json_t *document;
    const params *query;
} export_call;

static bool write_export(FILE *out, void *context, GError **err)
{
    const export_call *call = context;
    return export_write(call->chosen, call->source, call->document, call->query, out, err);
}

static response *export_get(request *req, GError **err)
{
    g_autoptr(report) r = library_open(request_library(req), id_of(req), err);
    const analysis *chosen = r ? export_find(r, request_path_value(req, "name"), err) : NULL;
    g_autoptr(json_t) document = chosen ? document_of(req, err) : NULL;
    if (!document)
        return NULL;
    return respond_download(req, chosen->name, chosen->content_type, write_export,
                            &(export_call){chosen, r, document, req->query}, err);
}

static const parameter paging_parameters[] = {
    {"limit", "N", "At most this many reports: 100 by default, 0 for all"},
    {"offset", "N", "Skip this many"},
    {0},
};

const route report_routes[] = {
    {"GET", "/api/reports", ACCESS_READ, .work = WORK_LOOKUP, .handler = reports_get,
     .summary = "The reports, newest first",
     .parameters = {report_filter_parameters, paging_parameters}},
    {"GET", "/api/facets", ACCESS_READ, .work = WORK_LOOKUP, .handler = facets_get,
     .summary = "The projects, kinds and labels in use"},
    {"GET", "/api/reports/{id}", ACCESS_READ, .work = WORK_LOOKUP, .handler = report_get,
     .summary = "The report document"},
    {"PATCH", "/api/reports/{id}", ACCESS_WRITE, BODY_JSON, .handler = report_patch,
     .summary = "Edit a report's name, project, labels and notes", .members = report_edit_members},
    {"DELETE", "/api/reports/{id}", ACCESS_WRITE, .handler = report_delete,
     .summary = "Remove an uploaded report with its files and history"},
    {"GET", "/api/reports/{id}/tables/{name}", ACCESS_READ, .work = WORK_CACHED,
     .handler = table_get_named, .summary = "A table document",
     .parameters = {table_arrange_parameters, format_parameters, trace_scope_parameters}},
    {"GET", "/api/reports/{id}/views/{name}", ACCESS_READ, .work = WORK_CACHED, .handler = view_get,
     .summary = "The JSON behind a screen", .parameters = {trace_scope_parameters}},
    {"GET", "/api/reports/{id}/timeline", ACCESS_READ, .work = WORK_CACHED, .handler = timeline_get,
     .summary = "The lanes of a time window, reduced to pixels",
     .parameters = {trace_scope_parameters}},
    {"GET", "/api/reports/{id}/files/{name*}", ACCESS_READ, .handler = file_get,
     .summary = "An original, as a download"},
    {"GET", "/api/reports/{id}/export/{name}", ACCESS_READ, .work = WORK_ANALYSIS,
     .handler = export_get, .summary = "The report as a file, such as report.html",
     .parameters = {trace_scope_parameters}},
    {0},
};
