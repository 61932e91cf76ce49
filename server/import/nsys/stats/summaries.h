/* What several summaries say about one capture, and how that becomes kernel totals. */
#pragma once

#include "stats.h"

/* The summaries of one capture. */
typedef struct summaries {
    char *capture; /* see capture_key() */
    char *file;    /* the first that held any */
    table *tables[STATS_OTHER];
    bool has_base_names; /* the kernels come from the report that keeps only short names */
} summaries;

void summaries_free(void *element);

typedef struct gpu_work {
    int64_t launches, total_ns;
} gpu_work;

/* Of all its kernels, or else of its copies and fills; zeros without a table of them. */
gpu_work summaries_work(const summaries *s, bool kernels);

/* Moves the tables that `into` lacks, or has only with short names, out of `from`. */
void summaries_absorb(summaries *into, summaries *from);

/* Takes `rows`. Of one kind of table the first is kept, unless it has only short names. */
void summaries_keep(summaries *s, stats_report kind, bool has_base_names, table *rows);

/* Adds them to the report's totals. */
void summaries_commit(const summaries *s, report *r);
