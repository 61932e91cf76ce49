#include "calls.h"

#include "perfdeck/base/regex.h"

#define MOST_CALLERS 64 /* operators walked outwards from one place */

/* What an operator's name and a kernel's name say, found when first needed. */
typedef struct operator_facts {
    bool known, is_program;
    const operator_model *model;
} operator_facts;

typedef struct kernel_facts {
    bool listed_known, traits_known;
    uint8_t traits;
    data_type listed;
} kernel_facts;

/* The latest call of each row of a table of operators, plus 1; in the end it may be WRAPPER. */
#define WRAPPER UINT32_MAX
typedef struct open_calls {
    const span_columns *ops;
    uint32_t *of_row;
} open_calls;

typedef struct gathering {
    const trace *trace;
    operator_models *models;
    operator_facts *operators; /* by name */
    kernel_facts *kernels;
    uint8_t *annotations; /* by name: 0 until it is read, then 1 + states_lengths() */
    interner *type_keys, *work_keys;
    GArray *types;
    GPtrArray *modelled;  /* the work of each of `work_keys` */
    recording_calls *out; /* with room for a call for each activity */
    open_calls own, lent;
    const operator_work *unknown[MISSING_COUNT];
} gathering;

/* Equal for calls of one type. */
typedef struct type_key {
    uint32_t op, arguments, lengths, listed_or_reason;
} type_key;

/* Equal for types that do the same work, whatever their names. */
typedef struct work_key {
    const operator_model *model;
    string_id outer; /* the name of an operator that has others inside, which may count; or 0 */
    string_id arguments, lengths;
    uint16_t listed, in_place;
} work_key;

static const operator_facts *facts_of_operator(gathering *g, launcher op)
{
    operator_facts *facts = &g->operators[op.ops->name[op.row]];
    if (facts->known)
        return facts;
    const char *name = trace_string(g->trace, op.ops->name[op.row]);
    bool is_program = g_str_has_prefix(name, "CompiledFunction") ||
                      g_str_has_prefix(name, "Torch-Compiled Region");
    *facts = (operator_facts){true, is_program, operator_model_named(g->models, name)};
    return facts;
}

static const operator_model *model_of(gathering *g, launcher op)
{
    return facts_of_operator(g, op)->model;
}

/* The innermost operator from `op` outwards that has a row in the rules, or NONE. */
static launcher with_model(gathering *g, launcher op)
{
    for (int i = 0; op.row != NONE && !model_of(g, op); i++)
        op.row = i < MOST_CALLERS ? op.ops->parent[op.row] : NONE;
    return op;
}

static data_type listed_type(gathering *g, uint32_t a)
{
    kernel_facts *facts = &g->kernels[g->trace->activities.kernel[a]];
    if (!facts->listed_known)
        facts->listed =
            data_type_of_kernel(trace_string(g->trace, activity_kernel(g->trace, a)->name));
    facts->listed_known = true;
    return facts->listed;
}

static uint8_t traits_of_kernel(gathering *g, uint32_t a)
{
    static GRegex *tensor_cores, *fast;
    kernel_facts *facts = &g->kernels[g->trace->activities.kernel[a]];
    if (facts->traits_known)
        return facts->traits;
    text name = trace_text(g->trace, activity_kernel(g->trace, a)->name);
    facts->traits_known = true;
    if (regex_finds(&tensor_cores, "tf32|xf32|s1688|tensorop|nvjet|fmha_cutlass|^Cijk.*_S_?MX_",
                    name))
        facts->traits |= TRAIT_TENSOR_CORES;
    if (regex_finds(&fast, "winograd|fft|Sp3AsmConv", name))
        facts->traits |= TRAIT_FAST_CONVOLUTION;
    return facts->traits;
}

