/* The `overlap` table: kernels that run alone and could be hidden, and those hidden already. */
#include "overlap.h"

#include "../kernel_class.h"

#define MIN_TOTAL_NS (5 * NS_PER_US)
#define HEADROOM_EXCLUSIVE_SHARE 45.0
#define HIDDEN_SHARE 65.0
#define ROWS_PER_VERDICT 5
#define NOT_A_CANDIDATE (-1)

typedef enum verdict {
    VERDICT_HEADROOM,
    VERDICT_HIDDEN,
} verdict;

/* In twentieths: how much a nanosecond of exclusive time is worth winning back. */
static const int64_t headroom_weights[] = {
    [CLASS_COMMUNICATION] = 26, [CLASS_MEMORY] = 23, [CLASS_ELEMENTWISE] = 20, [CLASS_OTHER] = 16};

static const column columns[] = {
    {"stage", "Stage", COLUMN_TEXT},
    {"priority", "Priority", COLUMN_TEXT},
    {"verdict", "Verdict", COLUMN_TEXT},
    KERNEL_COLUMNS,
    {"category", "Category", COLUMN_TEXT, true, ROLE_CATEGORY},
    {"total_ns", "GPU time", COLUMN_DURATION},
    {"share", "Share of busy", COLUMN_PERCENT},
    {"exclusive_ns", "Exclusive time", COLUMN_DURATION, true},
    {"exclusive_share", "Exclusive", COLUMN_PERCENT},
    {"hidden_ns", "Hidden time", COLUMN_DURATION, true},
    {"hidden_share", "Hidden", COLUMN_PERCENT, true},
    {"risk", "Dependency risk", COLUMN_TEXT},
    {"recommendation", "Recommendation", COLUMN_TEXT},
    SITE_COLUMN,
};

static int64_t score_of(const group *launches, verdict v)
{
    const hidden_time *time = group_data(launches);
    kernel_class class =
        class_of_kernel(launches->trace, launches->trace->activities.kernel[launches->row]);
    if (launches->total < MIN_TOTAL_NS || class == CLASS_COMPUTE)
        return NOT_A_CANDIDATE;
    int64_t exclusive_ns = launches->total - time->hidden_ns;
    if (v == VERDICT_HEADROOM &&
        percent_of(exclusive_ns, launches->total) >= HEADROOM_EXCLUSIVE_SHARE)
        return exclusive_ns * headroom_weights[class];
    if (v == VERDICT_HIDDEN && percent_of(time->hidden_ns, launches->total) >= HIDDEN_SHARE &&
        (class == CLASS_ELEMENTWISE || class == CLASS_MEMORY))
        return time->hidden_ns + time->under_compute_ns;
    return NOT_A_CANDIDATE;
}

typedef struct advice {
    const char *priority, *verdict, *recommendation;
} advice;

static advice advise(verdict v, dependency_risk risk, const trace_kernel *kernel)
{
    if (v == VERDICT_HIDDEN)
        return (advice){"P4", "low-roi-hidden", "skip"};
    if (risk != RISK_LOW)
        return (advice){"P2", "headroom", "check deps"};
    bool moves_data = kernel->work == WORK_COMMUNICATION || kernel->kind == ACTIVITY_COPY;
    return (advice){"P1", "headroom", moves_data ? "try overlap" : "try fusion"};
}

/* The risk is judged at the kernel's longest launch. */
static void add_row(table *out, const group *launches, verdict v, site_index *sites,
                    int64_t busy_ns)
{
    static const char *const risk_names[] = {"low", "unclear", "high"};
    const trace *t = launches->trace;
    const trace_kernel *kernel = activity_kernel(t, launches->row);
    int64_t total_ns = launches->total,
            hidden_ns = ((hidden_time *)group_data(launches))->hidden_ns;
    if (percent_of(total_ns, busy_ns) < MIN_SHOWN_SHARE)
        return;
    dependency_risk risk = dependency_risk_of(sites, t, launches->row);
    advice a = advise(v, risk, kernel);
    TABLE_ADD(
        out, cell_borrowed(stage_names[launches->key.part[1]]), cell_borrowed(a.priority),
        cell_borrowed(a.verdict), KERNEL_CELLS(t, kernel), cell_of_string(t, kernel->category),
        cell_int(total_ns), cell_real(percent_of(total_ns, busy_ns)),
        cell_int(total_ns - hidden_ns), cell_real(percent_of(total_ns - hidden_ns, total_ns)),
        cell_int(hidden_ns), cell_real(percent_of(hidden_ns, total_ns)),
        cell_borrowed(risk_names[risk]), cell_borrowed(a.recommendation),
        cell_borrowed(site_index_find(sites, t, t->activities.kernel[launches->row]).main.site));
}

static void add_stage(table *out, const grouping *kernels, stage which, site_index *sites,
                      int64_t busy_ns)
{
    for (verdict v = VERDICT_HEADROOM; v <= VERDICT_HIDDEN; v++) {
        g_autoptr(grouping) scores = grouping_new(0, SUM_VALUES);
        for (uint32_t i = 0; i < grouping_count(kernels); i++) {
            const group *launches = grouping_at(kernels, i);
            if (launches->key.part[1] == which && score_of(launches, v) != NOT_A_CANDIDATE)
                grouping_add(scores, GROUP_KEY(i), score_of(launches, v), NULL, i);
        }
        for (uint32_t i = 0; i < MIN(grouping_count(scores), ROWS_PER_VERDICT); i++)
            add_row(out, grouping_at(kernels, grouping_ranked(scores, i)->row), v, sites, busy_ns);
    }
}

static table *build_overlap(const question_call *q, G_GNUC_UNUSED GError **err)
{
    g_autoptr(grouping) kernels = grouping_new(sizeof(hidden_time), SUM_VALUES);
    int64_t busy_ns[STAGE_COUNT] = {0};
    site_index *sites[STAGE_COUNT];
    for (stage which = 0; which < STAGE_COUNT; which++)
        sites[which] = site_index_new(NULL);
    FOR_EACH_SCOPE (scope, report_traces(q->report), q->params) {
        for (uint32_t d = 0; d < scope->device_count; d++)
            add_hidden_times(kernels, busy_ns, scope->trace, &scope->devices[d]);
        for (stage which = 0; which < STAGE_COUNT; which++) {
            if (busy_ns[which])
                site_index_add(sites[which], scope, activity_is_in_stage, &which);
        }
    }
    table *out = question_table(q);
    for (stage which = 0; which < STAGE_COUNT; which++) {
        add_stage(out, kernels, which, sites[which], busy_ns[which]);
        site_index_free(sites[which]);
    }
    if (table_row_count(out) == 0)
        table_set_note(out, "No kernel that could be overlapped reaches 1%% of busy time.");
    return out;
}

const question overlap_table = {
    "overlap",
    "Which kernels could overlap with other work, and which already do",
    .scoped = true,
    .columns = COLUMNS(columns),
    .available = has_activities,
    .build_table = build_overlap,
};
