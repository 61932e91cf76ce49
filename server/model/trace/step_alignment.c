/* Ranks finish a step's last collective together. So the times between those ends are the same on
 * every rank, whatever its clock says, and their small changes from step to step tell which steps
 * belong together. Where the rhythm is too even for that, clocks that agree decide. */
#include "perfdeck/model/collectives.h"

#include "perfdeck/base/units.h"

#include <math.h>

#define STEPS_READ 512 /* of each rank */
#define FEWEST_PERIODS 3
#define CLEAR_LEAD 4       /* times closer than any other shift, for the rhythm to decide */
#define CLOCK_SHARE 0.1    /* of a step, within which clocks count as agreeing */
#define CLOCK_GRAIN_NS 100 /* smaller differences between rhythms mean nothing */

typedef struct recording {
    index_range steps;
    const int64_t *ends_ns; /* of each step's last collective, or UNKNOWN */
    int64_t count;          /* of those that are read */
    int64_t shift;          /* what to add to its numbers */
} recording;

bool activity_is_collective(const trace *t, uint32_t activity)
{
    if (activity_kernel(t, activity)->work != WORK_COMMUNICATION)
        return false;
    const char *name = trace_string(t, activity_launch(t, activity)->collective);
    return !g_str_has_prefix(name, "send") && !g_str_has_prefix(name, "recv");
}

/* By step, to g_free(). */
static int64_t *last_collective_ends(const trace *t)
{
    int64_t *ends_ns = g_new(int64_t, t->steps.count);
    for (uint32_t step = 0; step < t->steps.count; step++)
        ends_ns[step] = UNKNOWN;
    for (uint32_t activity = 0; activity < t->activities.count; activity++) {
        uint32_t step = t->activities.step[activity];
        if (step != NONE && activity_is_collective(t, activity))
            ends_ns[step] = activity_end_ns(t, activity);
    }
    return ends_ns;
}

/* NAN where it is unknown. */
static double end_of(const recording *rec, int64_t step)
{
    bool known = step >= 0 && step < rec->count && rec->ends_ns[step] != UNKNOWN;
    return known ? (double)rec->ends_ns[step] : NAN;
}

static double period_of(const recording *rec, int64_t step)
{
    return end_of(rec, step) - end_of(rec, step - 1);
}

/* Sums over the steps that two recordings have in common under one shift. */
typedef struct fit {
    int64_t periods;
    double length_ns, rhythm_error_ns, clock_error_ns;
} fit;

static fit fit_of(const recording *own, const recording *reference, int64_t shift)
{
    fit sum = {0};
    for (int64_t step = 1; step < own->count; step++) {
        double error_ns = fabs(period_of(own, step) - period_of(reference, step + shift));
        if (isnan(error_ns))
            continue;
        sum.periods++;
        sum.length_ns += period_of(own, step);
        sum.rhythm_error_ns += MAX(error_ns, CLOCK_GRAIN_NS);
        sum.clock_error_ns += fabs(end_of(own, step) - end_of(reference, step + shift));
    }
    return sum;
}

/* False, leaving the shift alone, when neither the rhythm nor the clocks tell. */
static bool find_shift(recording *own, const recording *reference)
{
    /* Among hundreds of shifts, some with a short overlap would fit by chance. */
    int64_t enough = MAX(FEWEST_PERIODS, MIN(own->count, reference->count) / 4);
    int64_t by_rhythm = 0, by_clock = UNKNOWN;
    double best_ns = INFINITY, runner_up_ns = INFINITY;
    for (int64_t shift = -own->count; shift < reference->count; shift++) {
        fit f = fit_of(own, reference, shift);
        if (f.clock_error_ns < CLOCK_SHARE * f.length_ns)
            by_clock = shift;
        if (f.periods < enough)
            continue;
        double error_ns = f.rhythm_error_ns / (double)f.periods;
        runner_up_ns = MIN(runner_up_ns, MAX(best_ns, error_ns));
        if (error_ns < best_ns) {
            best_ns = error_ns;
            by_rhythm = shift;
        }
    }
    bool rhythm_tells = isfinite(runner_up_ns) && CLEAR_LEAD * best_ns < runner_up_ns;
    if (!rhythm_tells && by_clock == UNKNOWN)
        return false;
    own->shift = rhythm_tells ? by_rhythm : by_clock;
    return true;
}

/* Whether there are several processes with steps, and each counts its own from 0. */
static bool steps_were_counted(const trace *t)
{
    const trace_step *steps = t->steps.at;
    for (uint32_t i = 0; i < t->steps.count; i++) {
        bool continues = i > 0 && steps[i].process == steps[i - 1].process;
        if (steps[i].source == STEPS_PROFILER ||
            steps[i].number != (continues ? steps[i - 1].number + 1 : 0))
            return false;
    }
    return t->steps.count > 0 && steps[0].process != steps[t->steps.count - 1].process;
}

/* Those of the processes that take part in collectives. */
static GArray *recordings_of(const trace *t, const int64_t *ends_ns)
{
    GArray *recordings = g_array_new(false, false, sizeof(recording));
    for (uint32_t first = 0, end = 0; first < t->steps.count; first = end) {
        bool communicates = false;
        for (; end < t->steps.count && t->steps.at[end].process == t->steps.at[first].process;
             end++)
            communicates |= ends_ns[end] != UNKNOWN;
        recording rec = {{first, end}, ends_ns + first, MIN(end - first, STEPS_READ)};
        if (communicates)
            g_array_append_val(recordings, rec);
    }
    return recordings;
}

static bool is_truncated(const trace *t, const recording *rec)
{
    return t->processes.at[t->steps.at[rec->steps.first].process].truncated;
}

void align_step_numbers(trace *t, report *r)
{
    if (!steps_were_counted(t))
        return;
    g_autofree int64_t *ends_ns = last_collective_ends(t);
    g_autoptr(GArray) list = recordings_of(t, ends_ns);
    recording *all = (recording *)(void *)list->data;
    int64_t earliest = 0;
    bool doubtful = false; /* recordings of equal length were most likely begun together */
    for (guint i = 1; i < list->len; i++) {
        if (!find_shift(&all[i], &all[0]) && !is_truncated(t, &all[i]) && !is_truncated(t, &all[0]))
            doubtful |= all[i].count != all[0].count;
        earliest = MIN(earliest, all[i].shift);
    }
    for (guint i = 0; i < list->len; i++) {
        for (uint32_t step = all[i].steps.first; step < all[i].steps.end; step++)
            t->steps.at[step].number += all[i].shift - earliest;
    }
    if (doubtful)
        report_warn(r, "steps-not-aligned",
                    "the ranks recorded different numbers of steps, and nothing tells which belong "
                    "together, so they are matched from the start of each file; call the "
                    "profiler's step() to number them");
}
