/* Findings about the kernels themselves: those with headroom, a dominant one that has no model, and
 * many tiny ones. */
#include "../replay/experiment.h"
#include "headroom.h"

#define DOMINANT_SHARE 25.0 /* percent of GPU time */
#define MOSTLY_IDLE_SHARE 50.0

/* On a GPU that mostly idles, a kernel must be this much of the span to matter, or else most of the
 * work that will be left once the idling is fixed. */
#define NOTABLE_SPAN_SHARE 5.0
#define MOST_WORK_SHARE 40.0
#define LEAST_SPAN_SHARE                                                                           \
    0.5 /* below this, the recording is of something else, such as start-up                        \
         */

#define TINY_SHARE 10.0 /* percent of busy time */
#define MIN_TINY_KERNELS 50

/* The compute kernels of one GPU. Communication and copies have findings of their own. */
typedef struct kernel_case {
    finding_search *search;
    const params *scope;
    int64_t window_ns, busy_ns, own_ns; /* the last is of all activities */
    grouping *kernels;                  /* of own_ns by name; the data is their owned time */
    grouping *tiny;                     /* of 1 for each launch, by name */
    int64_t launches, tiny_launches;
    int64_t tiny_ns; /* the time that they own, and the GPU's own gaps before them */
} kernel_case;

static void add_activity(kernel_case *c, const trace *t, uint32_t a)
{
    const activity_columns *activities = &t->activities;
    const trace_kernel *kernel = activity_kernel(t, a);
    c->own_ns += activities->own_ns[a];
    if (!is_compute_kernel(kernel))
        return;
    group_key key = GROUP_KEY(grouping_label(c->kernels, t, kernel->name));
    *(int64_t *)group_data(grouping_add(c->kernels, key, activities->own_ns[a], t, a)) +=
        activities->owned_ns[a];
    c->launches++;
    if (activities->own_ns[a] >= TINY_NS)
        return;
    grouping_add(c->tiny, key, 1, t, a);
    c->tiny_launches++;
    c->tiny_ns += activities->owned_ns[a];
    if (activities->gap_cause[a] == GAP_QUEUED && activities->gap_ns[a] < TINY_NS)
        c->tiny_ns += activities->gap_ns[a];
}

static int64_t least_stake_ns(const kernel_case *c)
{
    double window_ns = (double)c->window_ns;
    double most_work = MAX(MOST_WORK_SHARE * (double)c->busy_ns, LEAST_SPAN_SHARE * window_ns);
    return MAX(llround(MIN(NOTABLE_SPAN_SHARE * window_ns, most_work) / 100), 1);
}

/* Turns the search to the recording of a group's example, and returns its kernel. */
static const trace_kernel *turn_to(const kernel_case *c, const group *one)
{
    c->search->trace = one->trace;
    return activity_kernel(one->trace, one->row);
}

/* Returns the label of the commonest tiny kernel if they are a finding, else NONE. */
static uint32_t find_tiny_kernels(const kernel_case *c)
{
    finding_search *s = c->search;
    if (c->tiny_launches < MIN_TINY_KERNELS ||
        !(percent_of(c->tiny_ns, c->busy_ns) >= TINY_SHARE) || c->tiny_ns < least_stake_ns(c))
        return NONE;
    const group *commonest = grouping_ranked(c->tiny, 0);
    const trace_kernel *kernel = turn_to(c, commonest);
    const trace *t = s->trace;
    add_finding(
        s, activity_device(t, commonest->row),
        (finding){
            .code = "tiny-kernels",
            .title = phrase(s, "%s of %s kernels run for less than %s",
                            format_count(c->tiny_launches).text, format_count(c->launches).text,
                            format_duration(TINY_NS).text),
            .evidence = phrase(s,
                               "Such kernels are mostly fixed cost. With the GPU's gaps before "
                               "them they take %s, against %s of busy time. The commonest is "
                               "%s, with %s launches.",
                               format_duration(c->tiny_ns).text, format_duration(c->busy_ns).text,
                               phrase_name(s, trace_string(t, kernel->label)),
                               format_count(commonest->count).text),
            .next_step = phrase(
                s, "Merge them: %sa fused or foreach operator, or one launch for the whole batch.",
                could_use_inductor(t) ? "`torch.compile`, " : ""),
            .site = site_of_kernel(s, c->scope, trace_string(t, kernel->name)),
            .at_stake_ns = c->tiny_ns,
            .fix = "Merging them in pairs",
            .scale = "tiny=0.5",
            .table = "kernels",
            .query = query_at(s, json_pack("{ss}", "sort", "-launches"),
                              t->activities.start_ns[commonest->row],
                              activity_end_ns(t, commonest->row)),
        });
    return commonest->key.part[0];
}

