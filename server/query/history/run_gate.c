/* The gate of a stored report, its document, and the marks that people put on runs. */
#include "perfdeck/query/benchmarks.h"

#include "perfdeck/analysis/compare.h"

enum {
    MOST_LISTED_METRICS = 50,
    LONGEST_NOTE_BYTES = 4000
};

static const char hold_reason[] = "baseline";

static json_t *report_row(db *d, const char *id, GError **err)
{
    g_autoptr(json_t) rows =
        DB_ROWS(d,
                "SELECT number, status, error, mark, note FROM reports LEFT JOIN"
                " run_marks ON report = number WHERE id = ? AND NOT missing",
                cell_text(id));
    if (db_ok(d, err) && json_array_size(rows) == 0)
        fail(err, ERROR_NOT_FOUND, "there is no report %s; /api/reports lists them", id);
    return json_incref(json_array_get(rows, 0));
}

static json_t *read_report_row(library *lib, const char *id, GError **err)
{
    g_autoptr(db) d = store_read(library_store(lib));
    return report_row(d, id, err);
}

static bool is_status(const json_t *row, const char *status)
{
    return g_strcmp0(json_get_text(row, "status"), status) == 0;
}

static json_t *analysed_report_row(library *lib, const char *id, GError **err)
{
    g_autoptr(json_t) row = read_report_row(lib, id, err);
    if (!row || is_status(row, "ready") || is_status(row, "failed"))
        return g_steal_pointer(&row);
    report_unref(library_open(lib, id, NULL)); /* for the wait */
    return read_report_row(lib, id, err);
}

static stored_standings *headline_standings(library *lib, const char *id, const params *p,
                                            GError **err)
{
    g_autoptr(params) chosen = params_new();
    for (const parameter *rule = history_parameters; rule->name; rule++)
        params_set(chosen, rule->name, params_get(p, rule->name));
    params_set(chosen, "id", id);
    params_set(chosen, "headline", "1");
    return stored_standings_of(lib, chosen, err);
}

run_gate *gate_of_report(library *lib, const char *id, const params *p, GError **err)
{
    g_autoptr(json_t) row = analysed_report_row(lib, id, err);
    stored_standings *standings = row ? headline_standings(lib, id, p, err) : NULL;
    if (!standings)
        return NULL;
    run_gate *gate = g_new(run_gate, 1);
    *gate = (run_gate){g_strdup(id),
                       g_strdup(json_get_text(row, "note")),
                       run_mark_named(json_get_text(row, "mark")),
                       standings,
                       {GATE_INCONCLUSIVE},
                       g_string_new(NULL)};
    if (is_status(row, "ready"))
        gate->decision = gate_decide(standings->list, gate->mark, gate->reason);
    else if (is_status(row, "failed"))
        g_string_printf(gate->reason, "The report could not be analysed: %s",
                        json_get_text(row, "error"));
    else
        g_string_assign(gate->reason, "The report is still being analysed; ask again.");
    return gate;
}

void run_gate_free(run_gate *gate)
{
    if (!gate)
        return;
    g_free(gate->id);
    g_free(gate->note);
    stored_standings_free(gate->standings);
    g_string_free(gate->reason, TRUE);
    g_free(gate);
}

static json_t *metric_to_json(const standing *s)
{
    const history_series *series = s->series;
    return json_pack(
        "{s:s, s:s, s:s?, s:s?, s:s?, s:s, s:o, s:o, s:o, s:o, s:s?, s:s, s:s}", "case",
        series->owner->label, "suite", series->owner->name.suite, "metric",
        *series->metric ? series->metric : NULL, "unit", *series->unit ? series->unit : NULL,
        "better", direction_name(series->better), "status", case_status_name(s->point->status),
        "value", json_real_or_null(s->point->value), "baseline",
        json_real_or_null(s->judged.baseline), "change_percent",
        json_real_or_null(s->judged.change_percent), "limit_percent",
        json_real_or_null(s->judged.limit_percent), "verdict",
        series_verdict_name(s->judged.verdict), "gate", gate_verdict_name(gate_verdict_of(s)),
        "series", format_series_id(series).text);
}

/* The one that decided comes first. */
static json_t *metrics_to_json(const run_gate *gate)
{
    const GArray *list = gate->standings->list;
    json_t *metrics = json_array();
    if (gate->decision.lead)
        json_array_append_new(metrics, metric_to_json(gate->decision.lead));
    for (guint i = 0; i < list->len && json_array_size(metrics) < MOST_LISTED_METRICS; i++) {
        if (standing_at(list, i) != gate->decision.lead)
            json_array_append_new(metrics, metric_to_json(standing_at(list, i)));
    }
    return metrics;
}

