/* Which ranks and stage of two traces are asked about, and why they may not be comparable. */
#pragma once

#include "changes.h"

typedef struct rank_pair {
    const rank_windows *sides[SIDE_COUNT];
} rank_pair;

typedef struct question {
    const trace *traces[SIDE_COUNT];
    GArray *ranks[SIDE_COUNT]; /* rank_windows */
    GArray *pairs;             /* rank_pair */
    int stage;                 /* or -1 for any */
    int64_t rank;              /* or UNKNOWN for any */
    double threshold;
} question;

bool has_steps(const question *q, side which);

/* Says so, and returns true, if a side lacks its end and no part of it is surely whole. */
bool refuse_cut_off(const question *q, bool by_steps, comparison_part *out);

/* Says which steps each side has, when they have none in common. */
void refuse_unlike(const question *q, comparison_part *out);

/* Withdraws the verdict on whole traces that may simply hold different amounts of the same work. */
void doubt_lengths(const question *q, const step_changes *c, comparison_part *out);
