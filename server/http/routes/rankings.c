/* Rankings, a kernel's history and the bundle: answers across the selected reports. */
#include "perfdeck/http/route.h"

#include "perfdeck/analysis/ranking.h"
#include "perfdeck/query/rankings.h"
#include "perfdeck/query/report_filter.h"
#include "perfdeck/render/bundle.h"

static response *respond_across(table *(*ask)(library *, const params *, GError **), request *req,
                                GError **err)
{
    g_autoptr(params) arrangement = without_report_search(request_query(req));
    return respond_table(ask(request_library(req), request_query(req), err), arrangement, err);
}

static response *get_kernels(request *req, GError **err)
{
    return respond_across(rank_kernels, req, err);
}

static response *get_history(request *req, GError **err)
{
    return respond_across(kernel_history, req, err);
}

static response *get_functions(request *req, GError **err)
{
    return respond_across(rank_functions, req, err);
}

static response *get_bundle(request *req, GError **err)
{
    return respond_text(bundle_reports(request_library(req), request_query(req), err),
                        output_content_type(FORMAT_MARKDOWN));
}

const route ranking_routes[] = {
    {"GET",
     "/api/rankings/kernels",
     ACCESS_READ,
     BODY_NONE,
     WORK_ANALYSIS,
     get_kernels,
     "Hot kernels across the selected reports",
     {report_filter_parameters, kernel_ranking_parameters, ranking_parameters, format_parameters}},
    {"GET",
     "/api/rankings/kernels/history",
     ACCESS_READ,
     BODY_NONE,
     WORK_ANALYSIS,
     get_history,
     "One kernel in each selected report",
     {report_filter_parameters, kernel_history_parameters, format_parameters}},
    {"GET",
     "/api/rankings/functions",
     ACCESS_READ,
     BODY_NONE,
     WORK_ANALYSIS,
     get_functions,
     "Hot functions across the selected reports",
     {report_filter_parameters, ranking_parameters, format_parameters}},
    {0},
};

const route bundle_routes[] = {
    {"GET",
     "/api/bundle.md",
     ACCESS_READ,
     BODY_NONE,
     WORK_ANALYSIS,
     get_bundle,
     "The triage text of the selected reports as one Markdown document",
     {report_filter_parameters, bundle_parameters}},
    {0},
};
