/* Worker processes, which alone read users' files.
 *
 * The daemon runs its own binary as `perfdeck worker` and sends it jobs, a line of JSON each, over
 * a socket. The worker forks for every job, so a job starts within a millisecond, runs under the
 * limits, and takes its memory and any crash with it. */
#pragma once

#include "perfdeck/base/json.h"
#include "perfdeck/base/settings.h"

/* The body of `perfdeck worker`: serves jobs from standard input until that closes. */
void worker_serve(const settings *s);

/* Runs a bounded number of jobs at once. Safe on any thread. */
typedef struct worker_pool worker_pool;
typedef struct worker worker;

/* Workers keep temporary files under `scratch`. A `polite` pool yields the processor to others. */
worker_pool *worker_pool_new(const settings *s, const char *scratch, int size, bool polite);

/* Starts a process now, so that the first job does not wait for one. */
void worker_pool_warm(worker_pool *pool);

/* Makes running and future jobs fail with ERROR_BUSY. */
void worker_pool_stop(worker_pool *pool);
void worker_pool_free(worker_pool *pool);

/* Waits for a free worker and hands it `job`, whose reference is taken. */
worker *worker_start(worker_pool *pool, json_t *job, GError **err);

typedef struct worker_usage {
    int64_t wall_us, cpu_us, peak_rss_bytes;
} worker_usage;

/* Waits for the job's result and gives the worker back. `usage` may be NULL. */
json_t *worker_finish(worker *w, worker_usage *usage, GError **err);
