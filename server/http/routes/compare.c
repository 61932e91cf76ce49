/* The comparison of two stored reports. */
#include "perfdeck/http/route.h"
#include "perfdeck/render/comparison_text.h"

static const parameter run_parameters[] = {
    {"base", "ID", "The earlier report"},
    {"new", "ID", "The later report"},
    {"format", "FORMAT", "json (the default), md, text or csv"},
    {0},
};

static report *open_run(request *req, const char *side, GError **err)
{
    const char *id = request_required(req, side, err);
    return id ? library_open(request_library(req), id, err) : NULL;
}

/* The report's name, or its id if it has just been deleted. To g_free(). */
static char *run_title(request *req, const char *side)
{
    const char *id = params_get(request_query(req), side);
    g_autoptr(json_t) document =
        library_document(request_library(req), id, request_base_url(req), NULL);
    const char *name = json_get_text(document, "name");
    return g_strdup(name ? name : id);
}

static response *get_comparison(request *req, GError **err)
{
    output_format format = FORMAT_JSON;
    if (!output_format_from(request_query(req), &format, err))
        return NULL;
    g_autoptr(report) base = open_run(req, "base", err);
    g_autoptr(report) changed = base ? open_run(req, "new", err) : NULL;
    g_autoptr(comparison) c =
        changed ? compare_reports(base, changed, request_query(req), err) : NULL;
    if (!c)
        return NULL;
    if (format == FORMAT_JSON)
        return respond_json(comparison_to_json(c));
    g_autofree char *base_title = run_title(req, "base");
    g_autofree char *new_title = run_title(req, "new");
    GString *body = g_string_new(NULL);
    render_comparison(c, base_title, new_title, format, body);
    return respond_text(body, output_content_type(format));
}

const route compare_routes[] = {
    {.method = "GET",
     .path = "/api/compare",
     .access = ACCESS_READ,
     .work = WORK_ANALYSIS,
     .handler = get_comparison,
     .summary = "What changed between two reports, and why",
     .parameters = {run_parameters, comparison_parameters}},
    {0},
};
