/* What the searches for findings share. Each adds what it sees on each GPU of each recording; of
 * one kind only the finding with the most at stake is reported. */
#pragma once

#include "../common/lookups.h"
#include "perfdeck/analysis/overview.h"
#include "perfdeck/analysis/trace_scope.h"
#include "perfdeck/base/units.h"

typedef struct finding_search {
    const report *report;
    const trace_set *set;
    const trace *trace; /* the recording being searched, with its events open */
    GArray *candidates;
    GPtrArray *texts;
    const struct roofline *roofline; /* of the GPU that the report opens on; NULL without shapes */
    struct grouping *explained;      /* by operator name: own_ns for which a fix has been named */
} finding_search;

/* Formats a text that lasts as long as the search. */
const char *phrase(finding_search *s, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A name from the trace, cut to fit a sentence. */
const char *phrase_name(finding_search *s, const char *name);
const char *phrase_times(finding_search *s, int64_t count); /* "once", "12 times" */

/* A query that also points the timeline at an interval of the recording. Takes `query`, which may
 * be NULL. */
json_t *query_at(const finding_search *s, json_t *query, int64_t from_ns, int64_t to_ns);

/* `device` is where in the recording it was seen, or NONE; its rank and ordinal join the query. */
void add_finding(finding_search *s, uint32_t device, finding f);

/* The same, for a finding that is reported beside any others of its kind. */
void add_further_finding(finding_search *s, uint32_t device, finding f);

/* The source line of an activity, or of most of a kernel's time in a scope; or NULL. */
const char *site_of_activity(finding_search *s, uint32_t activity);
const char *site_of_kernel(finding_search *s, const params *scope, const char *name);

static inline bool is_compute_kernel(const trace_kernel *kernel)
{
    return kernel->kind == ACTIVITY_KERNEL && kernel->work == WORK_COMPUTE;
}

/* For advice that fits the vendor, and proposes nothing that is in use. */
bool runs_on_amd(const trace *t);
bool runs_on_nvidia(const trace *t);
bool uses_inductor(const trace *t);
bool could_use_inductor(const trace *t); /* it is a PyTorch program that does not yet */

/* A device that the program barely uses idles by design, so only those that carry load are judged.
 */
bool carries_load(const trace *t, uint32_t device);

/* Whether so many kernels are missing that the recording's idle time means nothing. */
bool lacks_device_work(const trace *t);

/* The searches of one recording. Each is apart from the others. */
void find_lost_launches(finding_search *s);
void find_outlier_steps(finding_search *s);
void find_exposed_transfers(finding_search *s);
void find_known_fixes(finding_search *s); /* on its busiest device */

/* The time of an operator that those have named a fix for. */
int64_t explained_ns(finding_search *s, const char *op);

/* Returns the idle time of the busiest device that is probably work which the trace lacks. */
int64_t find_idle_causes(finding_search *s);

/* The searches of the whole report. Ranks run the same kernels, so those are judged on the GPU that
 * the report opens on. `unrecorded_ns` is of that GPU, and `p` chooses it. */
void report_graph_capture(finding_search *s);
void find_missing_ranks(finding_search *s);
void find_kernel_problems(finding_search *s, const params *p, int64_t unrecorded_ns);
void find_missed_fusions(finding_search *s, const params *p);
void add_recording_hints(const report *r, overview *out);
