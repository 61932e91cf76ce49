/* Adds up the pieces of each window by owner, and names idle time after the host's work. */
#include "account.h"
#include "../common/range_family.h"

/* Gaps are named in slices whose size follows the step, not the gap, so that the same host work
 * gets the same name in two runs whose gaps differ. The shortest gaps share one name: they are the
 * cost of launching, whatever happens to run in them. */
#define SLICES_PER_STEP 100
#define LEAST_SLICE_NS (50 * NS_PER_US)
#define SHORT_GAPS_PER_STEP 1000
#define LEAST_NAMED_GAP_NS (20 * NS_PER_US)
#define MOST_UNNAMED_GAP_NS (250 * NS_PER_US)

#define LONGEST_LABEL 48

const char *const owner_kind_names[] = {"kernel", "communication", "copy", "idle"};

static const trace_device *device_of(const step_window *window)
{
    return &window->trace->devices.at[trace_about(window->trace)->busiest_device];
}

static const trace_step *step_of(const step_window *window)
{
    return window->step == NONE ? NULL : &window->trace->steps.at[window->step];
}

static int64_t window_from_ns(const step_window *window)
{
    return step_of(window) ? step_of(window)->from_ns : device_of(window)->start_ns;
}

int64_t window_ns(const step_window *window)
{
    return step_of(window) ? step_of(window)->step_ns : device_of(window)->span_ns;
}

int64_t window_owned_ns(const step_window *window, owner_kind kind)
{
    const trace_step *step = step_of(window);
    const trace_device *device = device_of(window);
    int64_t busy_ns = step ? step_busy_ns(step) : device->busy_ns;
    int64_t compute_ns = step ? step->compute_ns : device->compute_ns;
    int64_t exposed_ns = step ? step->communication_ns : device->exposed_communication_ns;
    return (int64_t[]){compute_ns, exposed_ns, busy_ns - compute_ns - exposed_ns,
                       window_ns(window) - busy_ns}[kind];
}

stage window_stage(const step_window *window)
{
    return step_of(window) ? step_of(window)->stage : STAGE_NONE;
}

static uint32_t first_collective_from(const trace *t, int64_t time_ns)
{
    uint32_t device = trace_about(t)->busiest_device;
    index_range rows = {0, t->collectives.count};
    while (rows.first < rows.end) {
        uint32_t middle = rows.first + (rows.end - rows.first) / 2;
        const trace_collective *one = &t->collectives.at[middle];
        if (one->device < device || (one->device == device && one->start_ns < time_ns))
            rows.first = middle + 1;
        else
            rows.end = middle;
    }
    return rows.first;
}

index_range window_collectives(const step_window *window)
{
    int64_t from_ns = window_from_ns(window);
    return (index_range){first_collective_from(window->trace, from_ns),
                         first_collective_from(window->trace, from_ns + window_ns(window))};
}

json_t *window_to_json(const step_window *window, int64_t shift_ns)
{
    json_int_t from_ns = report_time_ns(window->trace, window_from_ns(window)) + shift_ns;
    return json_pack("{s:I, s:I}", "from_ns", from_ns, "to_ns", from_ns + window_ns(window));
}

index_range window_activities(const step_window *window)
{
    int64_t from_ns = window_from_ns(window);
    return activities_between(window->trace, trace_about(window->trace)->busiest_device, from_ns,
                              from_ns + window_ns(window));
}

/* The first owners of every account. */
enum {
    BETWEEN_QUEUED,
    BETWEEN_LAUNCHES,
    AFTER_LAST_KERNEL,
};

static const char *const unnamed_idle[] = {"between queued kernels", "between launches",
                                           "after the last kernel"};

typedef struct window_reader {
    step_account *account;
    side side;
    const step_window *window;
    host_reader host;
    GHashTable *idle_owners; /* by the address of a label, which is the same for the same text */
    GArray *touched;         /* the owners that have time in this window */
} window_reader;

