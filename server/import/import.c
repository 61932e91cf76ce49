/* The import loop. It walks the sources once, and reads most files as it meets them. Two sorts wait
 * until the walk is over: independent files on disk, which are then read in parallel, and files
 * that are needed only if no main file takes their place. */
#include "kept.h"
#include "needed_files.h"

#include "perfdeck/base/secrets.h"
#include "perfdeck/base/units.h"
#include "perfdeck/model/framework.h"
#include "perfdeck/model/gpu_peaks.h"

#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <utime.h>

/* More causes than these help no one in a single message. */
#define MOST_CAUSES_SHOWN 5

#define OWN_MAPPING_BYTES (1024 * 1024)

/* None has a default here, because an upload stores its options and is known again by them. */
const parameter import_parameters[] = {
    CHOICE_PARAMETER("framework", NULL, framework_keys, "The framework, in place of detection"),
    {"model_name", "NAME", "The model, in place of the name that the files suggest"},
    {"gpu", "NAME", "The GPU whose peaks count, in place of the recorded one"},
    REAL_PARAMETER("warmup_ms", NULL, 0, INFINITY,
                   "Leave out the runs of a TensorRT times file before this (default 200)"),
    {0},
};

typedef struct import_loop {
    import_job job;
    int64_t produced;
    _Atomic bool failed;    /* a file's error ends the import */
    GPtrArray *problems;    /* "<file>: <cause>" of files that were meant as input */
    GPtrArray *passed_over; /* the same of files that only lay among them */
    const json_t *kept;     /* the index of the source that is being walked */
} import_loop;

static void note(GPtrArray *list, const char *name, const char *cause)
{
    g_ptr_array_add(list, g_strdup_printf("%s: %s", name, cause));
}

static bool is_fatal(const GError *error)
{
    return error && error_kind_of(error) != ERROR_INPUT;
}

/* An archive or pipe is read only once, so a member that must wait is copied out. */
static void keep_copy(job_file *file, input_file *in)
{
    const char *copy = input_seekable_path(in, &file->error);
    if (!copy)
        return;
    file->waiting_path = g_strconcat(copy, ".waiting", NULL);
    file->is_temporary = true;
    if (rename(copy, file->waiting_path) != 0 ||
        utime(file->waiting_path, &(struct utimbuf){input_modified_s(in), input_modified_s(in)}) !=
            0)
        fail_errno(&file->error, "keeping a temporary copy");
}

static void read_or_defer(import_job *job, job_file *file, input_file *in)
{
    prefer_newer_source(job, &file->found);
    bool may_be_needless = file->found.is.role >= FILE_COPY;
    if (input_disk_path(in) && (may_be_needless || file->found.format->independent))
        file->waiting_path = g_strdup(input_disk_path(in));
    else if (!may_be_needless)
        job_read_file(job, file, in);
    else if (!is_needless(job, file))
        keep_copy(file, in);
}

static bool meet_file(input_file *in, void *context, GError **err)
{
    import_loop *loop = context;
    import_job *job = &loop->job;
    unknown_file otherwise;
    const importer *format = importer_of_file(in, &otherwise);
    bool meant = !input_is_member(in);
    if (job->source->is_context && !(format && wants_context(job, format)))
        return true;
    if (!format) {
        note(meant || otherwise.is_notable ? loop->problems : loop->passed_over, input_name(in),
             otherwise.description);
        return true;
    }
    if (job->source->is_mapping && !g_str_equal(format->kind, "trace")) {
        if (meant)
            note(loop->problems, input_name(in), "a mapping must be a trace");
        return true;
    }
    job_file *file = job_add_file(job, in, format);
    if (!kept_restore_file(job, loop->kept, file))
        read_or_defer(job, file, in);
    return !is_fatal(file->error) ||
           fail(err, error_kind_of(file->error), "%s: %s", file->found.name, file->error->message);
}

typedef struct visit {
    import_job *job;
    job_file *file;
} visit;

static bool read_again(input_file *in, void *context, G_GNUC_UNUSED GError **err)
{
    const visit *v = context;
    if (importer_of_file(in, &(unknown_file){0}) ==
        v->file->found.format) /* which also moves the head past any log */
        job_read_file(v->job, v->file, in);
    return true;
}

static void read_waiting_file(void *waiting, void *context)
{
    import_loop *loop = context;
    job_file *file = waiting;
    input_source source = {file->waiting_path, file->found.name, .is_member = file->is_member};
    if (!loop->failed &&
        input_walk(&source, report_settings(loop->job.report), &loop->produced, read_again,
                   &(visit){&loop->job, file}, &file->error) &&
        !file->is_read && !file->error)
        fail(&file->error, ERROR_INPUT, "it changed while it was being read");
    if (is_fatal(file->error))
        loop->failed = true;
}

