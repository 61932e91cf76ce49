/* Turns the changes of one stage into the members of a comparison. */
#pragma once

#include "../changes.h"

/* The `kernels` table and the causes. */
void explain_changes(const step_changes *c, const report *const reports[SIDE_COUNT],
                     comparison_part *out);

/* The figures, the headline, and notes on the steps used. Call it once the causes are there. */
void tell_changes(const step_changes *c, comparison_part *out);

/* "Decode", "Prefill"..., to begin a sentence. */
const char *changes_subject(const step_changes *c);

/* What makes the two runs less comparable. */
void list_trace_differences(const trace *const traces[SIDE_COUNT], comparison_part *out);