static void find_dominant_kernel(const kernel_case *c, uint32_t explained)
{
    finding_search *s = c->search;
    const group *top = grouping_count(c->kernels) ? grouping_ranked(c->kernels, 0) : NULL;
    double share = top ? percent_of(top->total, c->own_ns) : 0;
    if (!(share >= DOMINANT_SHARE) || top->key.part[0] == explained ||
        top->total < least_stake_ns(c))
        return;
    const trace_kernel *kernel = turn_to(c, top);
    const trace *t = s->trace;
    if (s->roofline && has_limit(s->roofline, trace_string(t, kernel->name)))
        return;
    int64_t owned_ns = *(int64_t *)group_data(top);
    uint32_t device = activity_device(t, top->row);
    bool mostly_idle = percent_of(c->window_ns - c->busy_ns, c->window_ns) >= MOSTLY_IDLE_SHARE;
    add_finding(
        s, device,
        (finding){
            .code = "dominant-kernel",
            .title = phrase(s, "%s takes %.0f%% of GPU time",
                            phrase_name(s, trace_string(t, kernel->label)), share),
            .evidence = phrase(
                s, "This kernel (%s) ran %s, for %s%s.%s", trace_string(t, kernel->category),
                phrase_times(s, top->count), format_duration(top->total / top->count).text,
                top->count > 1 ? phrase(s, " each and %s in all", format_duration(top->total).text)
                               : "",
                mostly_idle
                    ? phrase(s, " The GPU mostly idles, so that is %.0f%% of the elapsed time.",
                             percent_of(owned_ns, c->window_ns))
                    : ""),
            .next_step = phrase(s,
                                "Check its shapes, precision and backend, then profile it alone "
                                "with %s to see what bounds it.",
                                runs_on_amd(t)      ? "rocprof-compute"
                                : runs_on_nvidia(t) ? "Nsight Compute"
                                                    : "the vendor's kernel profiler"),
            .site = site_of_kernel(s, c->scope, trace_string(t, kernel->name)),
            .at_stake_ns = owned_ns,
            .fix = "Making it twice as fast",
            .scale = phrase(s, "kernel:\"%s\"=0.5", trace_string(t, kernel->name)),
            .table = "kernels",
            .query = query_at(s, json_pack("{ss}", "q", trace_string(t, kernel->short_name)),
                              t->activities.start_ns[top->row], activity_end_ns(t, top->row)),
        });
}

void find_kernel_problems(finding_search *s, const params *p, int64_t unrecorded_ns)
{
    g_autoptr(grouping) kernels = grouping_new(sizeof(int64_t), SUM_VALUES);
    g_autoptr(grouping) tiny = grouping_new(0, SUM_VALUES);
    kernel_case c = {s, p, -unrecorded_ns, .kernels = kernels, .tiny = tiny};
    FOR_EACH_SCOPE (scope, s->set, p) {
        for (uint32_t d = 0; d < scope->device_count; d++) {
            c.window_ns += scope->trace->devices.at[scope->devices[d].device].window_ns;
            c.busy_ns += scope->trace->devices.at[scope->devices[d].device].busy_ns;
        }
        for (uint32_t i = 0; i < scope->count; i++)
            add_activity(&c, scope->trace, scope->activities[i]);
    }
    find_dominant_kernel(&c, find_tiny_kernels(&c));
    if (s->roofline)
        find_headroom(s, s->roofline, least_stake_ns(&c));
}
