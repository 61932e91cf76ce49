/* Small samples need the exact distribution: five against five can reach p = 0.008, which the
 * normal approximation puts at 0.012. */
#include "perfdeck/analysis/history.h"
#include "perfdeck/base/stats.h"

#include <math.h>

enum {
    MOST_EXACT_PAIRS = 400
};

/* The share of all orders of the values in which at most `u` pairs are inverted. Their counts are
 * the coefficients of a Gaussian binomial, built here one factor at a time. */
static double exact_tail(size_t a_count, size_t b_count, size_t u)
{
    double orders[MOST_EXACT_PAIRS + 1] = {1};
    size_t pairs = a_count * b_count;
    for (size_t i = 1; i <= a_count; i++) {
        for (size_t k = pairs; k >= b_count + i; k--)
            orders[k] -= orders[k - b_count - i];
        for (size_t k = i; k <= pairs; k++)
            orders[k] += orders[k - i];
    }
    double tail = 0, all = 0;
    for (size_t k = 0; k <= pairs; k++) {
        all += orders[k];
        tail += k <= u ? orders[k] : 0;
    }
    return tail / all;
}

/* Ties count half. The variance is not corrected for them, which errs towards "no change". */
static double inverted_pairs(const double *a, size_t a_count, const double *b, size_t b_count)
{
    g_autofree double *left = g_memdup2(a, a_count * sizeof *a);
    g_autofree double *right = g_memdup2(b, b_count * sizeof *b);
    sort_doubles(left, a_count);
    sort_doubles(right, b_count);
    double pairs = 0;
    for (size_t i = 0, below = 0, not_above = 0; i < a_count; i++) {
        while (below < b_count && right[below] < left[i])
            below++;
        while (not_above < b_count && right[not_above] <= left[i])
            not_above++;
        pairs += (double)(below + not_above) / 2;
    }
    return pairs;
}

double mann_whitney_p(const double *a, size_t a_count, const double *b, size_t b_count)
{
    double pairs = (double)a_count * b_count, u = inverted_pairs(a, a_count, b, b_count);
    u = MIN(u, pairs - u);
    if (pairs <= MOST_EXACT_PAIRS)
        return fmin(1, 2 * exact_tail(a_count, b_count, (size_t)ceil(u)));
    double deviation = sqrt(pairs * (a_count + b_count + 1) / 12);
    return fmin(1, erfc((pairs / 2 - u - 0.5) / deviation / G_SQRT2));
}
