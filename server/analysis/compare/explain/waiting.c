/* A collective's exposed time is its transfer, and the wait for the rank that joined last. */
#include "causes.h"

#include "../../trace/ranks/matching.h"

#include <math.h>

/* Adds a side's waiting to `by_change`, and to the groups of `by_rank`. False if nothing matched.
 */
static bool add_waiting(const step_changes *c, const trace_set *set, side which, double *by_change,
                        grouping *by_rank)
{
    g_autoptr(collective_matches) matches = match_collectives(set);
    const GArray *windows = c->samples.sides[which].windows;
    bool matched = false;
    for (size_t w = 0; w < windows->len; w++) {
        const step_window *window = window_at(windows, w);
        const trace *t = window->trace;
        index_range rows = window_collectives(window);
        for (uint32_t row = rows.first; row < rows.end; row++) {
            const matched_collective *one = matched_at(matches, t, row);
            const trace_collective *own = &t->collectives.at[row];
            double wait_ns = one ? window->weight * exposed_wait_ns(one, own) : 0;
            matched |= one != NULL;
            if (wait_ns == 0)
                continue;
            by_change[c->change_of[account_owner_of(c->account, which, t, own->kernel)]] += wait_ns;
            ((double *)group_data(grouping_group(by_rank, GROUP_KEY(one->last_rank))))[which] +=
                wait_ns;
        }
    }
    return matched;
}

void split_off_waiting(const step_changes *c, const report *const reports[SIDE_COUNT],
                       GArray *causes)
{
    g_autoptr(grouping) by_rank = grouping_new(SIDE_COUNT * sizeof(double), SUM_VALUES);
    size_t count = c->changes->len;
    g_autofree double *by_change = g_new0(double, SIDE_COUNT *count);
    for (side i = 0; i < SIDE_COUNT; i++) {
        const trace_set *set = report_traces(reports[i]);
        if (set->rank_count < 2 || !add_waiting(c, set, i, by_change + i * count, by_rank))
            return;
    }
    for (size_t i = 0; i < count; i++) {
        change_cause *cause = cause_at(causes, i);
        if (by_change[i] + by_change[count + i] == 0)
            continue;
        cause->ns[SIDE_BASE] -= by_change[i];
        cause->ns[SIDE_NEW] -= by_change[count + i];
        cause->detail =
            g_strdup_printf("transfer %s → %s", format_duration(llround(cause->ns[SIDE_BASE])).text,
                            format_duration(llround(cause->ns[SIDE_NEW])).text);
    }
    for (uint32_t i = 0; i < grouping_count(by_rank); i++) {
        const group *rank = grouping_at(by_rank, i);
        const double *ns = group_data(rank);
        change_cause cause = {OWNER_COMMUNICATION,
                              "communication",
                              {ns[SIDE_BASE], ns[SIDE_NEW]},
                              .label = g_strdup_printf("waiting for rank %u", rank->key.part[0])};
        g_array_append_val(causes, cause);
    }
}