static string_id lengths_around(gathering *g, uint32_t a)
{
    const trace *t = g->trace;
    const span_columns *calls = &t->spans[SPAN_CALL], *ranges = &t->spans[SPAN_RANGE];
    uint32_t call = t->activities.call[a];
    if (call == NONE)
        return 0;
    int64_t at_ns = calls->start_ns[call];
    for (uint32_t range = trace_enclosing(t, SPAN_RANGE, calls->thread[call], at_ns, at_ns);
         range != NONE;
         range = trace_enclosing_from(t, SPAN_RANGE, ranges->parent[range], at_ns, at_ns)) {
        uint8_t *states = &g->annotations[ranges->name[range]];
        *states = *states ?: 1 + states_lengths(trace_string(t, ranges->name[range]));
        if (*states == 2)
            return ranges->name[range];
    }
    return 0;
}

/* The type to fill if `key` is new, else NULL. */
static call_type *find_type(gathering *g, type_key key, uint32_t *number)
{
    *number = interner_add(g->type_keys, BYTES_OF(key));
    if (*number < g->types->len)
        return NULL;
    g_array_set_size(g->types, *number + 1);
    return &g_array_index(g->types, call_type, *number);
}

static const operator_work *keep_work(gathering *g, operator_work work)
{
    g_ptr_array_add(g->out->works, g_memdup2(&work, sizeof work));
    return g->out->works->pdata[g->out->works->len - 1];
}

static const operator_work *work_of_call(gathering *g, const operator_model *model,
                                         const operator_call *call)
{
    launcher op = call->op;
    bool is_outer = op.row + 1 < op.ops->count && op.ops->parent[op.row + 1] == op.row;
    work_key key = {model,
                    is_outer ? op.ops->name[op.row] : 0,
                    op.ops->arguments[op.row],
                    call->lengths,
                    call->listed,
                    call->in_place};
    uint32_t number = interner_add(g->work_keys, BYTES_OF(key));
    if (number == g->modelled->len)
        g_ptr_array_add(g->modelled,
                        (void *)keep_work(g, operator_work_of(g->models, model, call)));
    return g->modelled->pdata[number];
}

static const operator_work *unknown_work(gathering *g, missing_fact why)
{
    if (!g->unknown[why])
        g->unknown[why] = keep_work(g, (operator_work){why, .flops = NAN, NAN, NAN});
    return g->unknown[why];
}

static uint32_t type_of_operator(gathering *g, launcher op, uint32_t a)
{
    const operator_model *model = model_of(g, op);
    uint32_t number;
    type_key key = {op.ops->name[op.row], op.ops->arguments[op.row],
                    model->uses_lengths ? lengths_around(g, a) : 0, listed_type(g, a)};
    call_type *type = find_type(g, key, &number);
    if (!type)
        return number;
    operator_call call = {g->trace, op, key.lengths, key.listed_or_reason,
                          text_ends_with(trace_text(g->trace, key.op), "_")};
    *type = (call_type){key.op, op.ops->detail[op.row], model->family,
                        .work = work_of_call(g, model, &call)};
    type->has_traits = traits_matter(type);
    return number;
}

static missing_fact why_no_operator(const trace *t, uint32_t a)
{
    uint32_t call = t->activities.call[a];
    if (call == NONE)
        return MISSING_CALL;
    return t->spans[SPAN_CALL].call_kind[call] == CALL_GRAPH_LAUNCH ? MISSING_CAPTURE
                                                                    : MISSING_OPERATOR;
}

/* Without an operator, it goes by the name of its kernel. */
static uint32_t type_without_model(gathering *g, launcher op, uint32_t a)
{
    const trace *t = g->trace;
    string_id name = op.row == NONE ? activity_kernel(t, a)->label : op.ops->name[op.row];
    string_id shapes = op.row == NONE ? 0 : op.ops->detail[op.row];
    missing_fact why = op.row == NONE    ? why_no_operator(t, a)
                       : !shapes         ? MISSING_SHAPES
                       : model_of(g, op) ? MISSING_ARGUMENT
                                         : MISSING_ROW;
    uint32_t number;
    call_type *type = find_type(g, (type_key){name, shapes, NONE, why}, &number);
    if (type)
        *type = (call_type){name, shapes, .work = unknown_work(g, why)};
    return number;
}

static bool crosses_host_link(const trace_kernel *kernel)
{
    return kernel->direction == COPY_HOST_TO_DEVICE || kernel->direction == COPY_DEVICE_TO_HOST;
}

