/* Longest common subsequences, 64 cells at a time.
 *
 * Let L(i, j) be the length for the first i items of a and the first j of b. Row i is a bit vector
 * whose bit j - 1 is set where L(i, j) = L(i, j - 1), and one addition with carry turns it into row
 * i + 1. Only every sqrt(m)-th row is kept; the walk back recomputes one block of rows at a time.
 */
#include "perfdeck/base/sequence.h"

#include "perfdeck/base/sorting.h"
#include "perfdeck/base/units.h"

#include <math.h>

#define WORD_BITS 64
#define MAX_CELLS 1e11 /* a few seconds */
#define CELLS_AN_ITEM                                                                              \
    500 /* what handling one item costs, so that a fold of many is bounded too                     \
         */

/* Where each value occurs in b. Only values with at least one occurrence a word have a stored mask,
 * so there are at most 64 of those; the mask of a rare one is drawn in `scratch` when needed. */
typedef struct occurrences {
    interner *values;
    uint32_t *positions, *starts; /* positions by value */
    uint64_t **masks;
    uint64_t *scratch;
    size_t words;
} occurrences;

typedef struct walk {
    sequence a, b;
    size_t i, j;   /* how many items of each are not yet emitted */
    GArray *pairs; /* filled from its end */
    size_t first_pair;
} walk;

static size_t words_for(size_t bits)
{
    return (bits + WORD_BITS - 1) / WORD_BITS;
}

static void flip_positions(const occurrences *in_b, uint32_t value, uint64_t *mask)
{
    for (uint32_t k = in_b->starts[value]; k < in_b->starts[value + 1]; k++) {
        uint32_t position = in_b->positions[k];
        mask[position / WORD_BITS] ^= UINT64_C(1) << (position % WORD_BITS);
    }
}

static occurrences occurrences_in(sequence b)
{
    occurrences in_b = {.values = interner_new(), .words = words_for(b.count)};
    g_autofree uint32_t *value_at = g_new(uint32_t, b.count);
    for (size_t j = 0; j < b.count; j++)
        value_at[j] = interner_add(in_b.values, BYTES_OF(b.items[j]));

    uint32_t value_count = interner_count(in_b.values);
    in_b.positions = indexes_new(b.count);
    in_b.starts = sort_indexes_by_group(in_b.positions, b.count, value_at, value_count);
    in_b.scratch = g_new0(uint64_t, in_b.words);
    in_b.masks = g_new0(uint64_t *, value_count);
    for (uint32_t value = 0; value < value_count; value++) {
        if (in_b.starts[value + 1] - in_b.starts[value] < in_b.words)
            continue;
        in_b.masks[value] = g_new0(uint64_t, in_b.words);
        flip_positions(&in_b, value, in_b.masks[value]);
    }
    return in_b;
}

static void occurrences_clear(occurrences *in_b)
{
    for (uint32_t value = 0; value < interner_count(in_b->values); value++)
        g_free(in_b->masks[value]);
    interner_free(in_b->values);
    g_free(in_b->positions);
    g_free(in_b->starts);
    g_free(in_b->masks);
    g_free(in_b->scratch);
}

static void advance_row(const uint64_t *row, const uint64_t *matches, size_t words, uint64_t *next)
{
    uint64_t carry = 0;
    for (size_t w = 0; w < words; w++) {
        uint64_t bits = row[w];
        uint64_t partial = bits + (bits & matches[w]);
        uint64_t sum = partial + carry;
        carry = (partial < bits) | (sum < partial);
        next[w] = sum | (bits & ~matches[w]);
    }
}

/* The first `words` of the row that follows `row` when a goes on with `item`. May work in place. */
static void next_row(const occurrences *in_b, uint32_t item, const uint64_t *row, size_t words,
                     uint64_t *next)
{
    uint32_t value = interner_find(in_b->values, BYTES_OF(item));
    if (value == NONE) {
        memmove(next, row, words * sizeof *row);
    } else if (in_b->masks[value]) {
        advance_row(row, in_b->masks[value], words, next);
    } else {
        flip_positions(in_b, value, in_b->scratch);
        advance_row(row, in_b->scratch, words, next);
        flip_positions(in_b, value, in_b->scratch);
    }
}

/* Rows 0, block, 2 * block... below `row_count`. */
static uint64_t *kept_rows(const occurrences *in_b, sequence a, size_t row_count, size_t block)
{
    size_t count = (row_count + block - 1) / block;
    uint64_t *kept = g_new(uint64_t, count * in_b->words);
    memset(kept, 0xff, in_b->words * sizeof *kept);
    for (size_t k = 1; k < count; k++) {
        uint64_t *row = kept + k * in_b->words;
        memcpy(row, row - in_b->words, in_b->words * sizeof *row);
        for (size_t i = (k - 1) * block; i < k * block; i++)
            next_row(in_b, a.items[i], row, in_b->words, row);
    }
    return kept;
}