/* Causes come from traces, so the comparison is of the stage whose steps got worse the most. */
static params *comparison_scope(const run_gate *gate)
{
    params *scope = params_new();
    double worst = 0;
    for (guint i = 0; i < gate->standings->list->len; i++) {
        const standing *s = standing_at(gate->standings->list, i);
        if (strcmp(s->series->owner->name.suite, "trace") != 0 ||
            !(s->judged.worse_percent > worst))
            continue;
        g_autoptr(json_t) shape = case_shape(s->series->owner);
        params_set(scope, "stage", case_parameter(shape, "stage"));
        worst = s->judged.worse_percent;
    }
    return scope;
}

/* The comparison document less its long tables; NULL once either report's files have expired. */
static json_t *explanation(library *lib, const run_gate *gate, const char *base_id)
{
    g_autoptr(report) base = library_open(lib, base_id, NULL);
    g_autoptr(report) changed = base ? library_open(lib, gate->id, NULL) : NULL;
    g_autoptr(params) scope = comparison_scope(gate);
    g_autoptr(comparison) compared = changed ? compare_reports(base, changed, scope, NULL) : NULL;
    if (!compared)
        return NULL;
    json_t *document = comparison_to_json(compared);
    for (size_t i = 0; i < compared->part_count; i++) {
        if (compared->parts[i].rows)
            json_object_del(document, table_name(compared->parts[i].rows));
    }
    return document;
}

static void add_baseline(json_t *document, library *lib, const run_gate *gate)
{
    const standing *lead = gate->decision.lead;
    const char *base_id = series_point_at(lead->series, lead->judged.typical)->run->id;
    const char *mark = run_mark_name(lead->judged.chosen_by);
    json_object_set_new(document, "baseline",
                        json_pack("{s:s, s:s, s:o}", "basis", mark ? mark : "recent", "report",
                                  base_id, "runs", baseline_runs_to_json(lead)));
    bool has_moved =
        gate->decision.verdict != GATE_PASS && lead->judged.verdict > VERDICT_UNCHANGED;
    if (has_moved && strcmp(base_id, gate->id) != 0)
        json_object_set_new(document, "comparison", explanation(lib, gate, base_id));
}

json_t *gate_document(library *lib, const run_gate *gate, const char *base_url)
{
    g_autofree char *url = report_url(base_url, gate->id);
    json_t *document = json_pack("{s:s, s:o, s:s, s:s, s:s?, s:s?, s:o, s:n, s:n}", "verdict",
                                 gate_verdict_name(gate->decision.verdict), "headline",
                                 json_text(gate->reason->str), "report", gate->id, "url", url,
                                 "mark", run_mark_name(gate->mark), "note", gate->note, "metrics",
                                 metrics_to_json(gate), "baseline", "comparison");
    if (gate->decision.lead && gate->decision.lead->judged.used > 0)
        add_baseline(document, lib, gate);
    return document;
}

bool mark_run(library *lib, const char *id, run_mark mark, const char *note, GError **err)
{
    if (note && strlen(note) > LONGEST_NOTE_BYTES)
        return fail(err, ERROR_USAGE, "the note is longer than %d bytes", LONGEST_NOTE_BYTES);
    g_autoptr(db) d = store_write(library_store(lib));
    g_autoptr(json_t) row = report_row(d, id, err);
    if (!row)
        return false;
    cell number = cell_int(json_get_int(row, "number"));
    bool is_baseline = mark == RUN_PINNED || mark == RUN_EXPECTED;
    if (is_baseline && DB_INT(d,
                              "SELECT 1 FROM series_points WHERE report = ? AND status = ?"
                              " AND value IS NOT NULL",
                              number, cell_int(CASE_OK)) == UNKNOWN)
        return db_ok(d, err) && fail(err, ERROR_CONFLICT,
                                     "report %s has no good figure, so it cannot be a baseline; "
                                     "choose a run that did not fail",
                                     id);
    DB_RUN(d, "DELETE FROM run_marks WHERE report = ?", number);
    DB_RUN(d, "DELETE FROM holds WHERE report = ? AND reason = ?", number, cell_text(hold_reason));
    if (mark != RUN_UNMARKED)
        DB_RUN(d, "INSERT INTO run_marks VALUES (?, ?, ?)", number, cell_text(run_mark_name(mark)),
               cell_text(note));
    if (is_baseline)
        DB_RUN(d, "INSERT INTO holds VALUES (?, ?)", number, cell_text(hold_reason));
    return db_commit(d, err);
}
