/* What the Engine screen shows besides tables. */
#include "analyses.h"

static json_t *leads_with_filters(const lead_list *list)
{
    json_t *leads = leads_to_json(list);
    for (guint i = 0; i < list->leads->len; i++)
        json_object_set_new(json_array_get(leads, i), "filter",
                            json_text(g_array_index(list->leads, lead, i).filter));
    return leads;
}

static json_t *timing_of(const engine_backend *backend)
{
    run_stats latency = stats_of_runs(latency_series(backend));
    return json_pack(
        "{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "layer_sum_ms",
        json_real_or_null(backend->layer_sum_ms), "total_ms", json_real_or_null(backend->total_ms),
        "total_percentage", json_real_or_null(backend->total_percentage), "profiled_runs",
        json_int_or_null(backend->run_count), "median_ms", json_real_or_null(latency.median),
        "p99_ms", json_real_or_null(latency.p99), "timed_runs", json_integer(latency.count),
        "throughput", json_real_or_null(json_get_real(backend->runs, "throughput")));
}

static json_t *summary_of(const engine_backend *backend)
{
    const study *s = study_of(backend);
    g_autoptr(lead_list) leads = find_leads(s);
    json_t *summary =
        json_pack("{s:s, s:s, s:b, s:i, s:o, s:O, s:O}", "label", backend->label, "status",
                  backend_status(backend), "detailed", backend->detailed, "layer_count",
                  (int)backend->layer_count, "messages", messages_to_json(backend), "files",
                  json_object_get(backend->document, "files"), "facts",
                  json_object_get(backend->document, "facts"));
    if (backend->failed)
        return summary;
    json_object_set_new(summary, "timing", timing_of(backend));
    layer_group reformats = total_of(s, is_reformat);
    json_object_set_new(summary, "reformats",
                        json_pack("{s:I, s:o}", "count", (json_int_t)reformats.count, "share",
                                  json_real_or_null(reformats.percentage)));
    json_object_set_new(summary, "graph", graph_facts(backend));
    json_object_set_new(summary, "model", model_facts(backend));
    json_object_set_new(summary, "engines", partition_facts(backend));
    json_object_set_new(summary, "leads", leads_with_filters(leads));
    json_object_set(summary, "positives", leads->positives);
    return summary;
}

static json_t *overview_view(const report *r, const params *p G_GNUC_UNUSED,
                             GError **err G_GNUC_UNUSED)
{
    const engine_set *set = report_model(r, &engine_model);
    json_t *backends = json_array();
    for (size_t i = 0; i < set->count; i++)
        json_array_append_new(backends, summary_of(&set->backends[i]));
    return json_pack("{s:O, s:O, s:o}", "identity", set->identity, "notes",
                     json_object_get(set->document, "notes"), "backends", backends);
}

const analysis engine_view = {"engine", "The model, its notes, and each backend's facts and leads",
                              .available = has_engine, .view = overview_view};

/* An object with a member for each chosen backend, under its label. */
static json_t *by_backend(json_t *(*describe)(const engine_backend *backend), const report *r,
                          const params *p, GError **err)
{
    const engine_backend *backends;
    size_t count;
    if (!choose_backends(r, p, &backends, &count, err))
        return NULL;
    json_t *view = json_object();
    for (size_t i = 0; i < count; i++)
        json_object_set_new(view, backends[i].label, describe(&backends[i]));
    return view;
}

/* An array with a place for each layer, which the views fill by topological position. */
static json_t *places_for(const engine_backend *backend)
{
    json_t *places = json_array();
    for (uint32_t i = 0; i < backend->layer_count; i++)
        json_array_append_new(places, json_null());
    return places;
}

static json_t *node_of(const layer_figures *row)
{
    text operations = spelled_operations(row);
    return json_pack("{s:s, s:s%, s:s, s:s?, s:o}", "name", row->layer->name, "operations",
                     operations.data, operations.size, "type", row->type, "precision",
                     row->precision, "share", json_real_or_null(row->layer->percentage));
}

static json_t *graph_of(const engine_backend *backend)
{
    const study *s = study_of(backend);
    json_t *nodes = places_for(backend);
    for (uint32_t i = 0; i < backend->layer_count; i++)
        json_array_set_new(nodes, backend->layers[i].position, node_of(&s->rows[i]));
    json_t *edges = json_array();
    for (guint i = 0; i < backend->graph.edges->len; i++) {
        engine_edge edge = g_array_index(backend->graph.edges, engine_edge, i);
        json_array_append_new(edges, json_pack("[i, i]", (int)backend->layers[edge.from].position,
                                               (int)backend->layers[edge.to].position));
    }
    return json_pack("{s:o, s:o}", "nodes", nodes, "edges", edges);
}

static json_t *graph_view(const report *r, const params *p, GError **err)
{
    return by_backend(graph_of, r, p, err);
}

const analysis engine_graph_view = {
    "engine-graph", "Each backend's layers in topological order, and the edges between them",
    backend_parameters, .available = has_engine_detail, .view = graph_view};

static json_t *properties_of(const engine_backend *backend)
{
    json_t *layers = places_for(backend);
    for (uint32_t i = 0; i < backend->layer_count; i++)
        json_array_set(layers, backend->layers[i].position, backend->layers[i].source);
    return layers;
}

static json_t *properties_view(const report *r, const params *p, GError **err)
{
    return by_backend(properties_of, r, p, err);
}

const analysis engine_properties_view = {
    "engine-properties", "Each backend's layers in topological order, with every key of the file",
    backend_parameters, .available = has_engine_detail, .view = properties_view};

static json_t *latencies_of(const engine_backend *backend)
{
    return json_pack("O?", latency_series(backend));
}

static json_t *runs_view(const report *r, const params *p, GError **err)
{
    return by_backend(latencies_of, r, p, err);
}

const analysis engine_runs_view = {"engine-runs", "The latency of each run, in milliseconds",
                                   backend_parameters, .available = has_engine_runs,
                                   .view = runs_view};
