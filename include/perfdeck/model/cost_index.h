/* What things cost in a reference, by exact and by bare name. Functions and kernels are matched and
 * scored by the same rules. */
#pragma once

#include "perfdeck/base/text.h"
#include "perfdeck/base/units.h"

typedef struct cost_match {
    double cost;         /* of the costliest candidate, which gives the lowest ratio; or NAN */
    uint32_t candidates; /* 0 for no match */
    uint32_t exact;
    uint32_t item; /* the costliest candidate, counted from 0 in the order added */
} cost_match;

cost_match cost_no_match(void);

typedef struct cost_index cost_index;

cost_index *cost_index_new(void);
void cost_index_free(cost_index *index); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cost_index, cost_index_free)

/* The keys are any bytes. `cost` is NAN when unknown. */
void cost_index_add(cost_index *index, text exact, text bare, double cost);

/* Tries `exact`, then `bare`. */
cost_match cost_index_find(const cost_index *index, text exact, text bare);

/* "=", "~", "~N" for N candidates, or "?". */
formatted cost_match_mark(cost_match match);

/* NAN unless both costs are positive. */
double cost_ratio(double cost, double reference_cost);

/* share x ratio, or the share alone when the ratio is unknown. */
double ranking_score(double share, double ratio);

/* The part of `share` that reaching the reference's cost would save; NAN for an unknown ratio. */
double recoverable_share(double share, double ratio);
