/* Keeps the catalogue's rows for a folder's files, and has a worker classify those that changed. */
#include "../worker/tasks.h"
#include "index.h"

void load_files(db *d, const char *condition, const char *path, GPtrArray *files)
{
    g_autofree char *sql = g_strconcat(
        "SELECT folder, name, size_bytes, modified_ns, settled, format, kind, companion, rank,"
        " world_size FROM indexed_files WHERE format IS NOT NULL AND ",
        condition, " ORDER BY folder, name", NULL);
    g_autoptr(statement) row = DB_QUERY(d, sql, cell_text(path));
    while (statement_next(row)) {
        indexed_file file = {
            .folder = g_strdup(statement_text(row, 0)),
            .name = g_strdup(statement_text(row, 1)),
            .size_bytes = statement_int(row, 2),
            .modified_ns = statement_int(row, 3),
            .settled = statement_int(row, 4),
            .format = g_strdup(statement_text(row, 5)),
            .kind = g_strdup(statement_text(row, 6)),
            .companion = statement_int(row, 7),
            .rank = statement_int(row, 8),
            .world_size = statement_int(row, 9),
        };
        g_ptr_array_add(files, g_memdup2(&file, sizeof file));
    }
}

/* The settled files that have no good verdict on their present contents. Borrowed from `now`. */
static GPtrArray *changed_files(store *s, const char *path, const listing *now)
{
    g_autoptr(db) d = store_read(s);
    g_autoptr(statement) known =
        DB_QUERY(d, "SELECT 1 FROM indexed_files WHERE folder = ? AND name = ? AND size_bytes = ?"
                    " AND modified_ns = ? AND settled AND problem IS NULL");
    GPtrArray *changed = g_ptr_array_new();
    for (unsigned i = 0; i < now->files->len; i++) {
        indexed_file *file = now->files->pdata[i];
        STATEMENT_BIND(known, cell_text(path), cell_text(file->name), cell_int(file->size_bytes),
                       cell_int(file->modified_ns));
        if (file->settled && !statement_next(known))
            g_ptr_array_add(changed, file);
    }
    return changed;
}

/* Appends a verdict for each of `count` files. If the worker fails, halving finds the file to
 * blame. */
static bool classify(worker_pool *classifiers, const char *path, indexed_file **files, size_t count,
                     json_t *verdicts, GError **err)
{
    if (count == 0)
        return true;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(paths, g_build_filename(path, files[i]->name, NULL));
    worker *w = worker_start(classifiers, classify_job(paths), err);
    if (!w)
        return false;
    g_autoptr(GError) failure = NULL;
    g_autoptr(json_t) result = worker_finish(w, NULL, &failure);
    if (result)
        return json_array_extend(verdicts, result) == 0;
    if (error_kind_of(failure) == ERROR_BUSY)
        return fail(err, ERROR_BUSY, "%s", failure->message);
    if (count == 1)
        return json_array_append_new(verdicts, json_pack("{s:s}", "problem", failure->message)) ==
               0;
    size_t half = count / 2;
    return classify(classifiers, path, files, half, verdicts, err) &&
           classify(classifiers, path, files + half, count - half, verdicts, err);
}

static bool holds(db *d, const char *path, const char *condition)
{
    g_autofree char *sql = g_strconcat(
        "SELECT EXISTS (SELECT 1 FROM indexed_files WHERE folder = ? AND ", condition, ")", NULL);
    return DB_INT(d, sql, cell_text(path)) > 0;
}

/* Some files belong to the reports of other folders, so those must be grouped again as well. */
static void ungroup_relatives(db *d, const char *path)
{
    if (holds(d, path, "name = '" SERVER_ARGS_FILE "'"))
        DB_RUN(d, "UPDATE indexed_folders SET grouped = 0 WHERE parent = ?", cell_text(path));
    if (holds(d, path, "format = '" SOURCES_FORMAT "'"))
        DB_RUN(d, "UPDATE indexed_folders SET grouped = 0 WHERE " BELOW_SQL("path"),
               cell_text(path));
    if (!holds(d, path, "(kind = 'functions' OR (kind = 'engine' AND companion))"))
        return;
    for (g_autofree char *above = g_path_get_dirname(path); strlen(above) > 1;
         *strrchr(above, '/') = '\0')
        DB_RUN(d, "UPDATE indexed_folders SET grouped = 0 WHERE path = ?", cell_text(above));
}

static void write_verdicts(db *d, const char *path, const GPtrArray *changed,
                           const json_t *verdicts)
{
    g_autoptr(statement) insert = DB_QUERY(
        d, "INSERT OR REPLACE INTO indexed_files VALUES (?, ?, ?, ?, 1, ?, ?, ?, ?, ?, ?)");
    for (unsigned i = 0; i < changed->len; i++) {
        const indexed_file *file = changed->pdata[i];
        const json_t *verdict = json_array_get(verdicts, i);
        STATEMENT_BIND(insert, cell_text(path), cell_text(file->name), cell_int(file->size_bytes),
                       cell_int(file->modified_ns), cell_text(json_get_text(verdict, "format")),
                       cell_text(json_get_text(verdict, "kind")),
                       cell_flag(json_is_true(json_object_get(verdict, "companion"))),
                       cell_int(json_get_int(verdict, "rank")),
                       cell_int(json_get_int(verdict, "world_size")),
                       cell_text(json_get_text(verdict, "problem")));
        statement_next(insert);
    }
}

static void drop_or_unsettle_others(db *d, const char *path, const listing *now)
{
    g_autoptr(GHashTable) present = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < now->files->len; i++)
        g_hash_table_insert(present, ((indexed_file *)now->files->pdata[i])->name,
                            now->files->pdata[i]);
    g_auto(GStrv) names =
        DB_TEXTS(d, "SELECT name FROM indexed_files WHERE folder = ?", cell_text(path));
    for (char **name = names; *name; name++) {
        const indexed_file *file = g_hash_table_lookup(present, *name);
        if (!file || !file->settled)
            DB_RUN(d,
                   file ? "UPDATE indexed_files SET settled = 0 WHERE folder = ? AND name = ?"
                        : "DELETE FROM indexed_files WHERE folder = ? AND name = ?",
                   cell_text(path), cell_text(*name));
    }
}

bool record_listing(store *s, worker_pool *classifiers, const char *path, const listing *now,
                    GError **err)
{
    g_autoptr(GPtrArray) changed = changed_files(s, path, now);
    g_autoptr(json_t) verdicts = json_array();
    if (!classify(classifiers, path, (indexed_file **)changed->pdata, changed->len, verdicts, err))
        return false;
    g_autofree char *parent = g_path_get_dirname(path);
    g_autoptr(db) d = store_write_lazily(s);
    ungroup_relatives(d, path); /* for the files that it had, and below for those that it has */
    DB_RUN(
        d,
        "INSERT INTO indexed_folders VALUES (?1, ?2, coalesce(?3, 0), 0, ?4) ON CONFLICT DO UPDATE"
        " SET signature = excluded.signature, grouped = 0, problem = ?4",
        cell_text(path), cell_text(parent), cell_int(now->signature), cell_text(now->problem));
    drop_or_unsettle_others(d, path, now);
    write_verdicts(d, path, changed, verdicts);
    ungroup_relatives(d, path);
    return db_commit(d, err);
}

void record_absence(db *d, const char *path)
{
    ungroup_relatives(d, path);
    DB_RUN(d, "DELETE FROM indexed_folders WHERE path = ?", cell_text(path));
    DB_RUN(d, "UPDATE reports SET missing = unixepoch() WHERE folder = ? AND NOT missing",
           cell_text(path));
}
