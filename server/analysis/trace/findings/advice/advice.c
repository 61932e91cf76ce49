/* What the pieces of advice share. */
#include "advice.h"

#include "perfdeck/model/gpu_peaks.h"

#include <math.h>

#define LEAST_SHARE 3.0 /* percent of busy time that a fix must win */
#define LEAST_STAKE_NS (10 * NS_PER_US)
#define MOST_NAMED_KERNELS 4
#define MOST_OUTER_OPERATORS 16

static inline uint64_t letter_bit(char letter)
{
    return UINT64_C(1) << ((unsigned char)letter % 64);
}

/* One pass over the name, as there may be 100,000 names and dozens of words for each. */
bool has_any(const char *name, const char *const *words)
{
    uint64_t initials = 0, seconds = 0;
    for (const char *const *word = words; *word; word++) {
        initials |= letter_bit((*word)[0]);
        seconds |= letter_bit((*word)[1]);
    }
    for (const char *at = name; *at; at++) {
        if (!(initials & letter_bit(at[0])) || !(seconds & letter_bit(at[1])))
            continue;
        for (const char *const *word = words; *word; word++) {
            if (**word == *at && strncmp(at, *word, strlen(*word)) == 0)
                return true;
        }
    }
    return false;
}

bool *choose_kernels(const advice_case *c, kernel_test *test)
{
    const trace *t = c->trace;
    g_autofree bool *chosen = g_new0(bool, t->kernels.count);
    bool any = false;
    for (uint32_t k = 0; k < t->kernels.count; k++) {
        const trace_kernel *kernel = &t->kernels.at[k];
        chosen[k] = is_compute_kernel(kernel) &&
                    test(c, trace_string(t, kernel->name), trace_string(t, kernel->category));
        any |= chosen[k];
    }
    return any ? g_steal_pointer(&chosen) : NULL;
}

bool runs_within(const trace *t, uint32_t activity, const char *part)
{
    launcher op = activity_launcher(t, activity);
    for (int depth = 0; op.row != NONE && depth < MOST_OUTER_OPERATORS; depth++) {
        if (strstr(trace_string(t, op.ops->name[op.row]), part))
            return true;
        op.row = op.ops->parent[op.row];
    }
    return false;
}

static int64_t size_from_end(const json_t *sizes, size_t back)
{
    size_t count = json_array_size(sizes);
    return back > count ? 1 : MAX(json_integer_value(json_array_get(sizes, count - back)), 0);
}

/* A bias may come before the two factors, and an output after them. */
product_shape product_shape_of(const trace *t, uint32_t activity)
{
    g_autoptr(json_t) inputs = trace_json(t, activity_shapes(t, activity));
    size_t first = HAS_ANY(trace_string(t, activity_op_name(t, activity)), "addmm", "addbmm");
    const json_t *a = json_array_get(inputs, first), *b = json_array_get(inputs, first + 1);
    if (json_array_size(a) < 2 || json_array_size(a) != json_array_size(b) ||
        size_from_end(a, 1) != size_from_end(b, 2))
        return (product_shape){0};
    return (product_shape){size_from_end(a, 3), size_from_end(a, 2), size_from_end(a, 1),
                           size_from_end(b, 1)};
}

double capability_in_name(const char *name)
{
    static const struct {
        const char *words[4];
        double capability;
    } architectures[] = {
        {{"volta_", "sm70_", "cutlass_70_"}, 7},
        {{"turing_", "sm75_", "cutlass_75_"}, 7.5},
        {{"ampere_", "sm80_", "cutlass_80_"}, 8},
        {{"sm90_"}, 9},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++) {
        if (has_any(name, architectures[i].words))
            return architectures[i].capability;
    }
    return NAN;
}

savings savings_new(advice_case *c)
{
    return (savings){c, grouping_new(0, SUM_VALUES), g_array_new(false, false, sizeof(uint32_t)),
                     .most_ns = -1, .example = NONE};
}

void savings_clear(savings *s)
{
    grouping_free(s->kernels);
    g_array_unref(s->activities);
}

void savings_add(savings *s, uint32_t activity, double saved)
{
    const activity_columns *all = &s->of->trace->activities;
    if (s->of->claimed[activity])
        return;
    int64_t saved_ns = (int64_t)(saved * all->own_ns[activity]);
    grouping_add(s->kernels, GROUP_KEY(all->kernel[activity]), saved_ns, NULL, activity);
    g_array_append_val(s->activities, activity);
    s->own_ns += all->own_ns[activity];
    s->stake_ns += (int64_t)(saved * all->owned_ns[activity]);
    s->example = saved_ns > s->most_ns ? activity : s->example;
    s->most_ns = MAX(s->most_ns, saved_ns);
}

bool is_worth_advice(const advice_case *c, int64_t stake_ns)
{
    return stake_ns >= LEAST_STAKE_NS &&
           percent_of(stake_ns, c->trace->devices.at[c->device].busy_ns) >= LEAST_SHARE;
}

const char *phrase_time_taken(const savings *s)
{
    return phrase(s->of->search, "%s, %.0f%% of the GPU's busy time",
                  format_duration(s->own_ns).text,
                  percent_of(s->own_ns, s->of->trace->devices.at[s->of->device].busy_ns));
}

