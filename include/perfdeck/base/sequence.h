/* Lining up two sequences of integers by a longest common subsequence. The result is exact, and
 * where several are equally long the choice is fixed, because the order of rows depends on it. Time
 * is a.count * b.count / 32 word operations; memory grows with b.count * sqrt(a.count) bits. */
#pragma once

#include "perfdeck/base/error.h"
#include "perfdeck/base/interner.h"

/* Borrows its items. They may have any value, such as ids from an interner. */
typedef struct sequence {
    const uint32_t *items;
    size_t count;
} sequence;

/* A view of a GArray of uint32_t. */
static inline sequence sequence_of(const GArray *items)
{
    return (sequence){(const uint32_t *)(void *)items->data, items->len};
}

/* A row of two sequences side by side: a position in each, or NONE in one. */
typedef struct aligned_pair {
    uint32_t a, b;
} aligned_pair;

/* Every position of `a` and of `b` once and in order, as a GArray of aligned_pair. The rows that
 * have both are a longest common subsequence. ERROR_LIMIT where that would take too long. */
GArray *sequence_align(sequence a, sequence b, GError **err);

/* A shortest sequence that holds both as subsequences, as a GArray of uint32_t. */
GArray *sequence_merge(sequence a, sequence b, GError **err);

/* Merges each of `parts` in turn into what the earlier ones gave. */
GArray *sequence_fold(const sequence *parts, size_t count, GError **err);

/* For each item of `part`, the first equal row of `merged` after the previous item's row, to
 * g_free(). `part` must be a subsequence of `merged`. */
uint32_t *sequence_place(sequence merged, sequence part);
