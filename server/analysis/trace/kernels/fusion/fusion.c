/* The `fusion` table: known fusions that the run uses, and those that it could. */
#include "../../common/tables.h"
#include "fusion_match.h"

#include "perfdeck/derive/host_work.h"

#define SEARCHED_NAMES 2000
#define MAX_EVIDENCE 3
#define MAX_LOCATIONS 4

static const column columns[] = {
    {"stage", "Stage", COLUMN_TEXT},
    {"id", "Pattern id", COLUMN_ID, true},
    {"pattern", "Pattern", COLUMN_TEXT, .role = ROLE_NAME},
    {"confidence", "Confidence", COLUMN_TEXT},
    {"in_use", "In use", COLUMN_FLAG},
    {"related_ns", "Related GPU time", COLUMN_DURATION},
    {"share", "Share", COLUMN_PERCENT},
    {"kernels", "Kernels", COLUMN_TEXT},
    {"evidence", "Evidence", COLUMN_LIST, true},
    {"locations", "Source lines", COLUMN_LIST, true},
    {"candidate_paths", "Fused code", COLUMN_LIST, true},
    {"rationale", "Rationale", COLUMN_TEXT},
};

/* The data of a row, from the first recording that has it. */
typedef struct fusion_row {
    char *kernels;
    json_t *locations, *evidence;
} fusion_row;

typedef struct fusion_sums {
    const GArray *patterns;
    grouping *rows;    /* by stage, pattern and whether it is in use */
    grouping *kernels; /* by row and name */
    int64_t stage_ns[STAGE_COUNT];
} fusion_sums;

/* "function @ path:line", unless the list has it. */
static void add_location(GPtrArray *locations, const char *site)
{
    const char *function = location_function(site);
    g_autofree char *location =
        function == site ? g_strdup(site)
                         : g_strdup_printf("%s @ %.*s", function, (int)(function - site - 1), site);
    if (!g_ptr_array_find_with_equal_func(locations, location, g_str_equal, NULL))
        g_ptr_array_add(locations, g_steal_pointer(&location));
}

static json_t *locations_of(const stage_view *view, const fusion_match *match)
{
    g_autoptr(GPtrArray) locations = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < match->kernels->len && locations->len < MAX_LOCATIONS; i++) {
        uint32_t kernel = g_array_index(match->kernels, related_kernel, i).kernel;
        kernel_sites sites = site_index_find(view->sites, view->scope->trace, kernel);
        for (uint32_t s = 0; s < SHOWN_SITES; s++) {
            if (sites.shown[s].site)
                add_location(locations, sites.shown[s].site);
        }
    }
    json_t *out = json_array();
    for (guint i = 0; i < MIN(locations->len, MAX_LOCATIONS); i++)
        json_array_append_new(out, json_text(locations->pdata[i]));
    return out;
}

static void add_stage(stage_view *view, void *data)
{
    fusion_sums *sums = data;
    const trace *t = view->scope->trace;
    sums->stage_ns[view->stage] += view->own_ns;
    g_autoptr(GArray) matches = fusion_matches_new(view, sums->patterns, SEARCHED_NAMES);
    for (guint i = 0; i < matches->len; i++) {
        const fusion_match *match = &g_array_index(matches, fusion_match, i);
        uint32_t pattern = match->pattern - (const fusion_pattern *)sums->patterns->data;
        group *row = grouping_add(sums->rows, GROUP_KEY(view->stage, pattern, match->fused),
                                  match->related_ns, NULL, NONE);
        if (row->count == 1)
            *(fusion_row *)group_data(row) = (fusion_row){fusion_kernel_names(t, match),
                                                          locations_of(view, match), json_array()};
        for (guint k = 0; k < match->kernels->len; k++) {
            related_kernel related = g_array_index(match->kernels, related_kernel, k);
            uint32_t name = grouping_label(sums->kernels, t, t->kernels.at[related.kernel].name);
            grouping_add(sums->kernels, GROUP_KEY(row->number, name), related.related_ns, t,
                         related.kernel);
        }
    }
}

