/* Order statistics and sorting of plain arrays. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* -1, 0 or 1, as comparison functions return. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

typedef struct duration_stats {
    int64_t count, total, min, max;
    double mean, median;
    double deviation; /* of a sample: divided by count - 1, and 0 for one value */
} duration_stats;

/* Linear time. Reorders `values`. With no values, min and max are UNKNOWN and the reals NAN. */
duration_stats stats_of_durations(int64_t *values, size_t count);

/* The middle value, or the mean of the middle two; NAN for no values. Reorders `values`. */
double median_of(double *values, size_t count);

/* The median absolute deviation from `center`. */
double median_deviation(const double *values, size_t count, double center);

void sort_doubles(double *values, size_t count);

/* Stably sorts `indexes` by rising keys[index]; in linear time if they are nearly in order. */
void sort_indexes_by_key(uint32_t *indexes, size_t count, const int64_t *keys);

/* Stably sorts `indexes` by groups[index], each below `group_count`. Returns where each group
 * starts, and the end: group_count + 1 positions to g_free(). */
uint32_t *sort_indexes_by_group(uint32_t *indexes, size_t count, const uint32_t *groups,
                                uint32_t group_count);

/* 0, 1, 2... to g_free(). */
uint32_t *indexes_new(size_t count);

/* The position of the first of the sorted `values` that is at least `wanted`, or `count`. */
size_t lower_bound(const int64_t *values, size_t count, int64_t wanted);

/* The same, and faster the nearer `guess` is. */
size_t lower_bound_near(const int64_t *values, size_t count, int64_t wanted, size_t guess);