static uint32_t find_owner(step_account *account, uint32_t label, owner_kind kind)
{
    group *one = grouping_group(account->owners, GROUP_KEY(label, kind));
    ((step_owner *)group_data(one))->kind = kind;
    return one->number;
}

static uint32_t idle_owner(step_account *account, const char *name)
{
    return find_owner(account, grouping_label_text(account->owners, text_of(name)), OWNER_IDLE);
}

uint32_t account_owner_of(step_account *account, side which, const trace *t, uint32_t kernel)
{
    kernel_owners *known = &account->known[which];
    if (known->trace != t) {
        g_free(known->numbers);
        *known = (kernel_owners){t, g_new0(uint32_t, t->kernels.count)};
    }
    const trace_kernel *row = &t->kernels.at[kernel];
    if (known->numbers[kernel] == 0)
        known->numbers[kernel] =
            1 + find_owner(account, grouping_label(account->owners, t, row->name), row->work);
    return known->numbers[kernel] - 1;
}

/* `activity` is NONE for idle time. */
static owner_time *add_time(window_reader *r, uint32_t owner, uint32_t activity, int64_t ns)
{
    owner_time *time = &owner_at(r->account, owner)->sides[r->side];
    if (!time->trace)
        *time = (owner_time){.trace = r->window->trace, .example = activity};
    if (time->window_ns == 0 && ns > 0)
        g_array_append_val(r->touched, owner);
    time->window_ns += ns;
    return time;
}

static owner_time *add_kernel_time(window_reader *r, uint32_t activity, int64_t ns)
{
    const trace *t = r->window->trace;
    return add_time(r, account_owner_of(r->account, r->side, t, t->activities.kernel[activity]),
                    activity, ns);
}

static void add_host_work(window_reader *r, const host_work *work, int64_t ns)
{
    if (work->cause == IDLE_QUEUED) {
        add_time(r, BETWEEN_QUEUED, NONE, ns);
        return;
    }
    const char *label = host_work_name(r->window->trace, work);
    void *known = NULL;
    if (!g_hash_table_lookup_extended(r->idle_owners, label, NULL, &known)) {
        g_autoptr(GString) pattern = g_string_new(NULL);
        if (work->cause == IDLE_RANGE)
            range_family_name(text_of(label), pattern);
        known = GUINT_TO_POINTER(idle_owner(r->account, pattern->len ? pattern->str : label));
        g_hash_table_insert(r->idle_owners, (void *)label, known);
    }
    owner_time *time = add_time(r, GPOINTER_TO_UINT(known), NONE, ns);
    if (ns > time->longest_ns) {
        time->trace = r->window->trace;
        time->longest_ns = ns;
        time->longest = *work;
    }
}

/* Narrows `slice` to the span that explains it. */
static void clip_to_work(const trace *t, const host_work *work, device_piece *slice)
{
    if (work->span == NONE)
        return;
    const span_columns *spans = host_work_spans(t, work);
    slice->from_ns = MAX(slice->from_ns, spans->start_ns[work->span]);
    slice->to_ns = MIN(slice->to_ns, span_end_ns(spans, work->span));
}

static void add_long_gap(window_reader *r, const device_piece *gap)
{
    int64_t slice_ns = MAX(LEAST_SLICE_NS, window_ns(r->window) / SLICES_PER_STEP);
    for (int64_t now_ns = gap->from_ns; now_ns < gap->to_ns;) {
        device_piece slice = {now_ns, MIN(gap->to_ns, now_ns + slice_ns)};
        host_work work = host_work_before(&r->host, gap->activity, slice.from_ns, slice.to_ns);
        clip_to_work(r->window->trace, &work, &slice);
        if (slice.from_ns > now_ns) {
            host_work earlier = host_work_before(&r->host, gap->activity, now_ns, slice.from_ns);
            add_host_work(r, &earlier, slice.from_ns - now_ns);
        }
        add_host_work(r, &work, slice.to_ns - slice.from_ns);
        now_ns = slice.to_ns;
    }
}

