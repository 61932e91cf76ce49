#include "headroom.h"

/* An operator is near its limit if good kernels would still need this part of its time. */
#define NEAR_LIMIT_RATIO (2.0 / 3)

/* Shorter calls are mostly fixed cost, which no better kernel removes. */
#define LEAST_CALL_NS (20.0 * NS_PER_US)

#define MOST_OPERATORS 3

/* The data of an operator's group, whose values are the headroom of its slow shapes. */
typedef struct operator_times {
    const work_group *worst; /* the slow one with the most headroom */
    double own_ns;           /* of all shapes */
} operator_times;

/* Time that other streams' work covers is not there to win. */
static int64_t headroom_to_win(const work_group *shape)
{
    const work_sums *sums = &shape->sums;
    bool is_slow = sums->headroom_ns > (1 - NEAR_LIMIT_RATIO) * sums->own_ns &&
                   sums->own_ns >= LEAST_CALL_NS * sums->calls && !isnan(work_efficiency(sums));
    double to_win_ns = sums->headroom_ns - (sums->own_ns - sums->owned_ns);
    return is_slow && !shape->main->over_host_link ? llround(MAX(to_win_ns, 0)) : 0;
}

static const char *remedy(finding_search *s, const work_group *shape)
{
    const char *family = shape->main->family;
    bool amd = runs_on_amd(s->trace), compiled = uses_inductor(s->trace);
    if (g_str_equal(family, "gemm"))
        return phrase(s,
                      "Look for a better kernel for these shapes, with %s`torch.compile`'s "
                      "`mode=\"max-autotune\"`.%s",
                      amd ? "TunableOp (`PYTORCH_TUNABLEOP_ENABLED=1`) or " : "",
                      work_bound(&shape->sums) == BOUND_MEMORY
                          ? " It has little arithmetic for its bytes, so smaller types help too."
                          : "");
    if (g_str_equal(family, "attention"))
        return phrase(s, "Time the other attention backends on these shapes: %s.",
                      amd ? "AITER, CK and Triton" : "cuDNN, FlashAttention and FlashInfer");
    if (g_str_equal(family, "conv"))
        return "Check that `torch.backends.cudnn.benchmark` is on, so that the fastest algorithm "
               "is searched for, and that the channels are multiples of 8.";
    if (g_str_equal(family, "moe"))
        return "Tune the experts' kernel for this GPU and batch size, or time another MoE backend.";
    if (g_str_equal(family, "inductor"))
        return "Let Inductor search block sizes, with `coordinate_descent_tuning`.";
    return phrase(s,
                  "Check that its inputs are contiguous and their last dimension is a multiple "
                  "of 8, or replace its kernel%s.",
                  compiled ? "" : ", as `torch.compile` does");
}

static const char *rate_of(finding_search *s, const work_sums *sums)
{
    if (sums->compute_ns > sums->memory_ns)
        return phrase(s, "%s TFLOP/s, %.0f%% of the peak",
                      format_number(sums->flops / sums->total_ns / 1000).text,
                      work_efficiency(sums));
    return phrase(s, "%s/s, %.0f%% of the memory's bandwidth",
                  format_bytes(llround(sums->bytes / sums->total_ns * NS_PER_S)).text,
                  work_efficiency(sums));
}

static const char *evidence_of(finding_search *s, const roofline *x, const group *slow)
{
    const work_group *worst = ((const operator_times *)group_data(slow))->worst;
    const work_sums *sums = &worst->sums;
    g_autofree char *shapes = shown_shapes(worst->main);
    g_autofree char *note = group_note(worst);
    int64_t calls = MAX(llround(sums->calls), 1), others = slow->count - 1;
    return phrase(
        s, "On %s it ran %s at %s. A call took %s, where good kernels on the %s need %s.%s%s%s",
        *shapes ? phrase(s, "the shapes %s", phrase_name(s, shapes)) : "this size",
        phrase_times(s, calls), rate_of(s, sums),
        format_duration(llround(sums->own_ns) / calls).text, x->peaks.name,
        format_duration(llround(sums->own_ns - sums->headroom_ns) / calls).text,
        others ? phrase(s, " It is slow on %s other set%s of shapes too.",
                        format_count(others).text, plural_s(others))
               : "",
        note ? " " : "", note ?: "");
}

static void report_operator(finding_search *s, const roofline *x, const group *slow)
{
    const operator_times *times = group_data(slow);
    const work_part *part = times->worst->main;
    const trace *t = s->trace = part->trace;
    const char *op = trace_string(t, part->op), *name = phrase_name(s, op);
    uint32_t device = activity_device(t, part->activity);
    add_further_finding(
        s, device,
        (finding){
            .code = "kernel-headroom",
            .title = phrase(s, "%s is far from the GPU's limit, and could save %s of its %s", name,
                            format_duration(slow->total).text,
                            format_duration(llround(times->own_ns)).text),
            .evidence = evidence_of(s, x, slow),
            .next_step = remedy(s, times->worst),
            .site = string_or_null(t, part->site),
            .at_stake_ns = slow->total,
            .table = "roofline",
            .query = query_at(s, json_pack("{so}", "q", json_text(op)),
                              t->activities.start_ns[part->activity],
                              activity_end_ns(t, part->activity)),
            .fix = phrase(s, "Running %s as fast as a good kernel", name),
            .scale = phrase(s, "op:\"%s\"=%.4f", op, 1 - (double)slow->total / times->own_ns),
        });
}

