/* Turns the scanner's events into the trace builder's records. */
#pragma once

#include "scanner/scanner.h"

#include "perfdeck/model/trace_builder.h"

typedef enum event_role {
    /* The first are the span kinds. */
    ROLE_FRAME = SPAN_FRAME,
    ROLE_OPERATOR = SPAN_OPERATOR,
    ROLE_RANGE = SPAN_RANGE,
    ROLE_CALL = SPAN_CALL,
    ROLE_OVERHEAD = SPAN_OVERHEAD,
    ROLE_KERNEL,
    ROLE_COPY,
    ROLE_FILL,
    ROLE_DEVICE_RANGE,
    ROLE_MEMORY,
    ROLE_IGNORED,
    /* The category alone does not decide these. */
    ROLE_BY_LANE, /* TensorFlow 1 */
    ROLE_MTIA,
    ROLE_ONNX_NODE,
    ROLE_UNKNOWN,
} event_role;

/* An interval, ready for the builder but for its duration. */
typedef struct interval {
    event_role role;
    union {
        span_record span;
        activity_record activity;
    };
} interval;

typedef enum drop_cause {
    DROP_NO_TIME,
    DROP_NEGATIVE,
    DROP_TOO_LONG,
    DROP_UNPAIRED,
    DROP_NO_PHASE,
    DROP_METADATA,
    DROP_CAUSE_COUNT,
} drop_cause;

#define CACHE_SLOTS 256

typedef struct short_key {
    uint64_t first, last;
} short_key;

/* Remembers the answer for a pair of texts of up to sixteen bytes each. */
typedef struct pair_cache {
    struct cache_slot {
        short_key left, right;
        uint32_t sizes; /* 0 while empty */
        uint32_t answer;
    } slots[CACHE_SLOTS];
} pair_cache;

/* Reads one document of one file. */
typedef struct reader {
    trace_builder *builder;
    const char *file_name;
    interner *prefixes;     /* of a merged file's pids; "" for any other */
    GArray *processes;      /* by prefix */
    GHashTable *lane_names; /* from the string_id of a pid to that of its process_name */
    GArray *postponed;      /* see postponed.c */
    GArray *tidy_shapes;    /* by the string_id of input shapes as written */
    json_t *metadata;
    GString *scratch;
    pair_cache roles, threads, streams;
    int64_t interval_count;
    int64_t dropped[DROP_CAUSE_COUNT];
} reader;

void reader_start(reader *r, trace_builder *builder, const char *file_name);
void reader_take_event(void *context, const trace_event *event);
void reader_clear(reader *r);

/* lanes.c: who an event belongs to. */
event_role role_of_event(reader *r, const trace_event *event);
uint32_t process_of_pid(reader *r, text *pid); /* takes any prefix off `pid` */
uint32_t thread_of_event(reader *r, const trace_event *event);
uint32_t stream_of_event(reader *r, const trace_event *event);

/* reader.c */
text reader_text(reader *r, const trace_event *event, field f); /* until the next call */
int64_t event_integer(const trace_event *event, field f);       /* or NO_ID */
void add_interval(reader *r, interval *found, int64_t dur_ns);

/* activities.c */
void read_activity(reader *r, const trace_event *event, event_role role, activity_record *out);

/* postponed.c: events that mean something only together with others, which may come later. */
typedef enum postponed_phase {
    POSTPONED_WHOLE,
    POSTPONED_BEGIN,
    POSTPONED_END
} postponed_phase;
void postpone(reader *r, const trace_event *event, postponed_phase phase, const interval *found,
              int64_t time_ns, int64_t dur_ns);
void add_postponed(reader *r);

/* metadata.c */
void reader_take_metadata(void *context, text key, text json);
void apply_metadata(reader *r, bool truncated);
