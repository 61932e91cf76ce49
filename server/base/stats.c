#include "perfdeck/base/stats.h"

#include "perfdeck/base/units.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define SELECT_BITS 8
#define INSERTION_SORT_BELOW 48

static void insertion_sort(int64_t *values, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        int64_t value = values[i];
        size_t at = i;
        for (; at > 0 && values[at - 1] > value; at--)
            values[at] = values[at - 1];
        values[at] = value;
    }
}

static int bit_width(uint64_t value)
{
    return value ? 64 - __builtin_clzll(value) : 0;
}

/* The value of rank `wanted` among values within [min, max]. Each round keeps one of 256 equal
 * parts of the range, so no input can make it slow. */
static int64_t select_rank(int64_t *values, size_t count, size_t wanted, int64_t min, int64_t max)
{
    uint64_t low = min;
    int width = bit_width((uint64_t)max - low);
    while (width > 0 && count >= INSERTION_SORT_BELOW) {
        width = MAX(width - SELECT_BITS, 0);
        size_t sizes[1 << SELECT_BITS] = {0}, part = 0, kept = 0;
        for (size_t i = 0; i < count; i++)
            sizes[(values[i] - low) >> width]++;
        for (; wanted >= sizes[part]; part++)
            wanted -= sizes[part];
        for (size_t i = 0; i < count; i++) {
            int64_t value = values[i];
            values[i] = values[kept];
            values[kept] = value;
            kept += (value - low) >> width == part;
        }
        count = kept;
        low += (uint64_t)part << width;
    }
    if (width > 0)
        insertion_sort(values, count);
    return values[wanted];
}

static double median_of_durations(int64_t *values, size_t count, int64_t min, int64_t max)
{
    int64_t upper = select_rank(values, count, count / 2, min, max);
    if (count % 2)
        return upper;
    int64_t lower = min;
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        below += values[i] < upper;
        lower = MAX(lower, values[i] < upper ? values[i] : min);
    }
    return below < count / 2 ? upper : ((double)lower + upper) / 2;
}

duration_stats stats_of_durations(int64_t *values, size_t count)
{
    if (!count)
        return (duration_stats){0, 0, UNKNOWN, UNKNOWN, NAN, NAN, NAN};
    duration_stats stats = {.count = count, .min = values[0], .max = values[0]};
    for (size_t i = 0; i < count; i++) {
        stats.total += values[i];
        stats.min = MIN(stats.min, values[i]);
        stats.max = MAX(stats.max, values[i]);
    }
    stats.mean = (double)stats.total / count;
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - stats.mean) * (values[i] - stats.mean);
    stats.deviation = count > 1 ? sqrt(squares / (count - 1)) : 0;
    stats.median = median_of_durations(values, count, stats.min, stats.max);
    return stats;
}

static int compare_doubles(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return COMPARE(left, right);
}

void sort_doubles(double *values, size_t count)
{
    if (count)
        qsort(values, count, sizeof *values, compare_doubles);
}

double median_of(double *values, size_t count)
{
    sort_doubles(values, count);
    return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : NAN;
}

double median_deviation(const double *values, size_t count, double center)
{
    g_autofree double *distances = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        distances[i] = fabs(values[i] - center);
    return median_of(distances, count);
}

/* Profilers write events nearly in order, and insertion is fastest on that. An index that belongs
 * far back starts a new run instead. Appends where each run ends. */
static void sort_into_runs(uint32_t *indexes, size_t count, const int64_t *keys, GArray *run_ends)
{
    size_t run_start = 0;
    for (size_t i = 1; i < count; i++) {
        uint32_t index = indexes[i];
        int64_t key = keys[index];
        if (keys[indexes[i - 1]] <= key)
            continue;
        if (i - run_start > INSERTION_SORT_BELOW && keys[indexes[i - INSERTION_SORT_BELOW]] > key) {
            run_start = i;
            g_array_append_val(run_ends, i);
        }
        size_t at = i;
        for (; at > run_start && keys[indexes[at - 1]] > key; at--)
            indexes[at] = indexes[at - 1];
        indexes[at] = index;
    }
    g_array_append_val(run_ends, count);
}

/* Merges the run from `left` with the one from `right` to `end`. Only where they overlap does
 * anything move, and in a trace that is seldom far. */
static void merge_runs(uint32_t *left, const uint32_t *right, const uint32_t *end,
                       const int64_t *keys, uint32_t *spare)
{
    for (size_t unsure = right - left; unsure > 0; unsure /= 2) {
        if (keys[left[unsure / 2]] <= keys[*right])
            left += unsure - unsure / 2;
    }
    const uint32_t *moved = spare, *moved_end = mempcpy(spare, left, (right - left) * sizeof *left);
    while (moved < moved_end && right < end)
        *left++ = keys[*right] < keys[*moved] ? *right++ : *moved++;
    memcpy(left, moved, (moved_end - moved) * sizeof *left);
}

void sort_indexes_by_key(uint32_t *indexes, size_t count, const int64_t *keys)
{
    g_autoptr(GArray) run_ends = g_array_new(FALSE, FALSE, sizeof(size_t));
    sort_into_runs(indexes, count, keys, run_ends);
    const size_t *ends = (const size_t *)run_ends->data, runs = run_ends->len;
    g_autofree uint32_t *spare = runs > 1 ? g_new(uint32_t, count) : NULL;
    for (size_t width = 1; width < runs; width *= 2) {
        for (size_t first = 0; first + width < runs; first += 2 * width)
            merge_runs(indexes + (first ? ends[first - 1] : 0), indexes + ends[first + width - 1],
                       indexes + ends[MIN(first + 2 * width, runs) - 1], keys, spare);
    }
}

uint32_t *sort_indexes_by_group(uint32_t *indexes, size_t count, const uint32_t *groups,
                                uint32_t group_count)
{
    /* Counted two places up: one place makes starts, and the placing uses up the other. */
    uint32_t *starts = g_new0(uint32_t, (size_t)group_count + 2);
    g_autofree uint32_t *unsorted = g_memdup2(indexes, count * sizeof *indexes);
    for (size_t i = 0; i < count; i++)
        starts[groups[unsorted[i]] + 2]++;
    for (size_t group = 2; group < (size_t)group_count + 2; group++)
        starts[group] += starts[group - 1];
    for (size_t i = 0; i < count; i++)
        indexes[starts[groups[unsorted[i]] + 1]++] = unsorted[i];
    return starts;
}

uint32_t *indexes_new(size_t count)
{
    uint32_t *indexes = g_new(uint32_t, count + 1);
    for (size_t i = 0; i < count; i++)
        indexes[i] = i;
    return indexes;
}

size_t lower_bound(const int64_t *values, size_t count, int64_t wanted)
{
    size_t low = 0;
    while (count > 0) {
        size_t half = count / 2;
        bool before = values[low + half] < wanted;
        low = before ? low + count - half : low;
        count = half;
    }
    return low;
}

size_t lower_bound_near(const int64_t *values, size_t count, int64_t wanted, size_t guess)
{
    size_t low = MIN(guess, count), high = low;
    for (size_t stride = 4; low > 0 && values[low - 1] >= wanted; stride *= 4) {
        high = low;
        low -= MIN(stride, low);
    }
    for (size_t stride = 4; high < count && values[high] < wanted; stride *= 4) {
        low = high;
        high += MIN(stride, count - high);
    }
    return low + lower_bound(values + low, high - low, wanted);
}
