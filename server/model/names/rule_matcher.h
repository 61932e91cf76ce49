/* Finds the first of many rules that a text meets, in one pass over the text. A trace can have
 * 100,000 kernel names of a kilobyte each, and a search for each keyword would take longer than
 * reading it. For one thread at a time. */
#pragma once

#include "perfdeck/base/text.h"

typedef struct rule_matcher rule_matcher;

rule_matcher *rule_matcher_new(bool ignoring_case);
void rule_matcher_free(rule_matcher *m);

/* A text meets `row` when it holds all of `keywords`, taken literally. */
void rule_matcher_add_all(rule_matcher *m, uint32_t row, const char *const *keywords);

/* A text meets `row` when it holds any of the keywords that blanks separate. `word*` must be a
 * whole word, `^text` must start the text, and `a&b` needs both. */
void rule_matcher_add_any(rule_matcher *m, uint32_t row, const char *keywords);

/* The lowest row that `string` meets, if that is below `met`; else `met`, which may be NONE. */
uint32_t rule_matcher_find(rule_matcher *m, text string, uint32_t met);
