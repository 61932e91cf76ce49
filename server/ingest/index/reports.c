/* Makes a folder's reports agree with its groups of files. A group keeps the report, and so the id,
 * labels and notes, that any of its files had before. Reports are hidden, and never deleted. */
#include "index.h"

#include "perfdeck/base/files.h"
#include "perfdeck/import/tensorrt.h"
#include "perfdeck/store/upkeep.h"

#define MISSING_MODELS_KEPT_S (7 * 24 * 3600)

typedef struct update {
    db *d;
    const store *store;
    const char *root;
    const char *path;
    bool sole_group;
    GHashTable *owners;    /* the id of the report that had a file, by its path */
    GHashTable *unclaimed; /* the ids that no group has taken yet */
    GPtrArray *due_ids;
} update;

/* The part of `path` below `folder`; empty for the folder itself or one that is not below it. */
static const char *below(const char *folder, const char *path)
{
    const char *rest = g_str_has_prefix(path, folder) ? path + strlen(folder) : "";
    return rest + strspn(rest, "/");
}

static const char *folder_in_project(const update *u)
{
    const char *slash = strchr(below(u->root, u->path), '/');
    return slash ? slash + 1 : "";
}

/* What stands before a file's name in its report. Bundles label triage text by its folder, and many
 * benchmark results say only by their folders what they measured. */
static const char *folder_in_name(const update *u, const indexed_file *file)
{
    if (g_strcmp0(file->kind, "triage-text") == 0)
        return base_name(u->path);
    if (g_strcmp0(file->kind, "benchmark") == 0)
        return folder_in_project(u);
    return below(u->path, file->folder);
}

static GPtrArray *originals_of(const update *u, const GPtrArray *group)
{
    GPtrArray *originals = originals_new();
    for (unsigned i = 0; i < group->len; i++) {
        const indexed_file *file = group->pdata[i];
        g_autofree char *name = g_build_filename(folder_in_name(u, file), file->name, NULL);
        g_autofree char *path = g_build_filename(file->folder, file->name, NULL);
        g_autofree char *changed = g_strdup_printf("%" G_GINT64_FORMAT, file->modified_ns);
        bool shared = file->companion && !g_str_equal(file->format, SOURCES_FORMAT);
        originals_add(originals, &(original){name, path, true, file->size_bytes, changed,
                                             shared ? ROLE_COMPANION : ROLE_INPUT});
    }
    return originals;
}

static int64_t newest_input_ms(const GPtrArray *group)
{
    int64_t newest_ns = 0;
    for (unsigned i = 0; i < group->len; i++) {
        const indexed_file *file = group->pdata[i];
        if (!file->companion)
            newest_ns = MAX(newest_ns, file->modified_ns);
    }
    return newest_ns / NS_PER_MS;
}

static bool all_settled(const GPtrArray *group)
{
    for (unsigned i = 0; i < group->len; i++)
        if (!((const indexed_file *)group->pdata[i])->settled)
            return false;
    return true;
}

/* A folder that holds one report names it, unless it names the project and the files say more. */
static char *default_name(const update *u, const GPtrArray *originals)
{
    const char *folder = below(u->root, u->path);
    g_autofree char *shared = shared_name(originals);
    const char *own = base_name(shared ? shared : first_input(originals)->name);
    if (u->sole_group && (strchr(folder, '/') || !shared))
        return g_utf8_make_valid(*folder ? folder : base_name(u->root), -1);
    g_autofree char *name = g_build_filename(folder, own, NULL);
    return g_utf8_make_valid(name, -1);
}

static char *default_project(const update *u)
{
    const char *folder = below(u->root, u->path);
    return *folder ? g_utf8_make_valid(folder, (gssize)strcspn(folder, "/"))
                   : g_utf8_make_valid(base_name(u->root), -1);
}

/* From the path, so that links survive even the loss of the data folder. */
static char *unused_id(db *d, const char *path)
{
    for (XXH64_hash_t seed = 0;; seed++) {
        char *id = fingerprint_text(XXH3_128bits_withSeed(path, strlen(path), seed));
        id[REPORT_ID_LENGTH] = '\0';
        if (DB_INT(d, "SELECT count(*) FROM reports WHERE id = ?", cell_text(id)) <= 0)
            return id;
        g_free(id);
    }
}

static void add_report(update *u, const GPtrArray *group, const GPtrArray *originals)
{
    char *id = unused_id(u->d, first_input(originals)->path);
    g_autofree char *name = default_name(u, originals);
    g_autofree char *project = default_project(u);
    g_autoptr(json_t) options = json_pack("{s:o, s:o}", ENGINE_OPTION_FOLDER, json_text(u->path),
                                          ENGINE_OPTION_LOCATION, json_text(folder_in_project(u)));
    int64_t number =
        reports_add(u->d, &(new_report){id, .folder = u->path, .name = name,
                                        .created_ms = newest_input_ms(group), .options = options});
    DB_RUN(u->d, "UPDATE reports SET project = ? WHERE number = ?", cell_text(project),
           cell_int(number));
    reports_set_originals(u->d, number, originals);
    g_ptr_array_add(u->due_ids, id);
}

