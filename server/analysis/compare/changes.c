/* Lists the owners of both sides, and weighs their change against the noise. */
#include "changes.h"

#include <math.h>

static const double USUAL_WAIT_DEVIATION = 0.15; /* idle time and communication vary much more */

/* Runs differ from each other by more than their steps suggest. This is the standard error that
 * repeats show, or 0; what one side shows is taken to hold for the other too. */
static double error_between_runs(const sample_pair *samples)
{
    const step_sample *base = &samples->sides[SIDE_BASE], *changed = &samples->sides[SIDE_NEW];
    double freedom = MAX(1, base->runs + changed->runs - 2);
    double variance = (base->run_squares + changed->run_squares) / freedom;
    return sqrt(variance / base->runs + variance / changed->runs);
}

static double owner_variance(const step_changes *c, const step_owner *owner, side which)
{
    const owner_time *time = &owner->sides[which];
    bool waits = owner->kind == OWNER_COMMUNICATION || owner->kind == OWNER_IDLE;
    double usual_ns = time->ns * (waits ? USUAL_WAIT_DEVIATION : USUAL_STEP_DEVIATION);
    double steps = MAX(1, c->account->steps[which]);
    double squares = MAX(0, time->squares - time->ns * time->ns) * steps;
    /* A machine that is slower in one run slows each owner in proportion. */
    double drift_ns = error_between_runs(&c->samples) * time->ns / mean_step_ns(c, which);
    return steadied_variance(squares, steps - 1, usual_ns) / steps + drift_ns * drift_ns / 2;
}

static int by_falling_size(const void *a, const void *b)
{
    return COMPARE(fabs(owner_delta_ns(&((const owner_change *)b)->owner)),
                   fabs(owner_delta_ns(&((const owner_change *)a)->owner)));
}

static void list_changes(step_changes *c)
{
    uint32_t count = grouping_count(c->account->owners);
    for (uint32_t i = 0; i < count; i++) {
        owner_change change = {*owner_at(c->account, i), {i, i}};
        if (owner_latest(&change.owner)->trace)
            g_array_append_val(c->changes, change);
    }
    pair_renamed_kernels(c);
    g_array_sort(c->changes, by_falling_size);
    c->change_of = g_new0(uint32_t, count);
    for (uint32_t i = 0; i < c->changes->len; i++) {
        owner_change *change = change_at(c, i);
        const step_owner *owner = &change->owner;
        change->variance = owner_variance(c, owner, SIDE_BASE) + owner_variance(c, owner, SIDE_NEW);
        change->certain = cause_is_certain(owner_delta_ns(owner), sqrt(change->variance));
        c->change_of[change->numbers[SIDE_BASE]] = c->change_of[change->numbers[SIDE_NEW]] = i;
    }
}

static uint32_t geometry_hash(const trace_launch *launch)
{
    const uint32_t prime = 1000003;
    uint32_t hash = 0;
    for (size_t i = 0; i < 3 && launch->grid[0] > 0; i++)
        hash = (hash * prime + launch->grid[i]) * prime + launch->block[i];
    return hash;
}

char *geometry_text(const launch_form *form)
{
    const trace_launch *l = activity_launch(form->trace, form->example);
    return g_strdup_printf("%u×%u×%u / %u×%u×%u", l->grid[0], l->grid[1], l->grid[2], l->block[0],
                           l->block[1], l->block[2]);
}

char *shapes_text(const char *recorded)
{
    GString *out = g_string_new(NULL);
    for (const char *at = strchr(recorded, '['); at; at = strchr(at + 1, '[')) {
        if (!g_ascii_isdigit(at[1]))
            continue;
        g_string_append(out, out->len ? " " : "");
        for (; at[1] && at[0] != ']'; at++)
            g_string_append_len(out, at, *at != ' ');
        g_string_append_c(out, ']');
    }
    return g_string_free(out, false);
}

/* An operator that replays a graph says nothing about any one of its kernels. */
static string_id operator_of(const trace *t, uint32_t activity)
{
    launcher op = activity_launcher(t, activity);
    bool says_nothing = activity_is_replayed(t, activity) && op.ops != &t->lent_ops;
    return op.row == NONE || says_nothing ? 0 : op.ops->name[op.row];
}

