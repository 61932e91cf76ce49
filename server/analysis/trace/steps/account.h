/* Where the time of a mean step goes, on each of two sides: to which kernel, or to idle time under
 * which name. The sides are two runs, or a rank and its peer. */
#pragma once

#include "perfdeck/derive/host_work.h"
#include "perfdeck/derive/owners.h"
#include "perfdeck/model/grouping.h"
#include "perfdeck/model/launcher.h"

typedef enum side {
    SIDE_BASE,
    SIDE_NEW,
    SIDE_COUNT
} side;

typedef enum owner_kind {
    OWNER_KERNEL = WORK_COMPUTE,
    OWNER_COMMUNICATION = WORK_COMMUNICATION,
    OWNER_COPY = WORK_MEMORY,
    OWNER_IDLE = WORK_IDLE,
    OWNER_KIND_COUNT,
} owner_kind;

extern const char *const owner_kind_names[]; /* "kernel", "communication", "copy", "idle" */

/* A step of a recording's busiest device, or all that the device did. */
typedef struct step_window {
    const trace *trace;
    uint32_t step; /* NONE for the whole recording */
    double weight; /* its part of a mean */
} step_window;

/* These read only the recording's summary. Times are on its own clock. */

int64_t window_ns(const step_window *window);
int64_t window_owned_ns(const step_window *window, owner_kind kind);
stage window_stage(const step_window *window);
index_range window_collectives(const step_window *window); /* the rows that begin in it */

/* {from_ns, to_ns} on the report's clock, moved by `shift_ns`. A new reference. */
json_t *window_to_json(const step_window *window, int64_t shift_ns);

index_range window_activities(const step_window *window);

static inline step_window *window_at(const GArray *windows, size_t index)
{
    return &g_array_index(windows, step_window, index);
}

static inline GArray *windows_new(void)
{
    return g_array_new(false, false, sizeof(step_window));
}

/* Figures are weighted means over one side's windows. */
typedef struct owner_time {
    double ns;          /* the time that it owns */
    double squares;     /* of that time, for its spread between steps */
    const trace *trace; /* NULL on a side that lacks it */
    uint32_t example;   /* for a kernel: its first activity there... */
    double position;    /* ...where among a step's activities that is, from 0 to 1... */
    double launches;
    double own_ns, recorded_ns; /* ...and their durations, hidden or not */
    host_work longest;          /* for idle time: its longest piece, in that trace. Of a summary
                                   only `name` is set, to the source line. */
    int64_t longest_ns;
    int64_t window_ns; /* owned in the window being read */
} owner_time;

typedef struct step_owner {
    owner_kind kind;
    const char *name;
    owner_time sides[SIDE_COUNT];
} step_owner;

typedef struct kernel_owners {
    const trace *trace;
    uint32_t *numbers; /* by kernel: that of its owner plus 1, or 0 */
} kernel_owners;

/* For one thread at a time. */
typedef struct step_account {
    grouping *owners;
    double by_kind[SIDE_COUNT][OWNER_KIND_COUNT];
    double steps[SIDE_COUNT];        /* how many equal steps the weighted ones are worth */
    kernel_owners known[SIDE_COUNT]; /* of the latest recording of each side */
} step_account;

/* Opens the windows' events; NULL if that fails. Windows are in time order within a recording. */
step_account *step_account_new(GArray *const windows[SIDE_COUNT]);
void step_account_free(step_account *account); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(step_account, step_account_free)

/* Gives the account of each step of a recording, and then of all of it, as the base side. Its
 * events must be open. */
typedef void account_visitor(const step_window *window, const step_account *account, void *context);
void visit_window_accounts(const trace *t, account_visitor *visit, void *context);

static inline step_owner *owner_at(const step_account *account, uint32_t number)
{
    return group_data(grouping_at(account->owners, number));
}

/* The owner of a row of trace.kernels that runs in a side's windows. */
uint32_t account_owner_of(step_account *account, side which, const trace *t, uint32_t kernel);

/* The side to describe it from: the new one, unless only the base has it. */
static inline const owner_time *owner_latest(const step_owner *owner)
{
    return &owner->sides[owner->sides[SIDE_NEW].trace ? SIDE_NEW : SIDE_BASE];
}

static inline double owner_delta_ns(const step_owner *owner)
{
    return owner->sides[SIDE_NEW].ns - owner->sides[SIDE_BASE].ns;
}

const char *owner_category(const step_owner *owner); /* "idle" for idle time */

/* A kernel's name, or its short name if that is too long for a label. */
const char *kernel_label(const owner_time *time);

/* The same for any owner, such as "idle in detokenize". To g_free(). */
char *owner_label(const step_owner *owner);

/* The source line of an owner's idle time, or NULL. */
const char *idle_site(const owner_time *time);

const char *step_noun(stage which); /* "prefill step", "step"... */

#define USUAL_STEP_DEVIATION 0.02 /* as a share of the step */

/* A few steps say little about their own spread, and one says nothing. So every estimate starts as
 * if two more steps had shown a usual deviation, which the real ones soon outweigh. `squares` is
 * the sum of squared deviations, which has `freedom` degrees of freedom. */
static inline double steadied_variance(double squares, double freedom, double usual_deviation)
{
    const double assumed_steps = 2;
    return (squares + assumed_steps * usual_deviation * usual_deviation) /
           (freedom + assumed_steps);
}
