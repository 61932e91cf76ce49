/* Findings that name their fix. Each looks at one GPU of one recording. */
#pragma once

#include "../search.h"
#include "perfdeck/model/grouping.h"

typedef struct advice_case {
    finding_search *search;
    const trace *trace;
    uint32_t device;
    index_range activities;
    bool amd;
    double capability, sms; /* NAN where unknown; the first is NVIDIA's */
    bool *claimed;          /* by activity: an earlier finding has its time at stake */
} advice_case;

/* The activities that one fix would shorten. */
typedef struct savings {
    advice_case *of;
    grouping *kernels; /* of the time saved */
    GArray *activities;
    int64_t own_ns, stake_ns; /* what they take, and the GPU's time that the fix would free */
    int64_t most_ns;
    uint32_t example; /* the one that would save most */
} savings;

savings savings_new(advice_case *c);
void savings_clear(savings *s);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(savings, savings_clear)

/* `saved` is the part of its time that would go, from 0 to 1. A claimed activity is left out. */
void savings_add(savings *s, uint32_t activity, double saved);

bool is_worth_advice(const advice_case *c, int64_t stake_ns);

/* "12.0 ms, 31% of the GPU's busy time" */
const char *phrase_time_taken(const savings *s);

/* Fills in the time at stake and the experiment, and unless `f` has them the line and the table.
 * Reports it, and claims its activities. Terms in `f.scale` join the experiment. */
void advise(savings *s, finding f);

/* By kernel: whether `test` accepts it. To g_free(); NULL if it accepts none. */
typedef bool kernel_test(const advice_case *c, const char *name, const char *category);
bool *choose_kernels(const advice_case *c, kernel_test *test);

/* Whether `name` has one of `words`, which have two letters or more and end with NULL. */
bool has_any(const char *name, const char *const *words);
#define HAS_ANY(name, ...) has_any(name, (const char *const[]){__VA_ARGS__, NULL})

/* Whether an activity's operator, or one around that, has `part` in its name. */
bool runs_within(const trace *t, uint32_t activity, const char *part);

/* The last two sizes of the last two matrices among an operator's inputs, and their batch. */
typedef struct product_shape {
    int64_t batch, m, k, n; /* 0 if they are no product */
} product_shape;
product_shape product_shape_of(const trace *t, uint32_t activity);

/* Whether a product or convolution has inputs of 16 bits or fewer, by its name. */
bool is_half_precision(const char *name);

/* NVIDIA's compute capability that a library's kernel is written for, or NAN. */
double capability_in_name(const char *name);

void advise_on_attention(advice_case *c);
void advise_on_precision(advice_case *c);
void advise_on_alignment(advice_case *c);
void advise_on_layout(advice_case *c);
void advise_on_optimizer(advice_case *c);
void advise_on_allocation(advice_case *c);
void advise_on_blocks(advice_case *c);