static void add_evidence(const fusion_sums *sums, const group *related)
{
    const group *row = grouping_at(sums->rows, related->key.part[0]);
    json_t *evidence = ((fusion_row *)group_data(row))->evidence;
    const trace_kernel *kernel = &related->trace->kernels.at[related->row];
    double share = percent_of(related->total, sums->stage_ns[row->key.part[0]]);
    if (json_array_size(evidence) < MAX_EVIDENCE && share >= MIN_SHOWN_SHARE)
        json_array_append_new(
            evidence, json_pack("{ss ss sf}", "name", trace_string(related->trace, kernel->name),
                                "short_name", trace_string(related->trace, kernel->short_name),
                                "share", share));
}

static json_t *candidate_paths_of(const fusion_pattern *pattern)
{
    g_auto(GStrv) paths = g_strsplit(pattern->candidate_paths, ",", -1);
    json_t *out = json_array();
    for (GStrv path = paths; *path; path++)
        json_array_append_new(out, json_text(g_strstrip(*path)));
    return out;
}

/* Takes the row's data. */
static void add_row(table *out, const fusion_sums *sums, const group *row)
{
    const fusion_row *facts = group_data(row);
    const fusion_pattern *pattern =
        &g_array_index(sums->patterns, fusion_pattern, row->key.part[1]);
    bool fused = row->key.part[2];
    double share = percent_of(row->total, sums->stage_ns[row->key.part[0]]);
    g_autofree char *kernels = facts->kernels;
    g_autofree char *rationale =
        g_strdup_printf("%s %.1f%% of this stage's GPU time. %s%s",
                        fused ? "The fusion is already in use, and takes"
                              : "Separate kernels run back to back, and take",
                        share, pattern->description,
                        pattern->proposed ? " The change is proposed, not released." : "");
    int64_t id = UNKNOWN;
    TABLE_ADD(out, cell_borrowed(stage_names[row->key.part[0]]),
              text_to_int(text_of(pattern->id), &id) ? cell_int(id) : cell_text(pattern->id),
              cell_text(pattern->name), cell_borrowed(fused ? "Confirmed" : "Candidate"),
              cell_flag(fused), cell_int(row->total), cell_real(share), cell_text(kernels),
              cell_json(facts->evidence), cell_json(facts->locations),
              cell_json(candidate_paths_of(pattern)), cell_text(rationale));
}

static table *build_fusion(const question_call *q, G_GNUC_UNUSED GError **err)
{
    g_autoptr(GArray) patterns = fusion_patterns_for(q->report);
    table *out = question_table(q);
    if (patterns->len == 0) {
        table_set_note(out, "No fusion pattern applies, as the framework is not known. For SGLang, "
                            "vLLM, TensorRT-LLM or TokenSpeed, name it with `--framework`.");
        return out;
    }
    g_autoptr(grouping) rows = grouping_new(sizeof(fusion_row), SUM_VALUES),
                        kernels = grouping_new(0, SUM_VALUES);
    fusion_sums sums = {patterns, rows, kernels};
    FOR_EACH_SCOPE (scope, report_traces(q->report), q->params) {
        visit_stages(q->report, scope, q->params, add_stage, &sums);
        if (scope->trace->kernels.count > SEARCHED_NAMES)
            table_set_note(out, "Only the %s kernel names with the most time were searched.",
                           format_count(SEARCHED_NAMES).text);
    }
    for (uint32_t i = 0; i < grouping_count(kernels); i++)
        add_evidence(&sums, grouping_ranked(kernels, i));
    for (stage which = 0; which < STAGE_COUNT; which++) {
        for (uint32_t i = 0; i < grouping_count(rows); i++) {
            if (grouping_at(rows, i)->key.part[0] == which)
                add_row(out, &sums, grouping_at(rows, i));
        }
    }
    if (table_row_count(out) == 0 && !table_note(out))
        table_set_note(out, "No known fusion reaches 1%% of a stage's GPU time.");
    return out;
}

const question fusion_table = {
    "fusion",
    "Which known fusions are in use (Confirmed), and which could be (Candidate)",
    .scoped = true,
    .columns = COLUMNS(columns),
    .available = has_activities,
    .build_table = build_fusion,
};
