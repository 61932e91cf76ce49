/* What ranks do together. */
#pragma once

#include "perfdeck/model/trace.h"

/* Communication that every member of a group joins, and that ends on all of them together. Sends
 * and receives are not: they pair up two by two, and in no common order. */
bool activity_is_collective(const trace *t, uint32_t activity);

/* The builder's last step. Where steps were only counted, ranks may have begun recording at
 * different ones; this gives the same step the same number on each, or warns that it cannot. */
void align_step_numbers(trace *t, report *r);
