/* Finds any of many keywords in one pass over a text. A trace can have 100,000 kernel names of a
 * kilobyte each, and a search for each keyword would take longer than reading it. */
#pragma once

#include "perfdeck/base/text.h"

typedef struct keyword_set keyword_set;

/* Called with the keyword's number and where it was found. */
typedef void (*keyword_visitor)(uint32_t keyword, text found, void *context);

keyword_set *keyword_set_new(bool ignoring_case);
void keyword_set_free(keyword_set *set);

/* Keywords are numbered from 0. `spelling` is borrowed, and not empty. */
void keyword_set_add(keyword_set *set, text spelling);

void keyword_set_search(const keyword_set *set, text string, keyword_visitor visit, void *context);
