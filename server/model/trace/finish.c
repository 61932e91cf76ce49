/* The order of the finishing steps, and the facts about the whole run. */
#include "builder.h"

#include "perfdeck/base/files.h"
#include "perfdeck/model/collectives.h"
#include "perfdeck/model/framework.h"

static void *order_frames(void *builder)
{
    order_spans(builder, SPAN_FRAME);
    return NULL;
}

static void *order_operators(void *builder)
{
    order_spans(builder, SPAN_OPERATOR);
    return NULL;
}

/* Either frames or operators are most of a trace, and about as much work as all the rest. */
static void order_and_join(trace_builder *b)
{
    GThread *frames = g_thread_new("frames", order_frames, b);
    GThread *operators = g_thread_new("operators", order_operators, b);
    order_spans(b, SPAN_RANGE);
    order_spans(b, SPAN_CALL);
    order_spans(b, SPAN_OVERHEAD);
    order_activities(b);
    order_side_tables(b);
    link_calls(b);
    g_thread_join(operators);
    link_operators(b);
    g_thread_join(frames);
}

static void *link_to_source(void *finished)
{
    link_origins(finished);
    return NULL;
}

/* Where an activity comes from and when it was asked for fill different columns. */
static void link_activities(trace_builder *b)
{
    GThread *helper = g_thread_new("origins", link_to_source, b->trace);
    link_stages(b->trace, b->device_ranges);
    find_steps(b->trace);
    g_thread_join(helper);
}

static void hand_over_strings(trace_builder *b)
{
    trace *t = b->trace;
    t->string_offsets.count = interner_count(b->strings) + 1;
    t->string_bytes = interner_free_to_storage(g_steal_pointer(&b->strings), &t->string_offsets.at);
}

static json_t *run_facts(const trace_builder *b, const run_hints *hints, int framework)
{
    const trace *t = b->trace;
    json_t *processes = json_array();
    int64_t world_size = 1;
    for (guint i = 0; i < b->processes->len; i++) {
        const process_state *process = builder_process(b, i);
        if (process->number == NONE)
            continue;
        json_array_append(processes, process->draft.facts);
        world_size = MAX(world_size, process->draft.world_size);
        if (framework == FRAMEWORK_COUNT)
            framework = framework_named_in(text_of(base_name(trace_string(t, process->file))));
    }
    return json_pack("{ss so sI so}", "framework",
                     hints->framework ? hints->framework : framework_keys[framework], "model",
                     json_text(hints->model), "tp_size",
                     (json_int_t)(hints->tp_size > 0 ? hints->tp_size : world_size), "processes",
                     processes);
}

trace *trace_builder_finish(trace_builder *builder, const run_hints *hints, report *r)
{
    g_autoptr(trace_builder) b = builder;
    trace *t = b->trace;
    settle_processes(b, r);
    if (!t->processes.count)
        return NULL;
    assign_ranks(b, r);
    number_lanes(b);
    TAKE_ARRAY(t->kernels, b->kernels);
    order_and_join(b);
    int framework = describe_frames(b);
    hand_over_strings(b);
    link_activities(b);
    align_step_numbers(t, r);
    t->facts = run_facts(b, hints ? hints : &(run_hints){0}, framework);
    return g_steal_pointer(&b->trace);
}