static void read_waiting_files(import_loop *loop, file_role role)
{
    import_job *job = &loop->job;
    g_autoptr(GPtrArray) independent = g_ptr_array_new();
    for (guint i = 0; i < job->files->len; i++) {
        job_file *file = job->files->pdata[i];
        if (!file->waiting_path || file->error || file->found.is.role != role ||
            is_needless(job, file))
            continue;
        if (file->found.format->independent)
            g_ptr_array_add(independent, file);
        else
            read_waiting_file(file, loop);
    }
    int cores = job->thread_count, at_once = MIN(cores, (int)independent->len);
    if (at_once <= 1) {
        g_ptr_array_foreach(independent, read_waiting_file, loop);
        return;
    }
    job->thread_count = cores / at_once;
    GThreadPool *pool = g_thread_pool_new(read_waiting_file, loop, at_once, TRUE, NULL);
    for (guint i = 0; i < independent->len; i++)
        g_thread_pool_push(pool, independent->pdata[i], NULL);
    g_thread_pool_free(pool, FALSE, TRUE);
    job->thread_count = cores;
}

/* Puts a file and its warnings in the report. One that was left out is listed with its role. */
static void list_file(import_job *job, const job_file *file)
{
    report_add_file(job->report, file->found.name, file->found.format->name, file->size_bytes);
    const json_t *files = report_files(job->report);
    const json_t *warnings = file->warnings ? report_warnings(file->warnings) : NULL;
    for (size_t i = 0; i < json_array_size(warnings); i++)
        report_warn(job->report, json_get_text(json_array_get(warnings, i), "code"), "%s",
                    json_get_text(json_array_get(warnings, i), "message"));
    if (file->is_read && (file->found.is.role != FILE_STARTUP || !replacement_of(job, file)))
        return;
    json_object_set_new(json_array_get(files, json_array_size(files) - 1), "left_out",
                        json_string(file_role_keys[file->found.is.role]));
    if (is_stale(&replacement_of(job, file)->found, &file->found))
        report_warn(job->report, "stale-export",
                    "%s is newer than its export, which was read in its place; export it again if "
                    "it was recorded anew",
                    file->found.name);
}

static bool fail_nothing_usable(const import_loop *loop, GError **err)
{
    const GPtrArray *causes = loop->problems->len ? loop->problems : loop->passed_over;
    if (!causes->len)
        return fail(err, ERROR_INPUT, "the input holds no files to analyse");
    g_autoptr(GString) message = g_string_new(causes->len > 1 ? "no file is usable. " : "");
    for (guint i = 0; i < MIN(causes->len, MOST_CAUSES_SHOWN); i++)
        g_string_append_printf(message, "%s%s", i ? ". " : "", (char *)causes->pdata[i]);
    if (causes->len > MOST_CAUSES_SHOWN)
        g_string_append_printf(message, ". And %u more", causes->len - MOST_CAUSES_SHOWN);
    return fail(err, ERROR_INPUT, "%s", message->str);
}

/* Goes by the order in which the files were met, so that threads cannot change the outcome. */
static bool list_files(import_loop *loop, GError **err)
{
    bool any_usable = false;
    for (guint i = 0; i < loop->job.files->len; i++) {
        const job_file *file = loop->job.files->pdata[i];
        if (is_fatal(file->error))
            return fail(err, error_kind_of(file->error), "%s: %s", file->found.name,
                        file->error->message);
        if (file->error)
            note(loop->problems, file->found.name, file->error->message);
        else if (!loop->failed)
            list_file(&loop->job, file);
        if (file->found.is.role == FILE_COMPANION)
            g_ptr_array_add(loop->passed_over,
                            g_strdup_printf("%s: it is %s, which only adds to other files",
                                            file->found.name, file->found.format->title));
        else
            any_usable |= file->is_read && !file->source->is_mapping;
    }
    for (guint i = 0; i < loop->problems->len; i++)
        report_warn(loop->job.report, "file-skipped", "Left out %s",
                    (char *)loop->problems->pdata[i]);
    return any_usable || fail_nothing_usable(loop, err);
}

/* Files that each looked usable may fail together, such as two halves of different engines. */
static bool require_model(import_loop *loop, GError **err)
{
    const json_t *warnings = report_warnings(loop->job.report);
    if (report_has_any_model(loop->job.report))
        return true;
    g_ptr_array_set_size(loop->problems, 0);
    for (size_t i = 0; i < json_array_size(warnings); i++)
        g_ptr_array_add(loop->problems,
                        g_strdup(json_get_text(json_array_get(warnings, i), "message")));
    return fail_nothing_usable(loop, err);
}