static void add_forms(step_changes *c, side which, uint32_t step)
{
    const step_window *window = window_at(c->samples.sides[which].windows, step);
    const trace *t = window->trace;
    index_range within = window_activities(window);
    for (uint32_t i = within.first; i < within.end; i++) {
        string_id op = operator_of(t, i);
        group_key key =
            GROUP_KEY(c->change_of[account_owner_of(c->account, which, t, t->activities.kernel[i])],
                      grouping_label(c->forms, t, op),
                      op ? grouping_label(c->forms, t, activity_shapes(t, i)) : 0,
                      geometry_hash(activity_launch(t, i)));
        launch_form *form = (launch_form *)group_data(grouping_group(c->forms, key)) + which;
        if (!form->trace)
            *form = (launch_form){t, i, .latest_step = NONE};
        form->steps += form->latest_step != step;
        form->latest_step = step;
        form->launches += window->weight * activity_launch_count(t, i);
        form->own_ns += window->weight * t->activities.own_ns[i];
        form->owned_ns += window->weight * t->activities.owned_ns[i];
    }
}

/* Too few steps show no spread. The owners then stand in for it: where each of them takes the same
 * time in both runs, there is little noise. */
static double margin_of(const step_changes *c, double error_ns)
{
    const step_sample *sides = c->samples.sides;
    double squares = 0;
    for (size_t i = 0; i < c->changes->len; i++)
        squares += pow(owner_delta_ns(&change_at(c, i)->owner), 2);
    double freedom = sides[SIDE_BASE].freedom + sides[SIDE_NEW].freedom;
    double seen_ns = hypot(sides[SIDE_BASE].seen_error_ns, sides[SIDE_NEW].seen_error_ns);
    return MAX(freedom > 0 ? margin_in_errors(freedom) * seen_ns : 0,
               margin_in_errors(INFINITY) * MIN(error_ns, sqrt(squares)));
}

static change_estimate estimate_of(const step_changes *c)
{
    const step_sample *base = &c->samples.sides[SIDE_BASE], *changed = &c->samples.sides[SIDE_NEW];
    change_estimate e = {base->mean_ns, changed->mean_ns - base->mean_ns,
                         hypot(base->error_ns, changed->error_ns)};
    e.margin_ns = margin_of(c, e.error_ns);
    for (size_t i = 0; i < c->changes->len; i++) {
        const owner_change *change = change_at(c, i);
        e.certain_ns += change->certain ? owner_delta_ns(&change->owner) : 0;
        e.certain_variance += change->certain ? change->variance : 0;
    }
    double between_ns = error_between_runs(&c->samples);
    e.error_ns = MAX(e.error_ns, between_ns);
    e.margin_ns =
        MAX(e.margin_ns, margin_in_errors(MAX(1, base->runs + changed->runs - 2)) * between_ns);
    return e;
}

step_changes *step_changes_new(sample_pair samples, change_limits limits)
{
    step_account *account = step_account_new(
        (GArray *const[]){samples.sides[SIDE_BASE].windows, samples.sides[SIDE_NEW].windows});
    if (!account) {
        sample_pair_clear(&samples);
        return NULL;
    }
    const step_window *typical = &samples.sides[SIDE_BASE].typical;
    step_changes *c = g_new(step_changes, 1);
    *c = (step_changes){window_stage(typical), typical->step == NONE, samples, account,
                        g_array_new(false, false, sizeof(owner_change))};
    list_changes(c);
    c->forms = grouping_new(SIDE_COUNT * sizeof(launch_form), SUM_VALUES);
    for (side i = 0; i < SIDE_COUNT; i++) {
        for (uint32_t step = 0; step < samples.sides[i].windows->len; step++)
            add_forms(c, i, step);
    }
    c->other_work = find_other_work(c);
    c->estimate = estimate_of(c);
    c->verdict = json_array_size(c->other_work) > 0 ? COMPARISON_INCONCLUSIVE
                                                    : judge_change(&c->estimate, limits);
    return c;
}

void step_changes_free(step_changes *c)
{
    if (!c)
        return;
    sample_pair_clear(&c->samples);
    step_account_free(c->account);
    g_array_unref(c->changes);
    g_free(c->change_of);
    grouping_free(c->forms);
    json_decref(c->other_work);
    g_free(c);
}

double common_launch_factor(const step_changes *c)
{
    const size_t least_kernels = 3;
    g_autofree double *factors = g_new(double, c->changes->len);
    size_t count = 0;
    for (size_t i = 0; i < c->changes->len; i++) {
        double base = change_at(c, i)->owner.sides[SIDE_BASE].launches;
        double changed = change_at(c, i)->owner.sides[SIDE_NEW].launches;
        /* What runs once a recording is set-up, and says nothing about its length. */
        if (base > 0 && changed > 0 && base + changed > 2.5)
            factors[count++] = changed / base;
    }
    return count < least_kernels ? NAN : median_of(factors, count);
}
