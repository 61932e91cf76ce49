/* Order statistics of plain arrays. */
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