/* With `all_kept`, takes the sources that need no walk; otherwise walks the rest. */
static bool take_sources(import_loop *loop, const input_source *sources, size_t count,
                         bool all_kept, GError **err)
{
    for (const input_source *source = sources; source < sources + count; source++) {
        if (all_kept != (source->kept && import_part_is_all_kept(source->kept)))
            continue;
        g_autoptr(json_t) kept = kept_open(source, err);
        loop->job.source = source;
        loop->kept = kept;
        if (!kept || !(all_kept ? kept_restore_all(&loop->job, kept, err)
                                : input_walk(source, report_settings(loop->job.report),
                                             &loop->produced, meet_file, loop, err)))
            return false;
    }
    return true;
}

/* What is kept comes first, as it may make other files needless. */
static bool read_sources(import_loop *loop, const input_source *sources, size_t count, GError **err)
{
    if (!take_sources(loop, sources, count, true, err) ||
        !take_sources(loop, sources, count, false, err))
        return false;
    if (loop->job.files->len == 1)
        ((job_file *)loop->job.files->pdata[0])->is_first = true;
    for (file_role role = FILE_MAIN; role < FILE_ROLE_COUNT; role++)
        read_waiting_files(loop, role);
    loop->job.source = sources;
    return true;
}

static bool import_sources(report *r, const input_source *sources, size_t count,
                           const params *options, GError **err)
{
    if (!gpu_is_known(report_settings(r)->rules, params_get(options, "gpu"), err))
        return false;
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) passed_over = g_ptr_array_new_with_free_func(g_free);
    import_loop loop = {job_new(r, options), .problems = problems, .passed_over = passed_over};
    return job_close(&loop.job, read_sources(&loop, sources, count, err) &&
                                    list_files(&loop, err) && finish_families(&loop.job, err) &&
                                    require_model(&loop, err));
}

/* A message may quote a file. */
static bool fail_without_secrets(const GError *cause, GError **err)
{
    g_autofree char *message = without_secrets(cause->message);
    return fail(err, error_kind_of(cause), "%s", message);
}

/* A companion or a mapping is usable here, since the files that it serves may come later. */
static json_t *finish_part(import_loop *loop, GError **err)
{
    bool any_read = false, has_figures = false;
    for (guint i = 0; i < loop->job.files->len; i++) {
        const job_file *file = loop->job.files->pdata[i];
        any_read |= file->is_read;
        has_figures |=
            file->is_read && file->found.is.role != FILE_COMPANION && !file->source->is_mapping;
    }
    g_autoptr(GError) problem = NULL;
    if (!kept_save(&loop->job, any_read && !loop->problems->len, err))
        return NULL;
    if (!list_files(loop, &problem) && is_fatal(problem)) {
        g_propagate_error(err, g_steal_pointer(&problem));
        return NULL;
    }
    g_autofree char *message = any_read ? NULL : without_secrets(problem->message);
    return json_pack("{s:b, s:o, s:o}", "has_figures", has_figures, "recordings",
                     describe_recordings(&loop->job), "problem", json_text(message));
}

json_t *import_part(const input_source *source, const settings *s, GError **err)
{
    g_autoptr(report) r = report_new_in(source->kept, s);
    g_autoptr(params) options = params_new();
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) passed_over = g_ptr_array_new_with_free_func(g_free);
    import_loop loop = {job_new(r, options), .problems = problems, .passed_over = passed_over};
    input_source unread = *source;
    unread.kept = NULL;
    g_autoptr(GError) error = NULL;
    json_t *part = read_sources(&loop, &unread, 1, &error) ? finish_part(&loop, &error) : NULL;
    if (!job_close(&loop.job, part != NULL))
        fail_without_secrets(error, err);
    return part;
}

bool import_into(report *r, const input_source *sources, size_t count, const params *options,
                 GError **err)
{
    /* Columns grow by doubling. In a mapping of its own, one moves without a copy and leaves no
     * hole.
     */
    mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_BYTES);
    g_autoptr(GError) error = NULL;
    if (import_sources(r, sources, count, options, &error)) {
        report_hide_secrets(r);
        malloc_trim(0); /* what the reading threads freed would add to the analyses' peak */
        return true;
    }
    return fail_without_secrets(error, err);
}

report *import_report(const input_source *sources, size_t count, const params *options,
                      const settings *s, GError **err)
{
    g_autoptr(report) r = report_new(s);
    return import_into(r, sources, count, options, err) ? g_steal_pointer(&r) : NULL;
}

report *import_single_file(input_file *in, const importer *format, GError **err)
{
    g_autoptr(report) r = report_new(input_settings(in));
    import_job job = job_new(r, NULL);
    input_source source = {input_name(in)};
    job.source = &source;
    job_file *file = job_add_file(&job, in, format);
    job_read_file(&job, file, in);
    if (file->is_read)
        list_file(&job, file);
    else
        g_propagate_error(err, g_steal_pointer(&file->error));
    bool imported = job_close(&job, file->is_read && finish_families(&job, err));
    return imported ? g_steal_pointer(&r) : NULL;
}
