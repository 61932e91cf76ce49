/* Which of a folder's files make one report. When in doubt they stay apart: two reports of one run
 * are a nuisance, but one report of two runs is a wrong answer. */
#include "index.h"

#define SAME_SESSION_NS (3600 * NS_PER_S)

typedef bool (*file_test)(const indexed_file *file);

static bool is_engine_file(const indexed_file *file)
{
    return g_strcmp0(file->kind, "engine") == 0;
}

static bool is_package_data(const indexed_file *file)
{
    return g_str_equal(file->format, "analyze-data");
}

static bool is_package_extras(const indexed_file *file)
{
    return g_str_equal(file->format, "engine-extras");
}

static bool is_engine_notes(const indexed_file *file)
{
    return g_str_equal(file->format, "engine-notes");
}

static bool is_function_file(const indexed_file *file)
{
    return g_strcmp0(file->kind, "functions") == 0;
}

static bool is_function_reference(const indexed_file *file)
{
    return is_function_file(file) && file->companion && !g_str_equal(file->format, SOURCES_FORMAT);
}

static bool is_server_args(const indexed_file *file)
{
    return g_str_equal(file->name, SERVER_ARGS_FILE);
}

static bool is_trace_file(const indexed_file *file)
{
    return g_strcmp0(file->kind, "trace") == 0;
}

/* Moves the files that pass the test into a new array. */
static GPtrArray *take(GPtrArray *files, file_test test)
{
    GPtrArray *taken = g_ptr_array_new();
    unsigned kept = 0;
    for (unsigned i = 0; i < files->len; i++) {
        if (test(files->pdata[i]))
            g_ptr_array_add(taken, files->pdata[i]);
        else
            files->pdata[kept++] = files->pdata[i];
    }
    g_ptr_array_set_size(files, (int)kept);
    return taken;
}

typedef struct grouping {
    db *d;
    const char *path;
    GPtrArray *owned;
    GPtrArray *left; /* the folder's files that no rule has taken yet */
    GPtrArray *groups;
} grouping;

static void load_into(grouping *g, GPtrArray *group, const char *condition, const char *path)
{
    unsigned first = g->owned->len;
    load_files(g->d, condition, path, g->owned);
    for (unsigned i = first; i < g->owned->len; i++)
        g_ptr_array_add(group, g->owned->pdata[i]);
}

static void share_with_groups(grouping *g, unsigned first_group, GPtrArray *companions)
{
    for (unsigned i = first_group; i < g->groups->len; i++)
        g_ptr_array_extend(g->groups->pdata[i], companions, NULL, NULL);
}

static void add_alone(grouping *g, const GPtrArray *files)
{
    for (unsigned i = 0; i < files->len; i++) {
        GPtrArray *group = g_ptr_array_new();
        g_ptr_array_add(group, files->pdata[i]);
        g_ptr_array_add(g->groups, group);
    }
}

/* A packaged report is one report, and so are trtexec's files, with a backend for each engine. */
static void group_engines(grouping *g)
{
    unsigned first = g->groups->len;
    g_autoptr(GPtrArray) notes = take(g->left, is_engine_notes);
    g_autoptr(GPtrArray) packaged = take(g->left, is_package_data);
    g_autoptr(GPtrArray) extras = take(g->left, is_package_extras);
    add_alone(g, packaged);
    if (packaged->len == 1)
        share_with_groups(g, first, extras);
    GPtrArray *exported = take(g->left, is_engine_file);
    if (exported->len > 0)
        load_into(g, exported,
                  "format = 'model-config' AND folder IN"
                  " (SELECT path FROM indexed_folders WHERE parent = ?1)",
                  g->path);
    g_ptr_array_add(g->groups, exported);
    share_with_groups(g, first, notes);
}