/* Where a copy does not state its size, that of the copying operator's smaller tensor. */
static double copied_bytes(gathering *g, launcher op, uint32_t a)
{
    int64_t stated = activity_launch(g->trace, a)->bytes;
    op = with_model(g, op);
    if (stated > 0 || op.row == NONE || !g_str_equal(model_of(g, op)->family, "copy"))
        return stated > 0 ? (double)stated : NAN;
    uint32_t number = type_of_operator(g, op, a);
    const operator_work *work = g_array_index(g->types, call_type, number).work;
    return fmin(work->read_bytes, work->written_bytes);
}

/* A copy or a fill is its own model. */
static uint32_t type_of_transfer(gathering *g, launcher op, uint32_t a)
{
    const trace *t = g->trace;
    const trace_kernel *kernel = activity_kernel(t, a);
    double bytes = copied_bytes(g, op, a);
    bool is_local = kernel->direction == COPY_DEVICE_TO_DEVICE;
    if (isnan(bytes) || !(is_local || kernel->kind == ACTIVITY_FILL || crosses_host_link(kernel)))
        return type_without_model(g, op, a);
    string_id shapes = op.row == NONE ? 0 : op.ops->detail[op.row];
    uint32_t number;
    call_type *type =
        find_type(g, (type_key){kernel->label, shapes, NONE - 1, t->activities.launch[a]}, &number);
    if (type)
        *type = (call_type){kernel->label, shapes, "copy", crosses_host_link(kernel),
                            .work = keep_work(g, (operator_work){.read_bytes = is_local ? bytes : 0,
                                                                 .written_bytes = bytes})};
    return number;
}

static uint32_t start_call(gathering *g, uint32_t type, uint32_t a)
{
    g->out->calls.at[g->out->calls.count] =
        (timed_call){.type = type,
                     .first = a,
                     .missing = g_array_index(g->types, call_type, type).work->missing};
    return g->out->calls.count++;
}

static bool is_own(const gathering *g, launcher op)
{
    return op.ops == &g->trace->spans[SPAN_OPERATOR];
}

static uint32_t *latest_call(gathering *g, launcher op)
{
    open_calls *open = is_own(g, op) ? &g->own : &g->lent;
    if (!open->ops)
        *open = (open_calls){op.ops, g_new0(uint32_t, op.ops->count)};
    return &open->of_row[op.row];
}

/* The call of `op` that an activity is part of, or NONE. Each replay of a graph is another. */
static uint32_t call_so_far(gathering *g, launcher op, uint32_t a)
{
    uint32_t call = *latest_call(g, op) - 1;
    if (call == NONE || is_own(g, op))
        return call;
    const uint32_t *launch = g->trace->activities.call;
    return launch[g->out->calls.at[call].first] == launch[a] ? call : NONE;
}

/* `op` has a model if it is `modelled`. */
static uint32_t call_of_operator(gathering *g, launcher op, bool modelled, uint32_t a)
{
    uint32_t call = call_so_far(g, op, a);
    if (call != NONE)
        return call;
    call = start_call(g, modelled ? type_of_operator(g, op, a) : type_without_model(g, op, a), a);
    timed_call *started = &g->out->calls.at[call];
    if (started->missing == MISSING_SHAPES && !is_own(g, op))
        started->missing = MISSING_MAPPED_SHAPES;
    *latest_call(g, op) = call + 1;
    return call;
}

/* An operator that runs a whole graph or compiled program says nothing of one kernel in it. */
static launcher launcher_of_kernel(gathering *g, uint32_t a)
{
    launcher op = activity_launcher(g->trace, a);
    if (op.row == NONE)
        return op;
    bool replays = is_own(g, op) && why_no_operator(g->trace, a) == MISSING_CAPTURE;
    return (launcher){op.ops, replays || facts_of_operator(g, op)->is_program ? NONE : op.row};
}

