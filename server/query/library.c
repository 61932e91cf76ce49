/* Opens stored reports, keeps the last few open, and has unusable models made again. */
#include "perfdeck/query/library.h"

#include "perfdeck/analysis/registry.h"
#include "perfdeck/ingest/ingest.h"
#include "perfdeck/query/lru.h"
#include "perfdeck/store/reports.h"
#include "perfdeck/store/upkeep.h"

#define OPEN_REPORTS 16
#define ANALYSIS_WAIT_US (20 * G_TIME_SPAN_SECOND)

struct library {
    store *store;
    ingest *ingest;
    const settings *settings;
    lru *open_reports; /* by the name of their folder of models */
};

library *library_new(store *s, ingest *in, const settings *chosen)
{
    library *lib = g_new(library, 1);
    *lib = (library){s, in, chosen,
                     lru_new(OPEN_REPORTS, (lru_ref)report_ref, (GDestroyNotify)report_unref)};
    return lib;
}

void library_free(library *lib)
{
    lru_free(lib->open_reports);
    g_free(lib);
}

store *library_store(const library *lib)
{
    return lib->store;
}

ingest *library_ingest(const library *lib)
{
    return lib->ingest;
}

const settings *library_settings(const library *lib)
{
    return lib->settings;
}

static stored_report *find(library *lib, const char *id, GError **err)
{
    g_autoptr(db) d = store_read(lib->store);
    return reports_find(d, id, err);
}

static bool has_models(const stored_report *r)
{
    return r->ready && r->derived && r->derived_version == ANALYSIS_VERSION;
}

char *library_model_version(library *lib, const char *id)
{
    g_autoptr(stored_report) r = find(lib, id, NULL);
    return r && has_models(r) ? g_strdup(r->derived) : NULL;
}

/* Models are never synced, so a power cut can leave their files short. Their size tells. */
static report *open_models(library *lib, const stored_report *r)
{
    if (!has_models(r))
        return NULL;
    g_autofree char *folder = store_path(lib->store, AREA_DERIVED, r->derived);
    if (folder_size_bytes(folder) != r->derived_bytes)
        return NULL;
    report *opened = lru_get(lib->open_reports, r->derived);
    if (!opened && (opened = report_open(folder, lib->settings, NULL)))
        lru_put(lib->open_reports, r->derived, opened, 1);
    return opened;
}

static bool explain_absence(const stored_report *r, GError **err)
{
    if (r->expired)
        return fail(err, ERROR_CONFLICT,
                    "the files of report %s have expired, and only its summary and history are "
                    "kept; upload them again to see more",
                    r->id);
    if (r->error)
        return fail(err, ERROR_CONFLICT, "report %s could not be analysed: %s", r->id, r->error);
    return fail(err, ERROR_BUSY, "report %s is being analysed; try again shortly", r->id);
}

static void analyse_now(library *lib, const stored_report *r)
{
    if (has_models(r)) {
        g_autoptr(db) d = store_write_lazily(lib->store);
        DB_RUN(d, "UPDATE reports SET analysed_with = NULL WHERE number = ? AND derived = ?",
               cell_int(r->number), cell_text(r->derived));
        db_commit(d, NULL);
    }
    ingest_queue(lib->ingest, r->id, URGENCY_AWAITED);
    ingest_wait(lib->ingest, r->id, ANALYSIS_WAIT_US);
}

report *library_open(library *lib, const char *id, GError **err)
{
    for (bool retried = false;; retried = true) {
        g_autoptr(stored_report) r = find(lib, id, err);
        if (!r)
            return NULL;
        report *opened = open_models(lib, r);
        if (opened)
            return opened;
        if (retried || r->failed || r->expired) {
            explain_absence(r, err);
            return NULL;
        }
        analyse_now(lib, r);
    }
}

/* An open report would keep the disk space of its mapped files after their removal. */
static void close_report(library *lib, const char *id)
{
    g_autofree char *derived = library_model_version(lib, id);
    if (derived)
        lru_remove(lib->open_reports, derived);
}

bool library_delete(library *lib, const char *id, GError **err)
{
    close_report(lib, id);
    return store_delete_report(lib->store, id, err);
}

bool library_expire(library *lib, const retention *keep, GError **err)
{
    g_auto(GStrv) ids = store_due_to_expire(lib->store, keep, err);
    for (char **id = ids; id && *id; id++) {
        close_report(lib, *id);
        if (!store_expire_report(lib->store, *id, err))
            return false;
    }
    return ids != NULL;
}

bool library_edit(library *lib, const char *id, const json_t *edits, GError **err)
{
    g_autoptr(db) d = store_write(lib->store);
    g_autoptr(stored_report) r = reports_find(d, id, err);
    if (!r || !report_edits_check(edits, err))
        return false;
    reports_edit(d, r->number, edits);
    return db_commit(d, err);
}

int library_open_original(library *lib, const char *id, const char *name, GError **err)
{
    g_autoptr(GPtrArray) originals = store_originals(lib->store, id, err);
    if (!originals)
        return -1;
    for (unsigned i = 0; i < originals->len; i++)
        if (g_str_equal(((const original *)originals->pdata[i])->name, name))
            return original_open(originals->pdata[i], err);
    fail(err, ERROR_NOT_FOUND, "report %s has no file %s; its document lists them as `originals`",
         id, name);
    return -1;
}
