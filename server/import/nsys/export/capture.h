/* One Nsight Systems export while it is read: its ids, and what they stand for in the trace. */
#pragma once

#include "database.h"

#include "perfdeck/model/trace_builder.h"

/* A globalTid holds a thread id in its low 24 bits, a process id in the next 24, then the host. */
#define ID_BITS 24
#define ID_MASK ((INT64_C(1) << ID_BITS) - 1)

typedef struct capture {
    database *db;
    trace_builder *builder;
    const char *file_name;
    GHashTable *strings;   /* id -> where its text is; see capture_string() */
    GHashTable *processes; /* globalTid >> ID_BITS -> process */
    GHashTable *threads;   /* globalTid -> thread */
    GHashTable *named_threads;
    int64_t last_global_tid; /* rows come in long runs of one thread */
    uint32_t last_thread;
    int64_t earliest_ns;      /* INT64_MAX until there is an event */
    int64_t summed_ns;        /* of every event */
    int64_t impossible_count; /* events left out for their times */
} capture;

capture *capture_open(database *db, trace_builder *builder, const char *file_name, GError **err);
void capture_free(capture *c);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(capture, capture_free)

/* The text of an id into StringIds; 0 for an unknown id. Texts are fetched only when an event names
 * them, because that table also holds the program's environment and console output. */
bool capture_string(capture *c, int64_t id, string_id *string, GError **err);

/* These take a globalTid or a globalPid, and add to the trace what it does not have yet. */
uint32_t capture_process(capture *c, int64_t global_id);
uint32_t capture_thread(capture *c, int64_t global_tid);
bool capture_has_thread(const capture *c, int64_t global_tid);

/* A thread keeps the first name that it is given. */
void capture_name_thread(capture *c, int64_t global_tid, string_id name);

/* Whether an interval can be real. Those that cannot are counted. */
bool capture_takes_interval(capture *c, int64_t start_ns, int64_t end_ns);

/* Each reads some tables into the trace. */
bool read_calls(capture *c, GError **err);
bool read_ranges(capture *c, GError **err);
bool read_operations(capture *c, GError **err);

/* Names the threads and devices that the events used, and gives each process its facts. */
bool read_target_info(capture *c, GError **err);
