/* A long kernel with too few blocks to fill the GPU. */
#include "advice.h"

#include "perfdeck/model/name_cache.h"

#define LONG_NS (50 * NS_PER_US)

/* Twice the blocks would still fit, and the estimate counts on no more than that. */
static const double MOST_FILLED = 0.5, SAVED = 0.5;

/* Kernels that only wait are small on purpose. */
static int computes(const char *name, G_GNUC_UNUSED const void *context)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return !HAS_ANY(lower, "spin_", "sleep", "wait", "barrier", "signal", "notify", "delay",
                    "poll");
}

static double blocks_of(const trace *t, uint32_t a)
{
    const uint32_t *grid = activity_launch(t, a)->grid;
    return (double)grid[0] * MAX(grid[1], 1) * MAX(grid[2], 1);
}

/* Where other work runs beside it, the SMs that it leaves are not idle. */
static bool starves_gpu(const advice_case *c, uint32_t a, int64_t busy_until_ns)
{
    const trace *t = c->trace;
    const activity_columns *all = &t->activities;
    if (all->own_ns[a] < LONG_NS || !blocks_of(t, a) || blocks_of(t, a) > MOST_FILLED * c->sms)
        return false;
    int64_t middle_ns = activity_end_ns(t, a) - all->own_ns[a] / 2;
    bool followed = a + 1 < c->activities.end && all->start_ns[a + 1] < middle_ns &&
                    all->stream[a + 1] != all->stream[a];
    return busy_until_ns < middle_ns && !followed;
}

static const char *next_step(const trace *t, const trace_kernel *kernel)
{
    const char *category = trace_string(t, kernel->category);
    bool splits = HAS_ANY(trace_string(t, kernel->name), "split", "Split", "sliced");
    if (!splits && HAS_ANY(category, "gemm"))
        return "Give it more parallel work: a larger batch, several such matmuls in one batched "
               "call, or a kernel that splits K.";
    if (!splits && HAS_ANY(category, "attention"))
        return "Give it more parallel work: a larger batch, or a kernel that splits the keys among "
               "blocks, as flash-decoding does.";
    if (HAS_ANY(trace_string(t, kernel->name), "batch_norm"))
        return "This kernel has a block for each channel, so a larger batch adds none. The "
               "`channels_last` and `torch.compile` versions of batch norm also split the pixels.";
    return "Give it more parallel work: a larger batch, if its grid grows with that; else smaller "
           "tiles, or other work beside it on another stream.";
}

void advise_on_blocks(advice_case *c)
{
    const trace *t = c->trace;
    g_auto(name_cache) computing = name_cache_new(t, computes, NULL);
    g_autoptr(grouping) kernels = grouping_new(0, SUM_VALUES);
    g_autoptr(GArray) starving = g_array_new(false, false, sizeof(uint32_t));
    int64_t busy_until_ns = INT64_MIN;
    for (uint32_t a = c->activities.first; c->sms > 0 && a < c->activities.end; a++) {
        if (starves_gpu(c, a, busy_until_ns) && !c->claimed[a] &&
            is_compute_kernel(activity_kernel(t, a)) &&
            name_cache_answer(&computing, activity_kernel(t, a)->name)) {
            grouping_add(kernels, GROUP_KEY(t->activities.kernel[a]), t->activities.own_ns[a], t,
                         a);
            g_array_append_val(starving, a);
        }
        busy_until_ns = MAX(busy_until_ns, activity_end_ns(t, a));
    }
    g_auto(savings) saved = savings_new(c);
    for (guint i = 0; i < starving->len; i++) {
        uint32_t a = g_array_index(starving, uint32_t, i);
        if (t->activities.kernel[a] == grouping_ranked(kernels, 0)->key.part[0])
            savings_add(&saved, a, SAVED);
    }
    if (!is_worth_advice(c, saved.stake_ns))
        return;
    finding_search *s = c->search;
    const trace_kernel *kernel = activity_kernel(t, saved.example);
    int64_t blocks = (int64_t)blocks_of(t, saved.example);
    advise(&saved, (finding){
                       .code = "too-few-blocks",
                       .title = phrase(s, "%s has %s block%s for the GPU's %.0f %s",
                                       phrase_name(s, trace_string(t, kernel->label)),
                                       format_count(blocks).text, plural_s(blocks), c->sms,
                                       c->amd ? "compute units" : "SMs"),
                       .evidence = phrase(
                           s,
                           "It ran %s with at least half of the GPU unused and "
                           "nothing beside it, for %s. Twice the blocks could halve that.",
                           phrase_times(s, saved.activities->len), phrase_time_taken(&saved)),
                       .next_step = next_step(t, kernel),
                       .fix = "Giving it twice the blocks",
                   });
}
