/* Fits levels to the logarithms of a series: the segments of three or more values that minimise the
 * absolute deviations from their medians plus a penalty for each segment.
 *
 * A segment's median is one of the values, so the search runs over (position, level) pairs, as a
 * Viterbi search does. That is exact, and needs no median of any segment. */
#include "perfdeck/analysis/history.h"
#include "perfdeck/base/stats.h"

#include <math.h>

enum {
    MOST_VALUES = 500,
    LEAST_SEGMENT = 3,
    LANES = 8,
    PADDED_VALUES = MOST_VALUES + LANES
};

static const double LEAST_NOISE = 0.001;
static const double PENALTY_FACTOR = 3;

/* Single precision doubles the speed, and its error is far below the least penalty. */
typedef struct level_fit {
    size_t count;
    float y[PADDED_VALUES]; /* from the first, which also pads; these are the candidate levels */
    float penalty;
    float best[MOST_VALUES + 1];  /* the least cost of the first n values */
    float level[MOST_VALUES + 1]; /* of the last segment of that fit */
} level_fit;

static double median_between(const double *values, size_t from, size_t to)
{
    double copy[MOST_VALUES];
    memcpy(copy, values + from, (to - from) * sizeof *copy);
    return median_of(copy, to - from);
}

static double penalty_of(const float *y, size_t count)
{
    double steps[MOST_VALUES];
    for (size_t i = 1; i < count; i++)
        steps[i - 1] = fabsf(y[i] - y[i - 1]);
    return PENALTY_FACTOR * MAX(median_of(steps, count - 1), LEAST_NOISE) * log(count);
}

static void note_best_level(level_fit *fit, size_t end, const float *cost, const float *least)
{
    size_t index = 0;
    for (size_t lane = 1; lane < LANES; lane++)
        index = least[lane] < least[index] ? lane : index;
    fit->best[end] = least[index];
    while (cost[index] != fit->best[end])
        index += LANES;
    fit->level[end] = fit->y[index];
}

/* cost[k] is that of the best fit so far whose last segment lies at level y[k]. The fixed inner
 * loop lets the compiler use vector instructions. */
static void find_least_costs(level_fit *fit)
{
    float cost[PADDED_VALUES];
    for (size_t i = 0; i < fit->count + LANES; i++)
        cost[i] = INFINITY;
    for (size_t end = 0; end < LEAST_SEGMENT; end++)
        fit->best[end] = end == 0 ? 0 : INFINITY;
    for (size_t end = LEAST_SEGMENT; end <= fit->count; end++) {
        float first = fit->y[end - 3], second = fit->y[end - 2], third = fit->y[end - 1];
        float entry = fit->best[end - LEAST_SEGMENT] + fit->penalty;
        float least[LANES];
        for (size_t lane = 0; lane < LANES; lane++)
            least[lane] = INFINITY;
        for (size_t block = 0; block < fit->count; block += LANES) {
            for (size_t lane = 0; lane < LANES; lane++) {
                float level = fit->y[block + lane], stayed = cost[block + lane];
                float started = entry + fabsf(first - level) + fabsf(second - level);
                float total = MIN(stayed, started) + fabsf(third - level);
                cost[block + lane] = total;
                least[lane] = MIN(least[lane], total);
            }
        }
        note_best_level(fit, end, cost, least);
    }
}

/* Where the last segment of the best fit of the first `end` values starts. */
static size_t segment_start(const level_fit *fit, size_t end)
{
    double level = fit->level[end], deviations = 0, least = INFINITY;
    size_t chosen = 0;
    for (size_t start = end; start-- > 0;) {
        deviations += fabs(fit->y[start] - level);
        if (end - start >= LEAST_SEGMENT && fit->best[start] + deviations <= least) {
            least = fit->best[start] + deviations;
            chosen = start;
        }
    }
    return chosen;
}

static double change_between(double from, double to)
{
    return fabs(percent_of(to - from, from));
}

/* `bounds` holds 0, each boundary and the count. */
static void merge_small_steps(GArray *bounds, const double *values, double least_change_percent)
{
    double medians[MOST_VALUES];
    size_t *at = (size_t *)bounds->data;
    for (size_t i = 0; i + 1 < bounds->len; i++)
        medians[i] = median_between(values, at[i], at[i + 1]);
    while (bounds->len > 2) {
        size_t weakest = 1;
        double least = INFINITY;
        for (size_t i = 1; i + 1 < bounds->len; i++) {
            double change = change_between(medians[i - 1], medians[i]);
            weakest = change < least ? i : weakest;
            least = MIN(change, least);
        }
        if (least >= least_change_percent)
            return;
        memmove(medians + weakest, medians + weakest + 1,
                (bounds->len - weakest - 2) * sizeof(double));
        g_array_remove_index(bounds, weakest);
        medians[weakest - 1] = median_between(values, at[weakest - 1], at[weakest]);
    }
}

/* Two values at a new level can borrow the one before them to make a segment, which would blame the
 * wrong run. Such a step waits for its third value. */
static void drop_premature_step(GArray *bounds, const double *values, double least_change_percent)
{
    const size_t *end = &g_array_index(bounds, size_t, bounds->len - 1);
    if (bounds->len < 3 || end[0] - end[-1] != LEAST_SEGMENT)
        return;
    double first = values[end[-1]];
    if (change_between(median_between(values, end[-2], end[-1]), first) < least_change_percent &&
        change_between(median_between(values, end[-1], end[0]), first) >= least_change_percent)
        g_array_remove_index(bounds, bounds->len - 2);
}

/* False if no two levels could be found, or be far enough apart to count. */
static bool prepare_fit(level_fit *fit, const double *values, double least_change_percent)
{
    double lowest = INFINITY, highest = 0;
    for (size_t i = 0; i < fit->count; i++) {
        lowest = MIN(lowest, values[i]);
        highest = MAX(highest, values[i]);
    }
    if (!(percent_of(highest - lowest, lowest) >= least_change_percent))
        return false;
    double origin = log(values[0]);
    for (size_t i = 0; i < fit->count + LANES; i++)
        fit->y[i] = i < fit->count ? log(values[i]) - origin : 0;
    fit->penalty = penalty_of(fit->y, fit->count);
    return true;
}

GArray *change_points(const double *values, size_t count, double least_change_percent)
{
    GArray *bounds = g_array_new(FALSE, FALSE, sizeof(size_t));
    size_t skipped = count - MIN(count, MOST_VALUES);
    level_fit fit;
    fit.count = count - skipped;
    if (count < 2 * LEAST_SEGMENT || !prepare_fit(&fit, values + skipped, least_change_percent))
        return bounds;
    find_least_costs(&fit);
    g_array_append_val(bounds, fit.count);
    for (size_t end = fit.count; end > 0;) {
        end = segment_start(&fit, end);
        g_array_prepend_val(bounds, end);
    }
    merge_small_steps(bounds, values + skipped, least_change_percent);
    drop_premature_step(bounds, values + skipped, least_change_percent);
    g_array_remove_index(g_array_set_size(bounds, bounds->len - 1), 0);
    for (guint i = 0; i < bounds->len; i++)
        g_array_index(bounds, size_t, i) += skipped;
    return bounds;
}
