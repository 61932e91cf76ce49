/* Turns an export's string, process and thread ids into the trace's. */
#include "capture.h"

#include "../nsys.h"

#include <inttypes.h>

#define LATEST_TIME_NS (INT64_C(1) << 61)
#define LONGEST_SUM_NS (INT64_C(1) << 60)

G_STATIC_ASSERT(sizeof(void *) >= sizeof(int64_t)); /* ids are the keys of hash tables */

typedef struct stored_string {
    int64_t rowid;
    string_id string; /* NONE until it is fetched */
} stored_string;

static const table_scan string_scan = {"StringIds",
                                       {{"id", FIELD_REQUIRED}, {"rowid", FIELD_REQUIRED}}};

/* Only checks that the column is there. */
static const table_scan string_value_scan = {"StringIds", {{"value", FIELD_REQUIRED}}, "0"};

static void *key_of(int64_t id)
{
    return (void *)(intptr_t)id;
}

static unsigned hash_id(const void *key)
{
    uint64_t id = (uintptr_t)key;
    return (unsigned)(id ^ (id >> 32));
}

static bool note_string(const field_value *row, void *context, G_GNUC_UNUSED GError **err)
{
    capture *c = context;
    stored_string stored = {row[1].integer, NONE};
    g_hash_table_insert(c->strings, key_of(row[0].integer), g_memdup2(&stored, sizeof stored));
    return true;
}

capture *capture_open(database *db, trace_builder *builder, const char *file_name, GError **err)
{
    g_autoptr(capture) c = g_new(capture, 1);
    *c = (capture){
        .db = db,
        .builder = builder,
        .file_name = file_name,
        .strings = g_hash_table_new_full(hash_id, NULL, NULL, g_free),
        .processes = g_hash_table_new(hash_id, NULL),
        .threads = g_hash_table_new(hash_id, NULL),
        .named_threads = g_hash_table_new(hash_id, NULL),
        .last_thread = NONE,
        .earliest_ns = INT64_MAX,
    };
    if (!database_scan(db, &string_value_scan, note_string, c, err) ||
        !database_scan(db, &string_scan, note_string, c, err))
        return NULL;
    return g_steal_pointer(&c);
}

void capture_free(capture *c)
{
    g_hash_table_unref(c->strings);
    g_hash_table_unref(c->processes);
    g_hash_table_unref(c->threads);
    g_hash_table_unref(c->named_threads);
    g_free(c);
}

bool capture_string(capture *c, int64_t id, string_id *string, GError **err)
{
    stored_string *stored = g_hash_table_lookup(c->strings, key_of(id));
    if (stored && stored->string == NONE) {
        text value;
        if (!database_text_at(c->db, "StringIds", "value", stored->rowid, &value, err))
            return false;
        stored->string = trace_intern(c->builder, value);
    }
    *string = stored ? stored->string : 0;
    return true;
}

uint32_t capture_process(capture *c, int64_t global_id)
{
    int64_t key = global_id == UNKNOWN ? UNKNOWN : global_id >> ID_BITS;
    void *known;
    if (g_hash_table_lookup_extended(c->processes, key_of(key), NULL, &known))
        return GPOINTER_TO_UINT(known);
    uint32_t process = trace_add_process(c->builder, c->file_name);
    trace_process_draft(c->builder, process)->pid = key == UNKNOWN ? UNKNOWN : key & ID_MASK;
    g_hash_table_insert(c->processes, key_of(key), GUINT_TO_POINTER(process));
    return process;
}

static uint32_t thread_for(capture *c, int64_t global_tid)
{
    void *known;
    if (g_hash_table_lookup_extended(c->threads, key_of(global_tid), NULL, &known))
        return GPOINTER_TO_UINT(known);
    g_autofree char *pid = g_strdup_printf("%" PRId64, (global_tid >> ID_BITS) & ID_MASK);
    g_autofree char *tid = g_strdup_printf("%" PRId64, global_tid & ID_MASK);
    uint32_t process = capture_process(c, global_tid);
    uint32_t thread = trace_thread_for(c->builder, process, text_of(pid), text_of(tid));
    g_hash_table_insert(c->threads, key_of(global_tid), GUINT_TO_POINTER(thread));
    return thread;
}

uint32_t capture_thread(capture *c, int64_t global_tid)
{
    if (c->last_thread == NONE || c->last_global_tid != global_tid)
        c->last_thread = thread_for(c, global_tid);
    c->last_global_tid = global_tid;
    return c->last_thread;
}

bool capture_has_thread(const capture *c, int64_t global_tid)
{
    return g_hash_table_contains(c->threads, key_of(global_tid));
}

void capture_name_thread(capture *c, int64_t global_tid, string_id name)
{
    if (name == 0 || !g_hash_table_add(c->named_threads, key_of(global_tid)))
        return;
    g_autofree char *copy = text_to_utf8(trace_interned(c->builder, name));
    trace_name_thread(c->builder, capture_thread(c, global_tid), text_of(copy));
}

bool capture_takes_interval(capture *c, int64_t start_ns, int64_t end_ns)
{
    if (start_ns < -LATEST_TIME_NS || end_ns > LATEST_TIME_NS || end_ns < start_ns ||
        end_ns - start_ns > MIN(LONGEST_EVENT_NS, LONGEST_SUM_NS - c->summed_ns)) {
        c->impossible_count++;
        return false;
    }
    c->summed_ns += end_ns - start_ns;
    c->earliest_ns = MIN(c->earliest_ns, start_ns);
    return true;
}
