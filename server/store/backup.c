/* Copies what is precious out of a data folder that may be in use. Originals never change, so a
 * snapshot of the catalogue and the files that it lists make a consistent whole. */
#include "db_private.h"

#include "perfdeck/base/files.h"
#include "perfdeck/store/reports.h"
#include "perfdeck/store/upkeep.h"

#include <fcntl.h>
#include <unistd.h>

static bool snapshot_catalogue(store *s, const char *folder, GError **err)
{
    g_autofree char *path = g_build_filename(folder, CATALOGUE_FILE, NULL);
    g_autoptr(db) d = store_read(s);
    db_script(d, "COMMIT"); /* VACUUM makes its own transaction */
    DB_RUN(d, "VACUUM INTO ?", cell_text(path));
    return db_ok(d, err) && sync_path(path, err);
}

static bool write_piece(void *fd, const void *data, size_t size, GError **err)
{
    return write_all(*(int *)fd, data, size, "the backup", err);
}

static bool copy_original(const original *file, const char *target, GError **err)
{
    int fd = open(target, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_errno(err, "writing %s", target);
    bool copied = original_read(file, write_piece, &fd, err);
    close(fd);
    return copied && sync_path(target, err);
}

static bool copy_files(store *from, store *to, const char *id, GError **err)
{
    g_autoptr(GPtrArray) originals = store_settled_originals(from, id, err);
    g_autofree char *folder = store_path(to, AREA_ORIGINALS, id);
    if (!originals)
        return false;
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return fail_errno(err, "making %s", folder);
    for (unsigned i = 0; i < originals->len; i++) {
        g_autofree char *target = original_path(to, AREA_ORIGINALS, id, i);
        if (!copy_original(originals->pdata[i], target, err))
            return false;
    }
    return sync_path(folder, err);
}

/* A report that was deleted or expired since the snapshot meets the same end in the copy. */
static bool copy_report(store *from, store *to, const char *id, GError **err)
{
    g_autoptr(GError) failure = NULL;
    if (copy_files(from, to, id, &failure))
        return true;
    g_autoptr(GError) absence = NULL;
    g_autoptr(GPtrArray) still_there = store_settled_originals(from, id, &absence);
    if (!still_there && error_kind_of(absence) == ERROR_NOT_FOUND)
        return store_delete_report(to, id, err);
    if (!still_there && error_kind_of(absence) == ERROR_CONFLICT)
        return store_expire_report(to, id, err);
    return fail(err, error_kind_of(failure),
                "report %s: %s; `perfdeck check` lists damaged reports", id, failure->message);
}

static GStrv uploads_with_files(store *s, int64_t *report_count, GError **err)
{
    g_autoptr(db) d = store_read(s);
    *report_count = DB_INT(d, "SELECT count(*) FROM reports");
    g_auto(GStrv) ids = DB_TEXTS(d, "SELECT id FROM reports WHERE folder IS NULL AND NOT expired");
    return db_ok(d, err) ? g_steal_pointer(&ids) : NULL;
}

static bool fill(store *s, const char *folder, int64_t *report_count, GError **err)
{
    if (!snapshot_catalogue(s, folder, err))
        return false;
    g_autoptr(store) copy = store_open(folder, STORE_VISITOR, err);
    g_auto(GStrv) ids = copy ? uploads_with_files(copy, report_count, err) : NULL;
    if (!ids)
        return false;
    for (char **id = ids; *id; id++)
        if (!copy_report(s, copy, *id, err))
            return false;
    g_autofree char *area = store_path(copy, AREA_ORIGINALS, NULL);
    return sync_path(area, err) && sync_path(folder, err);
}

bool store_backup(store *s, const char *target, int64_t *report_count, GError **err)
{
    g_autofree char *whole = g_canonicalize_filename(target, NULL);
    g_autofree char *parent = g_path_get_dirname(whole);
    g_auto(GStrv) present = list_folder(whole, NULL);
    if (present ? present[0] != NULL : access(whole, F_OK) == 0)
        return fail(err, ERROR_CONFLICT, "%s is not empty; name a new folder for the backup",
                    target);
    /* Under its final name a backup is always complete. */
    g_autofree char *partial = g_strconcat(whole, ".partial-XXXXXX", NULL);
    if (g_mkdir_with_parents(parent, 0700) != 0 || !mkdtemp(partial))
        return fail_errno(err, "making a folder in %s", parent);
    bool done = fill(s, partial, report_count, err) &&
                (rename(partial, whole) == 0 || fail_errno(err, "making %s", target)) &&
                sync_path(parent, err);
    remove_tree(partial);
    return done;
}
