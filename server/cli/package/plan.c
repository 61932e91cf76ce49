/* Checks the arguments of `perfdeck package` before anything is read or written. */
#include "package.h"

#include "perfdeck/base/files.h"

#include <unistd.h>

#define TIMESTAMP_FORMAT "%Y%m%d_%H%M%S"

static char *path_option(const invocation *call, const char *name)
{
    const char *path = params_get(call->options, name);
    return path ? g_canonicalize_filename(path, NULL) : NULL;
}

bool is_absent_or_empty(const char *folder)
{
    if (!g_file_test(folder, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK))
        return true;
    g_auto(GStrv) names = list_folder(folder, NULL);
    return names && !names[0];
}

static bool check_file(const char *path, const char *what, GError **err)
{
    if (access(path, R_OK) != 0)
        return fail_errno(err, "reading %s %s", what, path);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
           fail(err, ERROR_USAGE, "%s %s is not a file", what, path);
}

static bool check_data_file(package_plan *plan, GError **err)
{
    if (!g_str_equal(base_name(plan->data_file), DATA_FILE))
        return fail(err, ERROR_USAGE, "%s must be called " DATA_FILE "; rename it",
                    plan->data_file);
    g_autofree char *folder = g_path_get_dirname(plan->data_file);
    if (plan->report_dir && !g_str_equal(plan->report_dir, folder))
        return fail(err, ERROR_USAGE,
                    "--analyze-data puts the viewer beside that file. For a new folder, give the "
                    "file as the input");
    g_free(plan->report_dir);
    plan->report_dir = g_steal_pointer(&folder);
    return check_file(plan->data_file, "the data file", err);
}

static bool check_inputs(package_plan *plan, GError **err)
{
    GStrv inputs = plan->call->arguments;
    if ((inputs[0] != NULL) == (plan->data_file != NULL))
        return fail(err, ERROR_USAGE, "give either an input or --analyze-data%s",
                    inputs[0] ? ", not both" : "");
    if (plan->data_file)
        return check_data_file(plan, err);
    for (; *inputs; inputs++)
        if (access(*inputs, R_OK) != 0)
            return fail_errno(err, "reading %s", *inputs);
    if (plan->report_dir && !is_absent_or_empty(plan->report_dir))
        return fail(err, ERROR_USAGE, "%s exists and is not an empty folder; choose another",
                    plan->report_dir);
    return true;
}

static bool check_timestamp(package_plan *plan, GError **err)
{
    const char *given = params_get(plan->call->options, "timestamp");
    if (!given) {
        g_autoptr(GDateTime) now = g_date_time_new_now_local();
        plan->timestamp = g_date_time_format(now, TIMESTAMP_FORMAT);
        return true;
    }
    /* Reading it and writing it again refuses both a wrong form and a date that does not exist. */
    g_autofree char *iso = g_strdelimit(g_strconcat(given, "Z", NULL), "_", 'T');
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(iso, NULL);
    plan->timestamp = time ? g_date_time_format(time, TIMESTAMP_FORMAT) : NULL;
    return g_strcmp0(plan->timestamp, given) == 0 ||
           fail(err, ERROR_USAGE, "--timestamp %s is not a time in the form YYYYMMDD_HHMMSS",
                given);
}

static bool is_report_file(const char *name)
{
    return g_str_equal(name, DATA_FILE) || g_str_equal(name, EXTRAS_FILE) ||
           g_str_equal(name, NOTES_FILE);
}

/* A link to a folder is not followed, since it may lead back to where it is. */
static bool list_template(package_plan *plan, const char *relative, GError **err)
{
    g_autofree char *folder = g_build_filename(plan->template_dir, relative, NULL);
    g_auto(GStrv) names = list_folder(folder, err);
    for (GStrv name = names; name && *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        g_autofree char *inner = g_build_filename(relative, *name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && !is_report_file(inner))
            g_ptr_array_add(plan->template_files, g_steal_pointer(&inner));
        else if (g_file_test(path, G_FILE_TEST_IS_DIR) &&
                 !g_file_test(path, G_FILE_TEST_IS_SYMLINK) && !list_template(plan, inner, err))
            return false;
    }
    return names != NULL;
}

static bool check_template(package_plan *plan, GError **err)
{
    if (!plan->template_dir)
        return true;
    g_autofree char *page = g_build_filename(plan->template_dir, VIEWER_FILE, NULL);
    if (!g_file_test(page, G_FILE_TEST_IS_REGULAR))
        return fail(err, ERROR_USAGE, "the viewer in %s is incomplete: it has no " VIEWER_FILE,
                    plan->template_dir);
    return list_template(plan, "", err);
}

package_plan *package_plan_new(const invocation *call, GError **err)
{
    g_autoptr(package_plan) plan = g_new(package_plan, 1);
    char *parent = path_option(call, "output_parent");
    *plan = (package_plan){
        .call = call,
        .data_file = path_option(call, "analyze_data"),
        .report_dir = path_option(call, "report_dir"),
        .parent = parent ? parent : g_get_current_dir(),
        .notes_file = path_option(call, "analyze_md"),
        .template_dir = path_option(call, "template_dir"),
        .template_files = g_ptr_array_new_with_free_func(g_free),
    };
    bool valid = check_inputs(plan, err) && check_timestamp(plan, err) &&
                 check_template(plan, err) &&
                 (!plan->notes_file || check_file(plan->notes_file, "the notes", err));
    return valid ? g_steal_pointer(&plan) : NULL;
}

void package_plan_free(package_plan *plan)
{
    g_free(plan->data_file);
    g_free(plan->report_dir);
    g_free(plan->parent);
    g_free(plan->timestamp);
    g_free(plan->notes_file);
    g_free(plan->template_dir);
    g_ptr_array_unref(plan->template_files);
    g_free(plan);
}
