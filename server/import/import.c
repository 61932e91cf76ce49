/* Hands each file of a report to its importer, and decides what a file's failure means. */
#include "families.h"
#include "trace_formats.h"

#include "perfdeck/base/units.h"

/* More causes than these help no one in a single message. */
#define MOST_CAUSES_SHOWN 5

const parameter import_parameters[] = {
    {"framework", "NAME", "sglang, vllm, trtllm, tokenspeed or unknown, in place of detection"},
    {"model_name", "NAME", "The model, in place of the name that the files suggest"},
    {"warmup_ms", "MS", "Leave out the runs of a TensorRT times file before this (default 200)"},
    {0},
};

struct import_job {
    report *report;
    const params *options;
    const input_source *source;
    GData *state;
    size_t usable_count;
    GPtrArray *problems;    /* "<file>: <cause>" of files that were meant as input */
    GPtrArray *passed_over; /* the same of files that only lay among them */
};

report *import_job_report(import_job *job)
{
    return job->report;
}

const params *import_job_options(const import_job *job)
{
    return job->options;
}

const input_source *import_job_source(const import_job *job)
{
    return job->source;
}

void *import_job_state(import_job *job, const char *key)
{
    return g_datalist_get_data(&job->state, key);
}

void import_job_set_state(import_job *job, const char *key, void *state, GDestroyNotify destroy)
{
    g_datalist_set_data_full(&job->state, key, state, destroy);
}

void *import_job_take_state(import_job *job, const char *key)
{
    return g_datalist_remove_no_notify(&job->state, key);
}

static void note(GPtrArray *list, const input_file *in, const char *cause)
{
    g_ptr_array_add(list, g_strdup_printf("%s: %s", input_name(in), cause));
}

static void note_unknown_file(import_job *job, input_file *in, const char *description)
{
    const char *damage = input_damage(in);
    bool meant = damage || !input_is_member(in) || input_is_archive(input_head(in));
    note(meant ? job->problems : job->passed_over, in, damage ? damage : description);
}

static bool run_importer(import_job *job, const importer *format, input_file *in, GError **err)
{
    g_autoptr(GError) problem = NULL;
    if (format->import(in, job, &problem)) {
        if (format->companion)
            g_ptr_array_add(job->passed_over,
                            g_strdup_printf("%s: it is %s, which only adds to other files",
                                            input_name(in), format->title));
        job->usable_count += !format->companion && !job->source->is_mapping;
        report_add_file(job->report, input_name(in), format->name, input_size_bytes(in));
        return true;
    }
    if (error_kind_of(problem) == ERROR_INPUT) {
        note(job->problems, in, problem->message);
        return true;
    }
    g_propagate_prefixed_error(err, g_steal_pointer(&problem), "%s: ", input_name(in));
    return false;
}

static bool import_file(input_file *in, void *context, GError **err)
{
    import_job *job = context;
    const importer *format = importer_for(input_head(in), input_name(in));
    const char *description = format ? NULL : describe_unknown_file(input_head(in));
    /* A folder may hold any number of mere logs, which are not worth reading. */
    if (!format && !input_is_member(in) && may_be_log(input_head(in)))
        format = importer_below_log(in);
    if (!format)
        note_unknown_file(job, in, description);
    else if (!job->source->is_mapping || g_str_equal(format->kind, "trace"))
        return run_importer(job, format, in, err);
    else if (!input_is_member(in))
        note(job->problems, in, "a mapping must be a trace");
    return true;
}

static bool fail_nothing_usable(const import_job *job, GError **err)
{
    const GPtrArray *causes = job->problems->len ? job->problems : job->passed_over;
    if (!causes->len)
        return fail(err, ERROR_INPUT, "the input holds no files to analyse");
    g_autoptr(GString) message = g_string_new(causes->len > 1 ? "no file is usable. " : "");
    for (guint i = 0; i < MIN(causes->len, MOST_CAUSES_SHOWN); i++)
        g_string_append_printf(message, "%s%s", i ? ". " : "", (char *)causes->pdata[i]);
    if (causes->len > MOST_CAUSES_SHOWN)
        g_string_append_printf(message, ". And %u more", causes->len - MOST_CAUSES_SHOWN);
    return fail(err, ERROR_INPUT, "%s", message->str);
}

/* Files that each looked usable may fail together, such as two halves of different engines. */
static bool require_model(import_job *job, GError **err)
{
    const json_t *warnings = report_warnings(job->report);
    if (report_has_any_model(job->report))
        return true;
    g_ptr_array_set_size(job->problems, 0);
    for (size_t i = 0; i < json_array_size(warnings); i++)
        g_ptr_array_add(job->problems,
                        g_strdup(json_get_text(json_array_get(warnings, i), "message")));
    return fail_nothing_usable(job, err);
}

static bool run_job(import_job *job, const input_source *sources, size_t count, GError **err)
{
    int64_t produced = 0;
    for (job->source = sources; job->source < sources + count; job->source++) {
        if (job->source->is_context && !wants_server_args(job))
            continue;
        if (!input_walk(job->source, report_settings(job->report), &produced, import_file, job,
                        err))
            return false;
    }
    if (!job->usable_count)
        return fail_nothing_usable(job, err);
    for (guint i = 0; i < job->problems->len; i++)
        report_warn(job->report, "file-skipped", "Left out %s", (char *)job->problems->pdata[i]);
    job->source = sources;
    return finish_families(job, err) && require_model(job, err);
}

static import_job job_new(const params *options, const settings *s)
{
    return (import_job){
        .report = report_new(s),
        .options = options,
        .problems = g_ptr_array_new_with_free_func(g_free),
        .passed_over = g_ptr_array_new_with_free_func(g_free),
    };
}

static report *job_close(import_job *job, bool succeeded)
{
    g_datalist_clear(&job->state);
    g_ptr_array_unref(job->problems);
    g_ptr_array_unref(job->passed_over);
    if (!succeeded)
        g_clear_pointer(&job->report, report_unref);
    return job->report;
}

report *import_report(const input_source *sources, size_t count, const params *options,
                      const settings *s, GError **err)
{
    import_job job = job_new(options, s);
    return job_close(&job, run_job(&job, sources, count, err));
}

report *import_single_file(input_file *in, const importer *format, GError **err)
{
    import_job job = job_new(NULL, input_settings(in));
    input_source source = {input_name(in)};
    job.source = &source;
    return job_close(&job, format->import(in, &job, err) && finish_families(&job, err));
}
