/* Puts ranks that were recorded on different clocks on one axis. */
#pragma once

#include "perfdeck/model/trace.h"

/* For each of trace.processes, what to add to its times so that matched collectives end together
 * with the lowest rank's; 0 where none match. To g_free(). It reads only the first few thousand
 * collectives of each rank, so it may be called for every request. */
int64_t *rank_clock_offsets(const trace *t);
