/* The quick sorts and selections agree with the obvious ones. */
#include "unit.h"

#include "perfdeck/base/sorting.h"
#include "perfdeck/base/stats.h"

#define SEEDS 300

/* Rising runs with jitter and ties, as profilers write them; with short runs, plain noise. */
static int64_t *random_keys(GRand *random, size_t count)
{
    int64_t *keys = g_new(int64_t, count + 1), level = 0;
    int run_length = 1 << g_rand_int_range(random, 0, 11),
        jitter = 1 << g_rand_int_range(random, 0, 28);
    for (size_t i = 0; i < count; i++) {
        level =
            g_rand_int_range(random, 0, run_length) ? level + 3 : g_rand_int_range(random, 0, 5000);
        keys[i] = level + g_rand_int_range(random, 0, jitter);
    }
    return keys;
}

static void sorting_is_stable(void)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        size_t count = g_rand_int_range(random, 0, 5000);
        g_autofree int64_t *keys = random_keys(random, count);
        for (size_t i = 0; seed % 3 == 0 && i < count; i += 7) /* keys that span all 64 bits */
            keys[i] = i % 2 ? INT64_MAX - keys[i] : INT64_MIN + keys[i];
        g_autofree uint32_t *order = indexes_new(count);
        sort_indexes_by_key(order, count, keys);
        for (size_t i = 1; i < count; i++) {
            g_assert_cmpint(keys[order[i - 1]], <=, keys[order[i]]);
            g_assert_true(keys[order[i - 1]] < keys[order[i]] || order[i - 1] < order[i]);
        }
    }
}
UNIT_TEST("/stats/sorting-is-stable", sorting_is_stable)

static void medians_match_a_sort(void)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        size_t count = g_rand_int_range(random, 1, seed % 2 ? 60 : 2000);
        g_autofree int64_t *values = random_keys(random, count);
        g_autofree double *reals = g_new(double, count);
        for (size_t i = 0; i < count; i++)
            reals[i] = (double)values[i];
        duration_stats stats = stats_of_durations(values, count);
        g_assert_cmpfloat(stats.median, ==, median_of(reals, count));
        g_assert_cmpfloat(stats.min, ==, reals[0]);
        g_assert_cmpfloat(stats.max, ==, reals[count - 1]);
    }
}
UNIT_TEST("/stats/medians-match-a-sort", medians_match_a_sort)