static void add_gap(window_reader *r, const device_piece *gap)
{
    int64_t ns = gap->to_ns - gap->from_ns;
    int64_t short_ns = window_ns(r->window) / SHORT_GAPS_PER_STEP;
    if (gap->activity == NONE)
        add_time(r, AFTER_LAST_KERNEL, NONE, ns);
    else if (ns >= CLAMP(short_ns, LEAST_NAMED_GAP_NS, MOST_UNNAMED_GAP_NS))
        add_long_gap(r, gap);
    else if (r->window->trace->activities.gap_cause[gap->activity] == GAP_QUEUED)
        add_time(r, BETWEEN_QUEUED, NONE, ns);
    else
        add_time(r, BETWEEN_LAUNCHES, NONE, ns);
}

static void add_launches(window_reader *r)
{
    const activity_columns *activities = &r->window->trace->activities;
    index_range within = window_activities(r->window);
    for (uint32_t i = within.first; i < within.end; i++) {
        owner_time *time = add_kernel_time(r, i, 0);
        if (time->launches == 0)
            time->position = (double)(i - within.first) / (within.end - within.first);
        time->launches += r->window->weight * activity_launch_count(r->window->trace, i);
        time->own_ns += r->window->weight * activities->own_ns[i];
        time->recorded_ns += r->window->weight * activities->dur_ns[i];
    }
}

static uint32_t first_time_of(const step_window *window)
{
    index_range rows = {0, window->trace->window_times.count};
    while (rows.first < rows.end) {
        uint32_t middle = rows.first + (rows.end - rows.first) / 2;
        if (window->trace->window_times.at[middle].step < window->step)
            rows.first = middle + 1;
        else
            rows.end = middle;
    }
    return rows.first;
}

static void add_summarized_times(window_reader *r)
{
    const trace *t = r->window->trace;
    index_range within = window_activities(r->window);
    for (uint32_t i = within.first; i < within.end; i++)
        add_kernel_time(r, i, t->activities.owned_ns[i]);
    for (uint32_t i = first_time_of(r->window);
         i < t->window_times.count && t->window_times.at[i].step == r->window->step; i++) {
        const trace_window_time *row = &t->window_times.at[i];
        owner_time *time =
            row->activity == NONE
                ? add_time(r, idle_owner(r->account, trace_string(t, row->name)), NONE, row->ns)
                : add_kernel_time(r, row->activity, row->ns);
        if (row->activity == NONE && row->longest_ns > time->longest_ns) {
            time->trace = t;
            time->longest_ns = row->longest_ns;
            time->longest.name = row->site;
        }
    }
}

static void add_pieces(window_reader *r, device_walk *walk)
{
    int64_t from_ns = window_from_ns(r->window);
    device_walk_enter(walk, from_ns, from_ns + window_ns(r->window));
    for (device_piece piece; device_walk_next(walk, &piece);) {
        if (piece.work == WORK_IDLE)
            add_gap(r, &piece);
        else
            add_kernel_time(r, piece.activity, piece.to_ns - piece.from_ns);
    }
}

static void read_window(window_reader *r, device_walk *walk)
{
    add_launches(r);
    if (trace_is_summary(r->window->trace))
        add_summarized_times(r);
    else
        add_pieces(r, walk);
    for (size_t i = 0; i < r->touched->len; i++) {
        step_owner *owner = owner_at(r->account, g_array_index(r->touched, uint32_t, i));
        owner_time *time = &owner->sides[r->side];
        double weighted_ns = r->window->weight * time->window_ns;
        time->ns += weighted_ns;
        time->squares += weighted_ns * time->window_ns;
        time->window_ns = 0;
        r->account->by_kind[r->side][owner->kind] += weighted_ns;
    }
    g_array_set_size(r->touched, 0);
}