/* A selector also takes launches that the fix leaves alone, so the saving is spread over all. */
static void append_terms(GString *terms, const savings *s)
{
    const trace *t = s->of->trace;
    bool by_kernel = grouping_count(s->kernels) <= MOST_NAMED_KERNELS;
    g_autoptr(grouping) selected = grouping_new(sizeof(int64_t), SUM_VALUES);
    for (const trace_kernel_total *total = t->kernel_totals.at;
         total < t->kernel_totals.at + t->kernel_totals.count; total++) {
        const trace_kernel *kernel = &t->kernels.at[total->kernel];
        if (total->device == s->of->device)
            grouping_add(selected, GROUP_KEY(by_kernel ? kernel->name : kernel->category),
                         total->own_ns, NULL, NONE);
    }
    for (uint32_t i = 0; i < grouping_count(s->kernels); i++) {
        const group *saved = grouping_at(s->kernels, i);
        const trace_kernel *kernel = &t->kernels.at[saved->key.part[0]];
        *(int64_t *)group_data(grouping_group(
            selected, GROUP_KEY(by_kernel ? kernel->name : kernel->category))) += saved->total;
    }
    for (uint32_t i = 0; i < grouping_count(selected); i++) {
        const group *one = grouping_at(selected, i);
        int64_t saved_ns = *(int64_t *)group_data(one);
        if (saved_ns > 0 && one->total > 0)
            g_string_append_printf(terms, "%s%s:\"%s\"=%.3f", terms->len ? "\n" : "",
                                   by_kernel ? "kernel" : "category",
                                   trace_string(t, one->key.part[0]),
                                   1 - (double)saved_ns / one->total);
    }
}

/* The line that launches most of their time. */
static const char *main_site(const savings *s)
{
    const trace *t = s->of->trace;
    g_autoptr(grouping) sites = grouping_new(0, SUM_VALUES);
    for (guint i = 0; i < s->activities->len; i++) {
        uint32_t a = g_array_index(s->activities, uint32_t, i);
        if (activity_site(t, a))
            grouping_add(sites, GROUP_KEY(activity_site(t, a)), t->activities.own_ns[a], NULL, a);
    }
    return grouping_count(sites) ? trace_string(t, grouping_ranked(sites, 0)->key.part[0]) : NULL;
}

void advise(savings *s, finding f)
{
    advice_case *c = s->of;
    const trace *t = c->trace;
    g_autoptr(GString) terms = g_string_new(f.scale);
    append_terms(terms, s);
    f.scale = terms->len ? phrase(c->search, "%s", terms->str) : NULL;
    f.at_stake_ns = s->stake_ns;
    f.site = f.site ?: main_site(s);
    if (!f.table)
        f.query = json_pack("{ss}", "short_name",
                            trace_string(t, activity_kernel(t, s->example)->short_name));
    f.table = f.table ?: "kernels";
    f.query = query_at(c->search, f.query, t->activities.start_ns[s->example],
                       activity_end_ns(t, s->example));
    add_finding(c->search, c->device, f);
    grouping *explained = c->search->explained;
    for (guint i = 0; i < s->activities->len; i++) {
        uint32_t a = g_array_index(s->activities, uint32_t, i);
        c->claimed[a] = true;
        grouping_add(explained, GROUP_KEY(grouping_label(explained, t, activity_op_name(t, a))),
                     t->activities.own_ns[a], NULL, NONE);
    }
}

int64_t explained_ns(finding_search *s, const char *op)
{
    const group *found =
        grouping_find(s->explained, GROUP_KEY(grouping_label_text(s->explained, text_of(op))));
    return found ? found->total : 0;
}

/* What the driver states holds for a part of a GPU too, as under MIG. */
static void identify_gpu(advice_case *c)
{
    const trace *t = c->trace;
    g_autoptr(json_t) stated = trace_json(t, t->devices.at[c->device].properties);
    c->sms = json_get_real(stated, "numSms");
    c->capability =
        json_get_real(stated, "computeMajor") + json_get_real(stated, "computeMinor") / 10;
    gpu_peaks peaks;
    if (gpu_peaks_of(report_settings(c->search->report)->rules, t, c->device, NULL, &peaks)) {
        c->sms = c->sms > 0 ? c->sms : peaks.sms;
        c->capability = c->capability > 0 ? c->capability : peaks.capability;
    }
    c->capability = c->amd ? NAN : c->capability;
}

/* The more thorough fix comes first, and the later ones leave its kernels alone. */
void find_known_fixes(finding_search *s)
{
    const trace *t = s->trace;
    uint32_t device = trace_about(t)->busiest_device;
    g_autofree bool *claimed = g_new0(bool, t->activities.count);
    advice_case c = {
        s, t, device, t->devices.at[device].activities, runs_on_amd(t), .claimed = claimed};
    identify_gpu(&c);
    advise_on_attention(&c);
    advise_on_precision(&c);
    advise_on_alignment(&c);
    advise_on_layout(&c);
    advise_on_optimizer(&c);
    advise_on_blocks(&c);
    advise_on_allocation(&c);
}