static uint32_t call_of_activity(gathering *g, uint32_t a)
{
    const trace_kernel *kernel = activity_kernel(g->trace, a);
    launcher innermost = launcher_of_kernel(g, a), op = with_model(g, innermost);
    bool is_transfer = kernel->kind == ACTIVITY_COPY || kernel->kind == ACTIVITY_FILL;
    bool leaves_device = kernel->direction && kernel->direction != COPY_DEVICE_TO_DEVICE;
    if (is_transfer && (op.row == NONE || leaves_device || !op.ops->detail[op.row]))
        return start_call(g, type_of_transfer(g, innermost, a), a);
    if (innermost.row == NONE)
        return start_call(g, type_without_model(g, innermost, a), a);
    return call_of_operator(g, op.row == NONE ? innermost : op, op.row != NONE, a);
}

/* The operator of a call that has arithmetic, else NONE. */
static launcher computing_operator(gathering *g, const timed_call *call)
{
    launcher op = activity_launcher(g->trace, call->first);
    op.row = g_array_index(g->types, call_type, call->type).work->flops > 0 ? op.row : NONE;
    return with_model(g, op);
}

/* An operator whose arithmetic is done by operators inside it would count that work twice. Experts
 * are the exception: the products inside them are those of the router and of shared experts. */
static void discount_wrappers(gathering *g)
{
    timed_call *calls = g->out->calls.at;
    for (uint32_t i = 0; i < g->out->calls.count; i++) {
        launcher inner = computing_operator(g, &calls[i]), op = inner;
        for (int level = 0; op.row != NONE && level < MOST_CALLERS; level++) {
            op = with_model(g, (launcher){op.ops, op.ops->parent[op.row]});
            if (op.row != NONE && (!g_str_equal(model_of(g, op)->family, "moe") ||
                                   g_str_equal(model_of(g, inner)->family, "moe")))
                *latest_call(g, op) = WRAPPER;
        }
    }
    for (uint32_t i = 0; i < g->out->calls.count; i++) {
        launcher op = computing_operator(g, &calls[i]);
        if (op.row != NONE && *latest_call(g, op) == WRAPPER)
            calls[i].missing = MISSING_SHARE;
    }
}

static void gather(gathering *g)
{
    uint32_t *call_of = g->out->call_of;
    const activity_columns *activities = &g->trace->activities;
    for (uint32_t a = 0; a < activities->count; a++) {
        call_of[a] = NONE;
        if (activity_kernel(g->trace, a)->work == WORK_COMMUNICATION)
            continue;
        call_of[a] = call_of_activity(g, a);
        timed_call *call = &g->out->calls.at[call_of[a]];
        const call_type *type = &g_array_index(g->types, call_type, call->type);
        call->dur_ns += activities->dur_ns[a];
        call->own_ns += activities->own_ns[a];
        call->traits |= !call->missing && type->has_traits ? traits_of_kernel(g, a) : 0;
    }
    discount_wrappers(g);
}

recording_calls *recording_calls_new(const report *r, const trace *t, const params *p,
                                     operator_models *models)
{
    g_autofree operator_facts *operators = g_new0(operator_facts, trace_string_count(t));
    g_autofree kernel_facts *kernels = g_new0(kernel_facts, t->kernels.count);
    g_autofree uint8_t *annotations = g_new0(uint8_t, trace_string_count(t));
    g_autoptr(interner) type_keys = interner_new(), work_keys = interner_new();
    g_autoptr(GPtrArray) modelled = g_ptr_array_new();
    recording_calls *out = g_new(recording_calls, 1);
    *out = (recording_calls){t, g_ptr_array_new_with_free_func(g_free),
                             .calls.at = g_new(timed_call, t->activities.count),
                             .call_of = g_new(uint32_t, t->activities.count)};
    gathering g = {t,           models,    operators, kernels,
                   annotations, type_keys, work_keys, g_array_new(false, true, sizeof(call_type)),
                   modelled,    out};
    gather(&g);
    g_free(g.own.of_row);
    g_free(g.lent.of_row);
    out->types.count = g.types->len;
    out->types.at = (call_type *)g_array_free(g.types, false);
    set_limits(out, r, p);
    return out;
}

void recording_calls_free(recording_calls *calls)
{
    g_ptr_array_unref(calls->works);
    g_free(calls->types.at);
    g_free(calls->calls.at);
    g_free(calls->call_of);
    g_free(calls->peaks);
    g_free(calls);
}
