/* Which ranges are the runs of which problem: by TensorRT-LLM's benchmark convention, or by family.
 */
#include "runs.h"

static void plan_free(void *element)
{
    problem_plan *plan = element;
    g_array_unref(plan->runs);
    json_decref(plan->facts);
    g_free(plan);
}

GPtrArray *problem_plans_new(void)
{
    return g_ptr_array_new_with_free_func(plan_free);
}

static problem_plan *add_plan(GPtrArray *plans, uint32_t title, uint32_t process)
{
    problem_plan *plan = g_new(problem_plan, 1);
    *plan = (problem_plan){title, process, g_array_new(false, false, sizeof(layer_run)),
                           .facts = json_object()};
    g_ptr_array_add(plans, plan);
    return plan;
}

void runs_add(GArray *runs, const layer_source *source, uint32_t range)
{
    layer_run run = run_of_range(source, range);
    if (runs->len == 0 || run.start_ns >= g_array_index(runs, layer_run, runs->len - 1).end_ns)
        g_array_append_val(runs, run);
}

/* The object that ends a range's text, as a new reference; empty if it is malformed. */
static json_t *object_in_range(const layer_source *source, uint32_t range)
{
    const char *start = strchr(source_range_text(source, range), '{');
    json_t *object = start ? json_loads(start, 0, NULL) : NULL;
    return object ? object : json_object();
}

/* Labels such as "b=32", for the settings that the benchmark varied. */
static json_t *header_groups(const json_t *arguments, const json_t *spec)
{
    static const struct {
        const char *label, *key, *list;
    } levels[] = {
        {"b", "batch_size", "batch_size_list"},
        {"q", "seq_len_q", "seq_len_q_list"},
        {"past", "seq_len_kv_cache", "seq_len_kv_cache_list"},
    };
    json_t *groups = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
        if (json_array_size(json_object_get(arguments, levels[i].list)) < 2)
            continue;
        const json_t *value = json_object_get(spec, levels[i].key);
        g_autofree char *shown = value ? json_dumps(value, JSON_ENCODE_ANY) : NULL;
        json_array_append_new(groups, json_sprintf("%s=%s", levels[i].label, shown ? shown : "?"));
    }
    return groups;
}

static json_t *last_arguments(layer_source *source, uint32_t process)
{
    for (uint32_t i = source->pushed_starts[process + 1]; i > source->pushed_starts[process]; i--) {
        if (source_label(source, source->pushed[i - 1]).role == ROLE_SETTINGS)
            return object_in_range(source, source->pushed[i - 1]);
    }
    return json_object();
}

static problem_plan *start_problem(layer_source *source, uint32_t spec_range, uint32_t first_run,
                                   json_t *arguments, GPtrArray *plans)
{
    problem_plan *plan = add_plan(plans, source_label(source, first_run).cut,
                                  source_range_process(source, first_run));
    json_t *spec = object_in_range(source, spec_range);
    plan->warmup = MAX(json_get_int(arguments, "warmup_times"), 0);
    json_object_set_new(plan->facts, "groups", header_groups(arguments, spec));
    json_object_set_new(plan->facts, "spec", spec);
    json_object_set(source->sheet->choices, "settings", arguments);
    return plan;
}

/* Returns whether the process has a problem_spec range. */
static bool add_benchmark_plans(layer_source *source, uint32_t process, GPtrArray *plans)
{
    g_autoptr(json_t) arguments = last_arguments(source, process);
    uint32_t spec_range = NONE;
    problem_plan *plan = NULL;
    for (uint32_t i = source->pushed_starts[process]; i < source->pushed_starts[process + 1]; i++) {
        uint32_t range = source->pushed[i];
        range_role role = source_label(source, range).role;
        if (role == ROLE_PROBLEM) {
            spec_range = range;
            plan = NULL;
        } else if (role == ROLE_RUN && spec_range != NONE) {
            plan = plan ? plan : start_problem(source, spec_range, range, arguments, plans);
            runs_add(plan->runs, source, range);
        }
    }
    return spec_range != NONE;
}

GPtrArray *benchmark_plans(layer_source *source)
{
    g_autoptr(GPtrArray) plans = problem_plans_new();
    bool follows_convention = false;
    for (uint32_t process = 0; process < source->trace->processes.count; process++)
        follows_convention |= add_benchmark_plans(source, process, plans);
    return follows_convention ? g_steal_pointer(&plans) : NULL;
}

