/* The finding about a known fusion that is not in use. */
#include "../kernels/fusion/fusion_match.h"
#include "search.h"

#define SEARCHED_NAMES 256

/* The lighter kernels lose the share of their time and launches that is in the sequence. */
static const char *fusion_terms(finding_search *s, const fusion_match *match)
{
    const trace *t = s->trace;
    const char *terms = NULL;
    for (guint i = 1; i < match->kernels->len; i++) {
        related_kernel part = g_array_index(match->kernels, related_kernel, i);
        int64_t total_ns = 0;
        for (uint32_t row = 0; row < t->kernel_totals.count; row++)
            total_ns += t->kernel_totals.at[row].kernel == part.kernel
                            ? t->kernel_totals.at[row].total_ns
                            : 0;
        const char *term =
            phrase(s, "\"%s\"=%.3f", trace_string(t, t->kernels.at[part.kernel].name),
                   MAX(0, 1 - (double)part.related_ns / MAX(1, total_ns)));
        terms = phrase(s, "%s%skernel:%s\nlaunches:%s", terms ? terms : "", terms ? "\n" : "", term,
                       term);
    }
    return terms;
}

static void report_fusion(finding_search *s, const stage_view *view, const fusion_match *match)
{
    const fusion_pattern *pattern = match->pattern;
    const uint32_t *run = (const uint32_t *)match->activities->data;
    uint32_t heaviest = g_array_index(match->kernels, related_kernel, 0).kernel;
    const char *site = site_index_find(view->sites, s->trace, heaviest).main.site;
    g_autofree char *sequence = fusion_kernel_names(s->trace, match);
    text paths = text_of(pattern->candidate_paths);
    text path = {0};
    bool has_path = text_next_part(&paths, ',', &path);
    add_finding(s, activity_device(s->trace, run[0]),
                (finding){
                    .code = "missed-fusion",
                    .title = phrase(s, "A known fusion is not in use: %s", pattern->name),
                    .evidence = phrase(
                        s, "%s ran %s times, for %.1f%% of %s GPU time. Fusing saves part of that.",
                        sequence, format_count(match->activities->len / pattern->group_count).text,
                        match->share, view->stage == STAGE_NONE ? "all" : stage_names[view->stage]),
                    .next_step = phrase(s, "%s%s", pattern->description,
                                        has_path ? phrase(s, " See %.*s.", TEXT_ARG(path)) : ""),
                    .site = site,
                    .at_stake_ns = match->related_ns,
                    .fix = "Fusing them into a kernel as fast as the longest of them",
                    .scale = fusion_terms(s, match),
                    .table = "fusion",
                    .query = query_at(s, json_pack("{ss}", "stage", stage_names[view->stage]),
                                      s->trace->activities.start_ns[run[0]],
                                      activity_end_ns(s->trace, run[pattern->group_count - 1])),
                });
}

typedef struct fusion_search {
    finding_search *search;
    const GArray *patterns;
} fusion_search;

/* A proposed fusion cannot be switched on, and one kernel alone is no evidence of a missed one. */
static void find_fusions_in_stage(stage_view *view, void *data)
{
    const fusion_search *search = data;
    g_autoptr(GArray) matches = fusion_matches_new(view, search->patterns, SEARCHED_NAMES);
    for (guint i = 0; i < matches->len; i++) {
        const fusion_match *match = &g_array_index(matches, fusion_match, i);
        if (!match->fused && !match->pattern->proposed && match->pattern->group_count > 1)
            report_fusion(search->search, view, match);
    }
}

void find_missed_fusions(finding_search *s, const params *p)
{
    g_autoptr(GArray) patterns = fusion_patterns_for(s->report);
    FOR_EACH_SCOPE (scope, patterns->len ? s->set : NULL, p) {
        s->trace = scope->trace;
        visit_stages(s->report, scope, p, find_fusions_in_stage, &(fusion_search){s, patterns});
    }
}
