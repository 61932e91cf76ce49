/* perfdeck rank bench: runs the user's command once a kernel, with no shell in between. */
#include "rank.h"

#include <sys/wait.h>
#include <unistd.h>

/* One pass, so that a value which itself holds a placeholder stays as it is. */
static char *filled_in(const char *argument, const char *kernel, const char *profile)
{
    g_auto(GStrv) parts = g_strsplit(argument, "{kernel}", -1);
    for (char **part = parts; *part; part++) {
        GString *piece = g_string_new(*part);
        g_string_replace(piece, "{profile}", profile, 0);
        g_free(*part);
        *part = g_string_free(piece, false);
    }
    return g_strjoinv(kernel, parts);
}

static bool run_command(char *const *pattern, const char *kernel, const char *profile, GError **err)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (char *const *word = pattern; *word; word++)
        g_ptr_array_add(words, filled_in(*word, kernel, profile));
    g_ptr_array_add(words, NULL);
    GPid child;
    int status = 0;
    /* Standard output is for the ranking alone. */
    return g_spawn_async_with_fds(NULL, (char **)words->pdata, NULL,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                                      G_SPAWN_CHILD_INHERITS_STDIN,
                                  NULL, NULL, &child, -1, STDERR_FILENO, -1, err) &&
           (waitpid(child, &status, 0) == child || fail_errno(err, "waiting for it")) &&
           g_spawn_check_wait_status(status, err);
}

/* The profile of an earlier run is moved aside meanwhile: it must neither pass for a new one nor be
 * lost to a run that fails. */
static bool bench_kernel(const char *folder, const char *kernel, const invocation *call,
                         GError **err)
{
    g_autofree char *escaped = g_uri_escape_string(kernel, NULL, true);
    g_autofree char *relative = g_strdup_printf("%s/bench-%s.tsv", folder, escaped);
    g_autofree char *profile = g_canonicalize_filename(relative, NULL);
    g_autofree char *earlier = g_strconcat(profile, ".earlier", NULL);
    g_autofree char *label = g_strconcat("bench:", kernel, NULL);
    rank_source source = {label, profile, params_get(call->options, "native"),
                          params_get(call->options, "binary"), kernel};
    bool moved = rename(profile, earlier) == 0;
    bool ok = run_command(call->after_dashes, kernel, profile, err) &&
              (g_file_test(profile, G_FILE_TEST_EXISTS) ||
               fail(err, ERROR_INPUT, "the command wrote nothing to {profile}, %s", profile)) &&
              rank_add_source(folder, &source, call, err);
    if (moved && ok)
        unlink(earlier);
    else if (moved)
        rename(earlier, profile);
    return ok;
}

static bool check_call(const char *folder, char *const *kernels, const invocation *call,
                       GError **err)
{
    const char *native = params_get(call->options, "native");
    if (!kernels[0] || !call->after_dashes || !call->after_dashes[0])
        return fail(err, ERROR_USAGE, "use: rank --out DIR bench KERNEL... -- COMMAND...");
    if (native && !g_file_test(native, G_FILE_TEST_IS_REGULAR))
        return fail(err, ERROR_NOT_FOUND, "%s: there is no such file", native);
    return g_mkdir_with_parents(folder, 0777) == 0 || fail_errno(err, "making %s", folder);
}

exit_status rank_bench(const char *folder, char *const *kernels, const invocation *call,
                       GError **err)
{
    if (!check_call(folder, kernels, call, err))
        return EXIT_BAD_INPUT;
    exit_status status = EXIT_DONE;
    for (char *const *kernel = kernels; *kernel; kernel++) {
        g_autoptr(GError) problem = NULL;
        if (bench_kernel(folder, *kernel, call, &problem))
            continue;
        g_prefix_error(&problem, "bench:%s: ", *kernel);
        cli_report("error", problem->message);
        status = EXIT_BAD_INPUT;
    }
    return status;
}
