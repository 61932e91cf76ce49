#include "perfdeck/base/sorting.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define FARTHEST_INSERTION 48
#define FEW_RUNS 8
#define SHORT_RUN 80
#define DIGIT_BITS 11
#define DIGIT_VALUES (1 << DIGIT_BITS)

/* Profilers write events nearly in order, and insertion is fastest on that. An index that belongs
 * far back starts a new run instead. Appends where each run ends, or gives up on finding so many
 * that the keys have no order to speak of. */
static bool sort_into_runs(uint32_t *indexes, size_t count, const int64_t *keys, GArray *run_ends)
{
    size_t run_start = 0;
    for (size_t i = 1; i < count; i++) {
        uint32_t index = indexes[i];
        int64_t key = keys[index];
        if (keys[indexes[i - 1]] <= key)
            continue;
        if (i - run_start > FARTHEST_INSERTION && keys[indexes[i - FARTHEST_INSERTION]] > key) {
            if (run_ends->len > FEW_RUNS + i / SHORT_RUN)
                return false;
            run_start = i;
            g_array_append_val(run_ends, i);
        }
        size_t at = i;
        for (; at > run_start && keys[indexes[at - 1]] > key; at--)
            indexes[at] = indexes[at - 1];
        indexes[at] = index;
    }
    g_array_append_val(run_ends, count);
    return true;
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

/* One stable pass, by the digit of each key's distance from `least` that starts at bit `shift`. */
static void place_by_digit(const uint32_t *from, uint32_t *to, size_t count, const int64_t *keys,
                           uint64_t least, int shift)
{
    uint32_t starts[DIGIT_VALUES + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[((keys[from[i]] - least) >> shift) % DIGIT_VALUES + 1]++;
    for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[((keys[from[i]] - least) >> shift) % DIGIT_VALUES]++] = from[i];
}

static void radix_sort(uint32_t *indexes, size_t count, const int64_t *keys)
{
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, keys[indexes[i]]);
        greatest = MAX(greatest, keys[indexes[i]]);
    }
    g_autofree uint32_t *before = g_new(uint32_t, count);
    uint64_t spread = (uint64_t)greatest - (uint64_t)least;
    for (int shift = 0; shift < 64 && spread >> shift; shift += DIGIT_BITS) {
        memcpy(before, indexes, count * sizeof *indexes);
        place_by_digit(before, indexes, count, keys, least, shift);
    }
}

void sort_indexes_by_key(uint32_t *indexes, size_t count, const int64_t *keys)
{
    g_autoptr(GArray) run_ends = g_array_new(FALSE, FALSE, sizeof(size_t));
    if (!sort_into_runs(indexes, count, keys, run_ends)) {
        radix_sort(indexes, count, keys);
        return;
    }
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
