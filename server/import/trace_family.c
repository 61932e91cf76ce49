/* Joins trace files, a mapping trace and server_args.json into the report's trace. */
#include "trace_formats.h"

#include "perfdeck/base/files.h"
#include "perfdeck/input/json_text.h"
#include "perfdeck/model/framework.h"
#include "perfdeck/model/trace_builder.h"

#define STATE_KEY "trace"

/* The files that supply times, or those that supply source lines. */
typedef struct trace_side {
    trace_builder *builder;
    GArray *merged; /* of index_range: the processes of merged files */
    bool has_unmerged;
    json_t *server_args;
} trace_side;

typedef struct trace_sides {
    trace_side of[2]; /* by is_mapping */
} trace_sides;

static void free_sides(void *state)
{
    trace_sides *sides = state;
    for (size_t i = 0; i < G_N_ELEMENTS(sides->of); i++) {
        trace_builder_free(sides->of[i].builder);
        g_array_unref(sides->of[i].merged);
        json_decref(sides->of[i].server_args);
    }
    g_free(sides);
}

static trace_side *current_side(import_job *job)
{
    trace_sides *sides = import_job_state(job, STATE_KEY);
    if (!sides) {
        sides = g_new0(trace_sides, 1);
        for (size_t i = 0; i < G_N_ELEMENTS(sides->of); i++)
            sides->of[i].merged = g_array_new(FALSE, FALSE, sizeof(index_range));
        import_job_set_state(job, STATE_KEY, sides, free_sides);
    }
    return &sides->of[import_job_source(job)->is_mapping];
}

trace_builder *import_job_trace_builder(import_job *job)
{
    trace_side *side = current_side(job);
    if (!side->builder)
        side->builder = trace_builder_new(report_settings(import_job_report(job)));
    return side->builder;
}

bool wants_server_args(import_job *job)
{
    return current_side(job)->builder && !current_side(job)->server_args;
}

void note_trace_file(import_job *job, const input_file *in, uint32_t first_process)
{
    trace_side *side = current_side(job);
    index_range processes = {first_process, trace_process_count(side->builder)};
    if (g_str_has_prefix(base_name(input_name(in)), "merged-"))
        g_array_append_val(side->merged, processes);
    else
        side->has_unmerged = true;
}

/* The name decides here: the content is any JSON object. */
static confidence sniff_server_args(G_GNUC_UNUSED text head, const char *file_name)
{
    return g_ascii_strcasecmp(base_name(file_name), SERVER_ARGS_NAME) == 0 ? CONFIDENCE_CERTAIN
                                                                           : CONFIDENCE_NONE;
}

static bool import_server_args(input_file *in, import_job *job, GError **err)
{
    json_t *arguments = json_text_read(in, err);
    if (!arguments)
        return false;
    json_decref(current_side(job)->server_args);
    current_side(job)->server_args = arguments;
    return true;
}

static const importer server_args_importer = {
    .name = "server-args",
    .title = "a serving framework's " SERVER_ARGS_NAME,
    .kind = "trace",
    .companion = true,
    .sniff = sniff_server_args,
    .import = import_server_args,
};

static void discard_merged_copies(const trace_side *side)
{
    for (guint i = 0; side->has_unmerged && i < side->merged->len; i++) {
        index_range processes = g_array_index(side->merged, index_range, i);
        for (uint32_t process = processes.first; process < processes.end; process++)
            trace_process_draft(side->builder, process)->discarded = true;
    }
}

/* Only these three facts are taken: the file also holds API keys. */
static run_hints hints_for(const trace_side *side, const params *options, int chosen_framework)
{
    const json_t *arguments = side->server_args;
    int framework = arguments ? framework_of_server_args(arguments) : FRAMEWORK_COUNT;
    run_hints hints = {framework < FRAMEWORK_COUNT ? framework_keys[framework] : NULL,
                       params_get(options, "model_name"), json_get_int(arguments, "tp_size")};
    hints.framework = chosen_framework >= 0 ? framework_keys[chosen_framework] : hints.framework;
    hints.model = hints.model ? hints.model : json_get_text(arguments, "model_path");
    hints.model = hints.model ? hints.model : json_get_text(arguments, "model");
    return hints;
}

static void warn_without_device_work(const trace *t, report *r)
{
    const span_columns *calls = &t->spans[SPAN_CALL];
    bool launched = false;
    for (uint32_t call = 0; !launched && call < calls->count; call++)
        launched = call_launches_work(trace_string(t, calls->name[call]));
    report_warn(
        r, "no-device-work", "%s",
        launched
            ? "GPU activity is missing: the trace has launch calls but no kernels. The profiler "
              "could not record the device; check that no other profiler is attached and that "
              "CUPTI "
              "or ROCTracer is permitted"
            : "The trace has no GPU activity, only host events. If the program uses a GPU, record "
              "its device activity too (in PyTorch: ProfilerActivity.CUDA)");
}

static bool finish_traces(import_job *job, GError **err)
{
    static const model_type *const types[] = {&trace_model_type, &mapping_trace_model_type};
    trace_sides *sides = import_job_state(job, STATE_KEY);
    report *r = import_job_report(job);
    int framework = -1;
    if (!params_choice(import_job_options(job), "framework", framework_keys, &framework, err))
        return false;
    for (size_t i = 0; sides && i < G_N_ELEMENTS(types); i++) {
        trace_side *side = &sides->of[i];
        if (!side->builder)
            continue;
        discard_merged_copies(side);
        run_hints hints = hints_for(side, import_job_options(job), framework);
        report_set_model(r, types[i],
                         trace_builder_finish(g_steal_pointer(&side->builder), &hints, r));
    }
    if (report_trace(r) && !report_trace(r)->activities.count)
        warn_without_device_work(report_trace(r), r);
    return true;
}

const importer_family trace_importers = {
    (const importer *const[]){&server_args_importer, &chrome_trace_importer, NULL},
    finish_traces,
};
