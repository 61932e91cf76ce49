/* Layer tables and timelines across reports. */
#include "perfdeck/analysis/correlation.h"
#include "perfdeck/analysis/layers.h"
#include "perfdeck/analysis/trace_scope.h"
#include "perfdeck/http/route.h"

#define MOST_REPORTS 32

static const parameter layer_report_parameters[] = {
    {"report", "ID", "A report whose problems become columns; repeat it for each"},
    {0},
};

static const parameter timeline_report_parameters[] = {
    {"report", "ID", "A report whose timelines to use; repeat it for each"},
    {"graph", "ID", "A trace with CUDA graphs that lends its timing to an eager end-to-end trace"},
    {0},
};

/* `label` tells the report from the others, or is NULL when it is alone. */
typedef bool (*report_visitor)(const report *r, const char *label, const params *query,
                               void *context, GError **err);

/* The report's name, with its id too if an earlier one had that name. To g_free(). */
static char *report_label(request *req, const char *id, GHashTable *taken, GError **err)
{
    g_autoptr(json_t) document =
        library_document(request_library(req), id, request_base_url(req), err);
    if (!document)
        return NULL;
    const char *name = json_get_text(document, "name");
    return g_hash_table_add(taken, g_strdup(name)) ? g_strdup(name)
                                                   : g_strdup_printf("%s (%s)", name, id);
}

static bool visit_reports(request *req, report_visitor visit, void *context, GError **err)
{
    if (!request_required(req, "report", err))
        return false;
    g_auto(GStrv) ids = params_get_all(request_query(req), "report");
    if (g_strv_length(ids) > MOST_REPORTS)
        return fail(err, ERROR_USAGE, "name at most %d reports", MOST_REPORTS);
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (char **id = ids; *id; id++) {
        g_autoptr(report) r = library_open(request_library(req), *id, err);
        g_autofree char *label = r ? report_label(req, *id, taken, err) : NULL;
        if (!label)
            return false;
        if (!visit(r, ids[1] ? label : NULL, request_query(req), context, err)) {
            g_prefix_error(err, "%s: ", label);
            return false;
        }
    }
    return true;
}

static bool add_problems(const report *r, const char *label, const params *query, void *sheet,
                         GError **err)
{
    if (!has_activities(r))
        return fail(err, ERROR_USAGE, "a layer table needs a trace with GPU work");
    return layer_sheet_add(sheet, report_trace(r), label, query, err);
}

static response *layers_across_reports(request *req, GError **err)
{
    g_autoptr(layer_sheet) sheet = layer_sheet_new();
    if (!visit_reports(req, add_problems, sheet, err))
        return NULL;
    const params *query = request_query(req);
    return respond_table(layer_sheet_table(sheet, params_get(query, "query"), err), query, err);
}

typedef struct timeline_collector {
    json_t *timelines;
    const trace *graph;
} timeline_collector;

static bool add_timelines(const report *r, const char *label, const params *query, void *context,
                          GError **err)
{
    const timeline_collector *collector = context;
    size_t before = json_array_size(collector->timelines);
    if (!add_report_timelines(r, label, collector->graph, query, collector->timelines, err))
        return false;
    return json_array_size(collector->timelines) > before ||
           fail(err, ERROR_USAGE,
                "it has neither a repeated range with GPU work nor a timeline file");
}

static response *correlate_reports(request *req, GError **err)
{
    const params *query = request_query(req);
    const char *graph_id = params_get(query, "graph");
    g_autoptr(report) graph = graph_id ? library_open(request_library(req), graph_id, err) : NULL;
    if (graph_id && !graph)
        return NULL;
    if (graph && !has_activities(graph)) {
        fail(err, ERROR_USAGE, "graph must name a trace with GPU work");
        return NULL;
    }
    g_autoptr(json_t) timelines = json_array();
    timeline_collector collector = {timelines, graph ? report_trace(graph) : NULL};
    if (!visit_reports(req, add_timelines, &collector, err))
        return NULL;
    const settings *s = library_settings(request_library(req));
    return respond_table(correlation_table(timelines, s, query, err), query, err);
}

const route correlation_routes[] = {
    {
        .method = "GET",
        .path = "/api/layers",
        .access = ACCESS_READ,
        .work = WORK_ANALYSIS,
        .handler = layers_across_reports,
        .summary = "One layer table with the problems of several reports as its columns",
        .parameters = {layer_report_parameters, layer_parameters, trace_scope_parameters,
                       format_parameters},
    },
    {
        .method = "GET",
        .path = "/api/correlation",
        .access = ACCESS_READ,
        .work = WORK_ANALYSIS,
        .handler = correlate_reports,
        .summary = "The kernel timelines of several reports, lined up against a reference",
        .parameters = {timeline_report_parameters, correlation_parameters, trace_scope_parameters,
                       format_parameters},
    },
    {0},
};
