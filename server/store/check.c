/* Verifies a data folder that may be in use. Models are left out: the daemon makes them again. */
#include "perfdeck/store/reports.h"
#include "perfdeck/store/upkeep.h"

static void add_each(GPtrArray *problems, db *d, const char *sql)
{
    g_auto(GStrv) faults = DB_TEXTS(d, sql);
    for (char **fault = faults; *fault; fault++)
        g_ptr_array_add(problems, g_strconcat("the catalogue: ", *fault, NULL));
}

/* Returns the ids of the uploads that should have files, as far as they can be read. */
static GStrv check_catalogue(store *s, GPtrArray *problems, int64_t *report_count)
{
    g_autoptr(db) d = store_read(s);
    *report_count = MAX(0, DB_INT(d, "SELECT count(*) FROM reports"));
    GStrv ids = DB_TEXTS(d, "SELECT id FROM reports WHERE folder IS NULL AND NOT expired");
    add_each(problems, d, "SELECT * FROM pragma_integrity_check WHERE integrity_check != 'ok'");
    add_each(problems, d,
             "SELECT DISTINCT 'rows of ' || [table] || ' refer to nothing in ' || parent"
             " FROM pragma_foreign_key_check");
    g_autoptr(GError) error = NULL;
    if (!db_ok(d, &error))
        g_ptr_array_add(problems, g_strdup(error->message));
    return ids;
}

static bool hash_piece(void *state, const void *data, size_t size, G_GNUC_UNUSED GError **err)
{
    return XXH3_128bits_update(state, data, size) == XXH_OK;
}

static bool verify_original(const original *file, GError **err)
{
    XXH3_state_t *state = XXH3_createState();
    XXH3_128bits_reset(state);
    bool read = original_read(file, hash_piece, state, err);
    g_autofree char *fingerprint = fingerprint_text(XXH3_128bits_digest(state));
    XXH3_freeState(state);
    return read && (g_str_equal(fingerprint, file->fingerprint) ||
                    fail(err, ERROR_INPUT, "%s has changed since it was uploaded", file->name));
}

/* False too for a report that went while it was being checked. */
static bool has_files(store *s, const char *id)
{
    g_autoptr(GPtrArray) originals = store_settled_originals(s, id, NULL);
    return originals != NULL;
}

static void check_upload(store *s, const char *id, GPtrArray *problems)
{
    g_autoptr(GPtrArray) originals = store_settled_originals(s, id, NULL);
    for (unsigned i = 0; originals && i < originals->len; i++) {
        const original *file = originals->pdata[i];
        g_autoptr(GError) error = NULL;
        if (!verify_original(file, &error) && has_files(s, id))
            g_ptr_array_add(problems,
                            g_strdup_printf("report %s: %s; restore %s from a backup, or delete "
                                            "the report",
                                            id, error->message, file->path));
    }
}

static bool check_strays(store *s, GPtrArray *problems, GError **err)
{
    g_auto(GStrv) names = store_list(s, AREA_ORIGINALS, err);
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = store_path(s, AREA_ORIGINALS, *name);
        if (!has_files(s, *name) && g_file_test(path, G_FILE_TEST_EXISTS))
            g_ptr_array_add(problems, g_strdup_printf("%s belongs to no report; upload its files "
                                                      "again if you need them, and remove it",
                                                      path));
    }
    return names != NULL;
}

bool store_check(store *s, GPtrArray *problems, int64_t *report_count, GError **err)
{
    g_auto(GStrv) ids = check_catalogue(s, problems, report_count);
    bool catalogue_sound = problems->len == 0;
    for (char **id = ids; *id; id++)
        check_upload(s, *id, problems);
    return !catalogue_sound || check_strays(s, problems, err);
}