/* The length of the path of the nearest folder, from `path` up, that has a sources.json; or 0. */
static size_t sources_folder_length(db *d, const char *path)
{
    for (g_autofree char *above = g_strdup(path); strlen(above) > 1; *strrchr(above, '/') = '\0')
        if (DB_INT(d, "SELECT count(*) FROM indexed_files WHERE folder = ? AND format = ?",
                   cell_text(above), cell_text(SOURCES_FORMAT)) > 0)
            return strlen(above);
    return 0;
}

/* A sources.json takes every profile and reference at or below it. Any other profile is a report of
 * its own, with the references beside it. */
static void group_functions(grouping *g)
{
    g_autoptr(GPtrArray) files = take(g->left, is_function_file);
    size_t owner = files->len > 0 ? sources_folder_length(g->d, g->path) : 0;
    if (owner == 0) {
        unsigned first = g->groups->len;
        g_autoptr(GPtrArray) references = take(files, is_function_reference);
        add_alone(g, files);
        share_with_groups(g, first, references);
    } else if (owner == strlen(g->path)) {
        g_autoptr(GPtrArray) below = g_ptr_array_new();
        load_into(g, below, "kind = 'functions' AND " BELOW_SQL("folder"), g->path);
        for (unsigned i = 0; i < below->len; i++)
            if (sources_folder_length(g->d, ((indexed_file *)below->pdata[i])->folder) == owner)
                g_ptr_array_add(files, below->pdata[i]);
        g_ptr_array_add(g->groups, g_steal_pointer(&files));
    }
}

static bool is_benchmark_file(const indexed_file *file)
{
    return g_strcmp0(file->kind, "benchmark") == 0;
}

/* vLLM's front end writes a trace of its own, without a GPU, beside those of its workers. */
static bool is_front_end_trace(const indexed_file *file)
{
    return strstr(file->name, ".async_llm.") != NULL;
}

/* One run's traces and one result, written together, are a benchmark and its profile. */
static void join_sole_result(grouping *g, GPtrArray *run_files)
{
    g_autoptr(GPtrArray) results = take(g->left, is_benchmark_file);
    const indexed_file *trace = run_files->pdata[0];
    const indexed_file *result = results->len == 1 ? results->pdata[0] : NULL;
    bool together = result && ABS(result->modified_ns - trace->modified_ns) <= SAME_SESSION_NS;
    g_ptr_array_extend(together ? run_files : g->left, results, NULL, NULL);
}

static void group_traces(grouping *g)
{
    unsigned first = g->groups->len;
    g_autoptr(GPtrArray) server_args = take(g->left, is_server_args);
    g_autoptr(GPtrArray) traces = take(g->left, is_trace_file);
    if (traces->len == 0)
        return;
    g_autofree char *parent = g_path_get_dirname(g->path);
    if (server_args->len == 0)
        load_into(g, server_args, "folder = ?1 AND name = '" SERVER_ARGS_FILE "'", parent);
    g_autoptr(GPtrArray) front_ends = take(traces, is_front_end_trace);
    group_runs(traces, g->groups);
    if (g->groups->len == first + 1)
        join_sole_result(g, g->groups->pdata[first]);
    add_alone(g, front_ends);
    share_with_groups(g, first, server_args);
}

static bool makes_report(const GPtrArray *group)
{
    for (unsigned i = 0; i < group->len; i++)
        if (!((const indexed_file *)group->pdata[i])->companion)
            return true;
    return false;
}

GPtrArray *folder_groups(db *d, const char *path, GPtrArray *owned)
{
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    g_autoptr(GPtrArray) candidates =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    grouping g = {d, path, owned, left, candidates};
    load_into(&g, left, "folder = ?1", path);
    group_traces(&g);
    group_engines(&g);
    group_functions(&g);
    add_alone(&g, left); /* benchmark results, triage text and archives */
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (unsigned i = 0; i < candidates->len; i++)
        if (makes_report(candidates->pdata[i]))
            g_ptr_array_add(groups, g_ptr_array_ref(candidates->pdata[i]));
    return groups;
}
