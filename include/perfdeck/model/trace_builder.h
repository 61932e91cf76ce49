/* Collects the events of any number of files, in any order, and links them into a trace. It
 * allocates nothing per event. For one thread at a time. */
#pragma once

#include "perfdeck/model/trace.h"

typedef struct trace_builder trace_builder;

#define NO_ID INT64_MIN /* a correlation or external id that was not recorded */

/* Times are on the process's own clock, within +-2^62; durations are not negative. */
typedef struct span_record {
    int64_t start_ns, dur_ns;
    int64_t correlation; /* calls */
    int64_t external_id; /* calls and operators */
    uint32_t thread;
    string_id name;
    string_id detail;
    uint8_t flags;
} span_record;

typedef struct activity_record {
    int64_t start_ns, dur_ns;
    int64_t correlation; /* of its call; if calls share one, the last to start before it counts */
    int64_t external_id; /* of its operator */
    uint32_t stream;
    string_id name; /* as recorded */
    activity_kind kind;
    trace_launch launch; /* start from TRACE_LAUNCH_UNKNOWN */
} activity_record;

#define TRACE_LAUNCH_UNKNOWN ((trace_launch){.bytes = INT64_MIN, .capture_thread = NONE})

/* What an importer learns about a process; it may be set at any time before finishing. */
typedef struct process_draft {
    int64_t pid;             /* or UNKNOWN */
    int64_t clock_offset_ns; /* added to its times, to put all files on one clock */
    int32_t rank;            /* -1 takes it from the file's name, else the first free one */
    int32_t world_size;
    bool truncated;
    bool discarded; /* its file proved unusable, so it is left out with all its events */
    json_t *facts;  /* an object to add to; see trace.facts */
} process_draft;

trace_builder *trace_builder_new(const settings *s);
void trace_builder_free(trace_builder *b);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(trace_builder, trace_builder_free)

/* Bytes that are not UTF-8 are replaced. */
string_id trace_intern(trace_builder *b, text string);
text trace_interned(const trace_builder *b, string_id id); /* until the next trace_intern() */

/* Correlation and external ids are joined within a process only. */
uint32_t trace_add_process(trace_builder *b, const char *file_name);
process_draft *trace_process_draft(trace_builder *b, uint32_t process); /* lasts as long as `b` */
uint32_t trace_process_count(const trace_builder *b);
bool trace_process_has_events(const trace_builder *b, uint32_t process);

/* These return the same number for the same arguments. They hash, so hot loops should cache. */
uint32_t trace_thread_for(trace_builder *b, uint32_t process, text pid, text tid);
uint32_t trace_stream_for(trace_builder *b, uint32_t process, int32_t device, text label);

/* Threads and devices that no event uses are left out of the trace. */
void trace_name_thread(trace_builder *b, uint32_t thread, text name);
void trace_name_device(trace_builder *b, uint32_t process, int32_t device, text name);

void trace_add_span(trace_builder *b, span_kind kind, const span_record *span);
void trace_add_activity(trace_builder *b, const activity_record *activity);
void trace_add_memory_event(trace_builder *b, const trace_memory_event *event);

/* An annotation repeated on a device. It lends a stage to activities without a call. */
void trace_add_device_range(trace_builder *b, uint32_t stream, string_id name, int64_t start_ns,
                            int64_t dur_ns);

/* What the user or a server_args.json says of the run; any member may be NULL or 0. */
typedef struct run_hints {
    const char *framework;
    const char *model;
    int64_t tp_size;
} run_hints;

/* Sorts and links, and frees `b`. What had to be dropped or guessed becomes a warning of `r`. NULL
 * if every process was discarded. */
trace *trace_builder_finish(trace_builder *b, const run_hints *hints, report *r);
