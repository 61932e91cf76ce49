/* The folder index works in three steps, each on one folder at a time:
 *   list     what the folder holds now (listing.c, driven by tree.c and index.c);
 *   record   what each new or changed file is, as a worker tells (files.c);
 *   group    its files into reports, and bring the catalogue in line (groups.c, runs.c, reports.c).
 */
#pragma once

#include "../ingest_private.h"

/* A plain file of a watched folder. */
typedef struct indexed_file {
    char *folder; /* NULL in a listing */
    char *name;
    int64_t size_bytes, modified_ns;
    bool settled; /* nobody seems to be writing it */
    char *format, *kind;
    bool companion;
    int64_t rank, world_size; /* or UNKNOWN */
} indexed_file;

GPtrArray *indexed_files_new(void);

typedef struct listing {
    GPtrArray *files;       /* of indexed_file, without verdicts */
    GHashTable *subfolders; /* a set of paths */
    int64_t signature;      /* of the files; 0 without any */
    int64_t modified_ns;    /* of the folder */
    bool settled;           /* every file is */
    char *problem;          /* why the folder cannot be read */
    bool gone;
} listing;

/* `open_for_writing` is a set of names, and may be NULL. */
void listing_read(listing *out, const char *path, GHashTable *open_for_writing);
void listing_clear(listing *l);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(listing, listing_clear)

/* When the folder's list of names last changed, or UNKNOWN. */
int64_t folder_modified_ns(const char *path);

/* Records a listing, and marks the folders whose reports may change by it as not grouped. */
bool record_listing(store *s, worker_pool *classifiers, const char *path, const listing *now,
                    GError **err);

/* Forgets a folder's files, and hides its reports. */
void record_absence(db *d, const char *path);

/* Appends the recognised files that `condition` selects, by folder and name; it may use ?1. */
void load_files(db *d, const char *condition, const char *path, GPtrArray *files);

#define SERVER_ARGS_FILE "server_args.json"
#define SOURCES_FORMAT "rank-sources"

/* SQL for "in a folder below ?1". In byte order '0' follows '/'. */
#define BELOW_SQL(column)                                                                          \
    "(" column " > rtrim(?1, '/') || '/' AND " column " < rtrim(?1, '/') || '0')"

/* The groups of a folder that make reports. Each is an array of files, which `owned` keeps alive.
 */
GPtrArray *folder_groups(db *d, const char *path, GPtrArray *owned);

/* Appends to `groups` the ranks and stages of each run among `traces`. */
void group_runs(const GPtrArray *traces, GPtrArray *groups);

/* Makes the folder's reports agree with its files, and appends the ids that need an analysis. */
void update_reports(db *d, const store *s, const char *root, const char *path, GPtrArray *due_ids);

/* Removes the models of reports that have been missing for long. */
bool release_missing_reports(store *s, GError **err);