struct family_index {
    const layer_source *source;
    uint32_t *ranges; /* by family, then process, then start */
    uint32_t *starts;
    uint32_t family_count;
};

family_index *family_index_new(layer_source *source)
{
    uint32_t count = source->pushed_starts[source->trace->processes.count];
    g_autofree uint32_t *families = g_new(uint32_t, source->ranges->count);
    for (uint32_t i = 0; i < count; i++)
        families[source->pushed[i]] = source_label(source, source->pushed[i]).family;
    family_index *index = g_new(family_index, 1);
    *index = (family_index){source, g_memdup2(source->pushed, count * sizeof *source->pushed),
                            .family_count = interner_count(source->sheet->texts)};
    index->starts = sort_indexes_by_group(index->ranges, count, families, index->family_count);
    return index;
}

void family_index_free(family_index *index)
{
    g_free(index->ranges);
    g_free(index->starts);
    g_free(index);
}

/* Sets `runs` to those of the process at position `*next`, and moves `*next` past that process. */
static void take_process_runs(const family_index *index, uint32_t family, uint32_t *next,
                              GArray *runs)
{
    const layer_source *source = index->source;
    uint32_t process = source_range_process(source, index->ranges[*next]);
    g_array_set_size(runs, 0);
    while (*next < index->starts[family + 1] &&
           source_range_process(source, index->ranges[*next]) == process)
        runs_add(runs, source, index->ranges[(*next)++]);
}

static void stretch_to_periods(GArray *runs)
{
    for (size_t i = 1; i < runs->len; i++)
        g_array_index(runs, layer_run, i - 1).end_ns = g_array_index(runs, layer_run, i).start_ns;
    g_array_set_size(runs, runs->len - 1);
}

bool family_plans(const family_index *index, uint32_t family, bool by_period, GPtrArray *plans)
{
    if (family >= index->family_count || index->starts[family] == index->starts[family + 1])
        return false;
    for (uint32_t next = index->starts[family]; next < index->starts[family + 1];) {
        problem_plan *plan =
            add_plan(plans, family, source_range_process(index->source, index->ranges[next]));
        take_process_runs(index, family, &next, plan->runs);
        plan->by_period = by_period;
        if (by_period)
            stretch_to_periods(plan->runs);
    }
    return true;
}

/* The GPU time of the launches before each position of `launched`, to g_free(). */
static int64_t *running_gpu_time(const layer_source *source)
{
    uint32_t count = source->launched_starts[source->trace->processes.count];
    int64_t *before_ns = g_new0(int64_t, count + 1);
    for (uint32_t i = 0; i < count; i++)
        before_ns[i + 1] = before_ns[i] + source->trace->activities.dur_ns[source->launched[i]];
    return before_ns;
}

static void add_to_offer(const layer_source *source, const GArray *runs, const int64_t *before_ns,
                         family_offer *offer)
{
    int64_t working = 0;
    for (size_t i = 0; i < runs->len; i++) {
        index_range launches = run_launches(source, &g_array_index(runs, layer_run, i));
        working += launches.end > launches.first;
        offer->launches += launches.end - launches.first;
        offer->gpu_ns += before_ns[launches.end] - before_ns[launches.first];
    }
    offer->runs += working;
}

static int most_gpu_time_first(const void *left, const void *right)
{
    const family_offer *a = left, *b = right;
    return (a->gpu_ns < b->gpu_ns) - (a->gpu_ns > b->gpu_ns);
}

GArray *family_offers(const family_index *index)
{
    g_autofree int64_t *before_ns = running_gpu_time(index->source);
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(layer_run));
    GArray *offers = g_array_new(false, false, sizeof(family_offer));
    for (uint32_t family = 0; family < index->family_count; family++) {
        family_offer offer = {family};
        bool repeats = false; /* within one process: a range that every rank enters once does not */
        for (uint32_t next = index->starts[family]; next < index->starts[family + 1];) {
            int64_t earlier_runs = offer.runs;
            take_process_runs(index, family, &next, runs);
            add_to_offer(index->source, runs, before_ns, &offer);
            repeats |= offer.runs - earlier_runs >= FEWEST_RUNS;
        }
        if (repeats && *layer_text(index->source->sheet, family))
            g_array_append_val(offers, offer);
    }
    g_array_sort(offers, most_gpu_time_first);
    return offers;
}