static bool read_side(step_account *account, side which, const GArray *windows)
{
    g_autoptr(GHashTable) idle_owners = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) touched = g_array_new(false, false, sizeof(uint32_t));
    window_reader r = {account, which, .idle_owners = idle_owners, .touched = touched};
    g_auto(device_walk) walk = {0};
    double squared_weights = 0;
    for (size_t i = 0; i < windows->len; i++) {
        r.window = window_at(windows, i);
        const trace *t = r.window->trace;
        if (walk.trace != t) {
            if (!trace_open_totals(t))
                return false;
            device_walk_clear(&walk);
            walk = device_walk_new(t, trace_about(t)->busiest_device);
            r.host = (host_reader){t};
        }
        read_window(&r, &walk);
        squared_weights += r.window->weight * r.window->weight;
    }
    account->steps[which] = 1 / squared_weights;
    return true;
}

static step_account *empty_account(void)
{
    step_account *account = g_new0(step_account, 1);
    account->owners = grouping_new(sizeof(step_owner), SUM_VALUES);
    for (size_t i = 0; i < G_N_ELEMENTS(unnamed_idle); i++)
        idle_owner(account, unnamed_idle[i]);
    return account;
}

static void name_owners(step_account *account)
{
    for (uint32_t i = 0; i < grouping_count(account->owners); i++)
        owner_at(account, i)->name =
            grouping_text(account->owners, grouping_at(account->owners, i)->key.part[0]);
}

void visit_window_accounts(const trace *t, account_visitor *visit, void *context)
{
    if (t->devices.count == 0)
        return;
    g_auto(device_walk) walk = device_walk_new(t, trace_about(t)->busiest_device);
    g_autoptr(GArray) touched = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t step = 0; step <= t->steps.count; step++) {
        g_autoptr(step_account) account = empty_account();
        g_autoptr(GHashTable) idle_owners = g_hash_table_new(NULL, NULL);
        step_window window = {t, step < t->steps.count ? step : NONE, 1};
        read_window(&(window_reader){account, SIDE_BASE, &window, {t}, idle_owners, touched},
                    &walk);
        name_owners(account);
        visit(&window, account, context);
    }
}

step_account *step_account_new(GArray *const windows[SIDE_COUNT])
{
    g_autoptr(step_account) account = empty_account();
    if (!read_side(account, SIDE_BASE, windows[SIDE_BASE]) ||
        !read_side(account, SIDE_NEW, windows[SIDE_NEW]))
        return NULL;
    name_owners(account);
    return g_steal_pointer(&account);
}

void step_account_free(step_account *account)
{
    if (!account)
        return;
    grouping_free(account->owners);
    for (side i = 0; i < SIDE_COUNT; i++)
        g_free(account->known[i].numbers);
    g_free(account);
}

const char *owner_category(const step_owner *owner)
{
    const owner_time *time = owner_latest(owner);
    if (owner->kind == OWNER_IDLE)
        return "idle";
    return trace_string(time->trace, activity_kernel(time->trace, time->example)->category);
}

const char *kernel_label(const owner_time *time)
{
    const trace_kernel *kernel = activity_kernel(time->trace, time->example);
    bool shorten = trace_text(time->trace, kernel->name).size > LONGEST_LABEL;
    return trace_string(time->trace, shorten ? kernel->short_name : kernel->name);
}

char *owner_label(const step_owner *owner)
{
    if (owner->kind != OWNER_IDLE)
        return g_strdup(kernel_label(owner_latest(owner)));
    return g_strconcat(owner_latest(owner)->longest_ns ? "idle in " : "idle ", owner->name, NULL);
}

const char *idle_site(const owner_time *time)
{
    if (time->longest_ns == 0)
        return NULL;
    if (trace_is_summary(time->trace))
        return string_or_null(time->trace, time->longest.name);
    return string_or_null(time->trace, host_work_site(time->trace, &time->longest));
}

const char *step_noun(stage which)
{
    static const char *const nouns[] = {"prefill step", "decode step", "mixed step", "step"};
    return nouns[which];
}