/* Only an operator with enough headroom in all can have enough in its slow shapes. */
typedef struct headroom_filter {
    grouping *operators;
    int64_t least_ns;
} headroom_filter;

static group *operator_of(const headroom_filter *f, const work_part *part)
{
    return grouping_group(f->operators,
                          GROUP_KEY(grouping_label(f->operators, part->trace, part->op)));
}

static bool has_headroom(const work_part *part, const void *filter)
{
    const headroom_filter *f = filter;
    return operator_of(f, part)->total >= f->least_ns;
}

static GArray *shapes_with_headroom(const roofline *x, int64_t least_ns)
{
    g_autoptr(grouping) operators = grouping_new(0, SUM_VALUES);
    headroom_filter filter = {operators, least_ns};
    for (guint i = 0; i < x->parts->len; i++)
        operator_of(&filter, part_at(x, i))->total +=
            (int64_t)ceil(part_at(x, i)->sums.headroom_ns);
    return work_groups(x, WORK_BY_SHAPE, has_headroom, &filter);
}

static void find_slow_operators(finding_search *s, const roofline *x, int64_t least_ns)
{
    g_autoptr(GArray) shapes = shapes_with_headroom(x, least_ns);
    g_autoptr(grouping) operators = grouping_new(sizeof(operator_times), SUM_VALUES);
    for (guint i = 0; i < shapes->len; i++) {
        const work_group *shape = &g_array_index(shapes, work_group, i);
        group_key key = GROUP_KEY(grouping_label(operators, shape->main->trace, shape->main->op));
        int64_t headroom_ns = headroom_to_win(shape);
        operator_times *times =
            group_data(headroom_ns ? grouping_add(operators, key, headroom_ns, NULL, i)
                                   : grouping_group(operators, key));
        times->own_ns += shape->sums.own_ns;
        if (headroom_ns && (!times->worst || by_headroom(shape, times->worst) < 0))
            times->worst = shape;
    }
    for (uint32_t i = 0; i < MIN(grouping_count(operators), MOST_OPERATORS); i++) {
        const group *slow = grouping_ranked(operators, i);
        /* Where the trace shows the fix, that finding says more than this one. */
        if (slow->total >= least_ns &&
            explained_ns(s, grouping_text(operators, slow->key.part[0])) < slow->total)
            report_operator(s, x, slow);
    }
}

/* The gain, as an experiment on all work from the runs' line, or without one on all work. */
static const char *scale_of_runs(finding_search *s, const roofline *x, const fusable_runs *runs)
{
    double own_ns = runs->site ? 0 : x->all.own_ns;
    for (guint i = 0; runs->site && i < x->parts->len; i++) {
        const work_part *part = part_at(x, i);
        own_ns +=
            g_str_equal(trace_string(part->trace, part->site), runs->site) ? part->sums.own_ns : 0;
    }
    const char *selector = runs->site ? phrase(s, "site:\"%s\"", runs->site) : "compute";
    return own_ns > (double)runs->gain_ns
               ? phrase(s, "%s=%.4f", selector, 1 - (double)runs->gain_ns / own_ns)
               : NULL;
}

static void report_runs(finding_search *s, const roofline *x, const fusable_runs *runs)
{
    const trace *t = s->trace = runs->trace;
    const char *scale = scale_of_runs(s, x, runs);
    add_further_finding(
        s, activity_device(t, runs->first),
        (finding){
            .code = "fusable-run",
            .title = phrase(s, "Fusing a run of memory-bound operators would save about %s",
                            format_duration(runs->gain_ns).text),
            .evidence =
                phrase(s,
                       "%s run%s such as %s took %s and moved %s. Of that, %s are results that one "
                       "operator writes and the next reads back.",
                       format_count(runs->runs).text, plural_s(runs->runs),
                       phrase(s, "“%s”", runs->operators), format_duration(runs->own_ns).text,
                       format_bytes(llround(runs->bytes)).text,
                       format_bytes(llround(runs->saved_bytes)).text),
            .next_step =
                uses_inductor(t)
                    ? "This code runs outside the compiled regions. Bring it into one, or call a "
                      "fused operator."
                    : "Fuse them with `torch.compile` on this function, or call a fused operator.",
            .site = runs->site,
            .at_stake_ns = runs->gain_ns,
            .table = "roofline",
            .query = query_at(s, runs->site ? json_pack("{so}", "q", json_text(runs->site)) : NULL,
                              t->activities.start_ns[runs->first], activity_end_ns(t, runs->last)),
            .fix = scale ? "Fusing them" : NULL,
            .scale = scale,
        });
}

void find_headroom(finding_search *s, const roofline *x, int64_t least_ns)
{
    find_slow_operators(s, x, least_ns);
    for (guint i = 0; i < MIN(x->fusable->len, MOST_OPERATORS); i++) {
        if (g_array_index(x->fusable, fusable_runs, i).gain_ns >= least_ns)
            report_runs(s, x, &g_array_index(x->fusable, fusable_runs, i));
    }
}

bool has_limit(const roofline *x, const char *kernel)
{
    g_autoptr(GArray) own = work_groups(x, WORK_BY_KERNEL, is_of_kernel, kernel);
    return own->len && is_mostly_rated(&g_array_index(own, work_group, 0).sums);
}