static void emit(walk *w, bool from_a, bool from_b)
{
    aligned_pair *pair = &g_array_index(w->pairs, aligned_pair, --w->first_pair);
    pair->a = from_a ? --w->i : NONE;
    pair->b = from_b ? --w->j : NONE;
}

static bool last_items_agree(const walk *w)
{
    return w->a.items[w->i - 1] == w->b.items[w->j - 1];
}

/* Walks back to row `base`. `rows` holds the rows from `base` on, `words` apart. */
static void walk_block(walk *w, const uint64_t *rows, size_t words, size_t base)
{
    while (w->i > base && w->j > 0) {
        const uint64_t *row = rows + (w->i - base) * words;
        bool b_is_spare = (row[(w->j - 1) / WORD_BITS] >> ((w->j - 1) % WORD_BITS)) & 1;
        if (last_items_agree(w))
            emit(w, true, true);
        else
            emit(w, !b_is_spare, b_is_spare);
    }
}

static void walk_table(walk *w)
{
    occurrences in_b = occurrences_in((sequence){w->b.items, w->j});
    size_t block = (size_t)sqrt((double)w->i);
    g_autofree uint64_t *kept = kept_rows(&in_b, w->a, w->i, block);
    g_autofree uint64_t *rows = g_new(uint64_t, (block + 1) * in_b.words);
    while (w->i > 0 && w->j > 0) {
        size_t base = (w->i - 1) / block * block;
        size_t words = words_for(w->j); /* later columns are behind us */
        memcpy(rows, kept + base / block * in_b.words, words * sizeof *rows);
        for (size_t i = base; i < w->i; i++) {
            uint64_t *row = rows + (i - base) * words;
            next_row(&in_b, w->a.items[i], row, words, row + words);
        }
        walk_block(w, rows, words, base);
    }
    occurrences_clear(&in_b);
}

/* `cells_left` is what the caller may still spend. */
static GArray *align_within(sequence a, sequence b, double *cells_left, GError **err)
{
    size_t most = a.count + b.count;
    g_autoptr(GArray) pairs = g_array_sized_new(false, false, sizeof(aligned_pair), most);
    walk w = {a, b, a.count, b.count, g_array_set_size(pairs, most), most};
    while (w.i > 0 && w.j > 0 && last_items_agree(&w))
        emit(&w, true, true);

    *cells_left -= (double)w.i * (double)w.j + CELLS_AN_ITEM * (double)most;
    if (*cells_left < 0) {
        fail(err, ERROR_LIMIT, "sequences of %s and %s items are too long to line up; choose fewer",
             format_count((int64_t)a.count).text, format_count((int64_t)b.count).text);
        return NULL;
    }
    if (w.i > 0 && w.j > 0)
        walk_table(&w);
    while (w.i > 0 || w.j > 0)
        emit(&w, w.j == 0, w.j > 0);
    if (w.first_pair > 0)
        g_array_remove_range(pairs, 0, w.first_pair);
    return g_steal_pointer(&pairs);
}

GArray *sequence_align(sequence a, sequence b, GError **err)
{
    double cells_left = MAX_CELLS;
    return align_within(a, b, &cells_left, err);
}

GArray *sequence_fold(const sequence *parts, size_t count, GError **err)
{
    double cells_left = MAX_CELLS;
    g_autoptr(GArray) merged = g_array_new(false, false, sizeof(uint32_t));
    for (size_t p = 0; p < count; p++) {
        sequence a = sequence_of(merged);
        g_autoptr(GArray) pairs = align_within(a, parts[p], &cells_left, err);
        if (!pairs)
            return NULL;
        GArray *longer = g_array_sized_new(false, false, sizeof(uint32_t), pairs->len);
        for (size_t k = 0; k < pairs->len; k++) {
            aligned_pair pair = g_array_index(pairs, aligned_pair, k);
            g_array_append_vals(longer, pair.a != NONE ? &a.items[pair.a] : &parts[p].items[pair.b],
                                1);
        }
        g_array_unref(merged);
        merged = longer;
    }
    return g_steal_pointer(&merged);
}

GArray *sequence_merge(sequence a, sequence b, GError **err)
{
    return sequence_fold((sequence[]){a, b}, 2, err);
}

uint32_t *sequence_place(sequence merged, sequence part)
{
    uint32_t *rows = g_new(uint32_t, part.count);
    size_t placed = 0;
    for (size_t row = 0; row < merged.count && placed < part.count; row++) {
        if (merged.items[row] == part.items[placed])
            rows[placed++] = row;
    }
    g_assert(placed == part.count);
    return rows;
}