static bool same_originals(const GPtrArray *before, const GPtrArray *now)
{
    for (unsigned i = 0; i < before->len && before->len == now->len; i++) {
        const original *a = before->pdata[i];
        const original *b = now->pdata[i];
        if (!g_str_equal(a->path, b->path) || a->size_bytes != b->size_bytes ||
            !g_str_equal(a->fingerprint, b->fingerprint))
            return false;
    }
    return before->len == now->len;
}

static void refresh_report(update *u, const char *id, const GPtrArray *group,
                           const GPtrArray *originals)
{
    g_autofree char *name = default_name(u, originals);
    bool touched =
        DB_RUN(u->d,
               "UPDATE reports SET missing = 0, name = iif(name = default_name, ?2, name),"
               " default_name = ?2 WHERE id = ?1 AND (missing OR default_name != ?2)",
               cell_text(id), cell_text(name)) > 0;
    g_autoptr(stored_report) r = reports_find(u->d, id, NULL);
    if (!r)
        return;
    g_autoptr(GPtrArray) before = reports_originals(u->store, u->d, r);
    bool changed = !same_originals(before, originals);
    if (changed) {
        DB_RUN(u->d, "UPDATE reports SET created_ms = ? WHERE number = ?",
               cell_int(newest_input_ms(group)), cell_int(r->number));
        reports_set_originals(u->d, r->number, originals);
    } else if (touched) {
        reports_update_search(u->d, r->number);
    }
    if (changed || touched || !r->analysed_with)
        g_ptr_array_add(u->due_ids, g_strdup(id));
}

/* The id of an unclaimed report that had one of these files, or NULL. Borrowed. */
static const char *claim_report(update *u, const GPtrArray *originals)
{
    for (unsigned i = 0; i < originals->len; i++) {
        const char *id =
            g_hash_table_lookup(u->owners, ((const original *)originals->pdata[i])->path);
        if (id && g_hash_table_remove(u->unclaimed, id))
            return id;
    }
    return NULL;
}

/* Where several reports had a file, the last row wins: one that is shown, and then the oldest. */
static void load_owners(update *u)
{
    g_autoptr(statement) row =
        DB_QUERY(u->d,
                 "SELECT path, id FROM reports JOIN originals ON report = number"
                 " WHERE folder = ? AND role = 'input' ORDER BY missing = 0, number DESC",
                 cell_text(u->path));
    while (statement_next(row)) {
        g_hash_table_insert(u->owners, g_strdup(statement_text(row, 0)),
                            g_strdup(statement_text(row, 1)));
        g_hash_table_add(u->unclaimed, g_strdup(statement_text(row, 1)));
    }
}

static void hide_report(void *id, G_GNUC_UNUSED void *value, void *d)
{
    DB_RUN(d, "UPDATE reports SET missing = unixepoch() WHERE id = ? AND NOT missing",
           cell_text(id));
}

void update_reports(db *d, const store *s, const char *root, const char *path, GPtrArray *due_ids)
{
    g_autoptr(GPtrArray) files = indexed_files_new();
    g_autoptr(GPtrArray) groups = folder_groups(d, path, files);
    g_autoptr(GHashTable) owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) unclaimed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    update u = {d, s, root, path, groups->len == 1, owners, unclaimed, due_ids};
    load_owners(&u);
    for (unsigned i = 0; i < groups->len; i++) {
        g_autoptr(GPtrArray) originals = originals_of(&u, groups->pdata[i]);
        const char *id = claim_report(&u, originals);
        if (!all_settled(groups->pdata[i]))
            continue;
        if (id)
            refresh_report(&u, id, groups->pdata[i], originals);
        else
            add_report(&u, groups->pdata[i], originals);
    }
    g_hash_table_foreach(unclaimed, hide_report, d);
    DB_RUN(d, "UPDATE indexed_folders SET grouped = 1 WHERE path = ?", cell_text(path));
}

#define LONG_MISSING_SQL "missing BETWEEN 1 AND ? AND derived IS NOT NULL"

bool release_missing_reports(store *s, GError **err)
{
    cell before = cell_int(g_get_real_time() / G_USEC_PER_SEC - MISSING_MODELS_KEPT_S);
    g_autoptr(db) reader = store_read(s);
    g_auto(GStrv) names =
        DB_TEXTS(reader, "SELECT derived FROM reports WHERE " LONG_MISSING_SQL, before);
    if (!names[0])
        return db_ok(reader, err);
    g_autoptr(db) d = store_write_lazily(s);
    DB_RUN(d, "UPDATE reports SET derived = NULL, analysed_with = NULL WHERE " LONG_MISSING_SQL,
           before);
    if (!db_commit(d, err))
        return false;
    for (char **name = names; *name; name++)
        store_remove(s, AREA_DERIVED, *name);
    return true;
}
