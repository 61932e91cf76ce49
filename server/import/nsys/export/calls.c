/* Host calls, and the profiler's own work.
 *
 * Some releases record a call twice, and rows may share a correlation id; only the earliest is the
 * launch. To settle that without holding every row, a first pass marks the ids that may repeat, and
 * only their rows are held back. */
#include "capture.h"

#define FILTER_BITS (UINT64_C(1) << 27) /* pages that no id falls on are never touched */
#define PROCESS_SPREAD UINT64_C(0x9e3779b97f4a7c15)
#define VERSION_SUFFIX_LENGTH 6 /* as in _v7000 */

enum {
    CALL_THREAD,
    CALL_CORRELATION,
    CALL_START,
    CALL_END,
    CALL_NAME
};

static const table_scan key_scan = {"CUPTI_ACTIVITY_KIND_RUNTIME",
                                    {{"globalTid"}, {"correlationId"}}};

#define CALL_FIELDS                                                                                \
    {                                                                                              \
        {"globalTid"}, {"correlationId"}, {"start", FIELD_REQUIRED}, {"end", FIELD_REQUIRED},      \
        {                                                                                          \
            "nameId", FIELD_REQUIRED                                                               \
        }                                                                                          \
    }

static const table_scan call_scan = {"CUPTI_ACTIVITY_KIND_RUNTIME", CALL_FIELDS};
static const table_scan overhead_scan = {"PROFILER_OVERHEAD", CALL_FIELDS};

typedef struct held_call {
    span_record span;
    uint32_t process;
    uint32_t row;
} held_call;

typedef struct call_reader {
    capture *capture;
    uint8_t *seen, *repeated; /* bit sets over filter_position() */
    GHashTable *plain_names;  /* recorded name -> that name less its version */
    GArray *held;
} call_reader;

static uint64_t filter_position(const field_value *row)
{
    uint64_t process = (uint64_t)(row[CALL_THREAD].integer >> ID_BITS);
    return (process * PROCESS_SPREAD + (uint64_t)row[CALL_CORRELATION].integer) % FILTER_BITS;
}

static bool has_bit(const uint8_t *bits, uint64_t position)
{
    return bits[position / 8] >> (position % 8) & 1;
}

static bool mark_key(const field_value *row, void *context, G_GNUC_UNUSED GError **err)
{
    call_reader *reader = context;
    uint64_t position = filter_position(row);
    uint8_t *bits = has_bit(reader->seen, position) ? reader->repeated : reader->seen;
    bits[position / 8] |= 1 << (position % 8);
    return true;
}

static string_id without_version(call_reader *reader, string_id recorded)
{
    void *known;
    if (g_hash_table_lookup_extended(reader->plain_names, GUINT_TO_POINTER(recorded), NULL, &known))
        return GPOINTER_TO_UINT(known);
    trace_builder *builder = reader->capture->builder;
    text name = trace_interned(builder, recorded);
    string_id plain = recorded;
    if (name.size > VERSION_SUFFIX_LENGTH &&
        text_starts_with(text_after(name, name.size - VERSION_SUFFIX_LENGTH), "_v")) {
        g_autofree char *cut = g_strndup(name.data, name.size - VERSION_SUFFIX_LENGTH);
        plain = trace_intern(builder, text_of(cut));
    }
    g_hash_table_insert(reader->plain_names, GUINT_TO_POINTER(recorded), GUINT_TO_POINTER(plain));
    return plain;
}

static span_record span_of(capture *c, const field_value *row, string_id name)
{
    return (span_record){
        .start_ns = row[CALL_START].integer,
        .dur_ns = row[CALL_END].integer - row[CALL_START].integer,
        .correlation = row[CALL_CORRELATION].integer,
        .external_id = NO_ID,
        .thread = capture_thread(c, row[CALL_THREAD].integer),
        .name = name,
    };
}

static bool add_call(const field_value *row, void *context, GError **err)
{
    call_reader *reader = context;
    capture *c = reader->capture;
    string_id name;
    if (!capture_string(c, row[CALL_NAME].integer, &name, err))
        return false;
    if (!capture_takes_interval(c, row[CALL_START].integer, row[CALL_END].integer))
        return true;
    span_record span = span_of(c, row, without_version(reader, name));
    if (span.correlation == 0) /* CUPTI counts from 1 */
        span.correlation = NO_ID;
    if (span.correlation != NO_ID && has_bit(reader->repeated, filter_position(row))) {
        held_call held = {span, capture_process(c, row[CALL_THREAD].integer), reader->held->len};
        g_array_append_val(reader->held, held);
    } else {
        trace_add_span(c->builder, SPAN_CALL, &span);
    }
    return true;
}

static bool share_key(const held_call *a, const held_call *b)
{
    return a->process == b->process && a->span.correlation == b->span.correlation;
}

static bool is_earlier(const held_call *a, const held_call *b)
{
    return a->span.start_ns != b->span.start_ns ? a->span.start_ns < b->span.start_ns
                                                : a->row < b->row;
}

static int by_key_then_name(const void *left, const void *right)
{
    const held_call *a = left, *b = right;
    if (a->process != b->process)
        return a->process < b->process ? -1 : 1;
    if (a->span.correlation != b->span.correlation)
        return a->span.correlation < b->span.correlation ? -1 : 1;
    if (a->span.name != b->span.name)
        return a->span.name < b->span.name ? -1 : 1;
    return is_earlier(a, b) ? -1 : 1;
}

/* `calls` share a key. The first of each name is kept, and the earliest keeps the key. */
static void add_sharing_calls(trace_builder *builder, const held_call *calls, size_t count)
{
    size_t launch = 0;
    for (size_t i = 1; i < count; i++) {
        if (is_earlier(&calls[i], &calls[launch]))
            launch = i;
    }
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && calls[i].span.name == calls[i - 1].span.name)
            continue;
        span_record span = calls[i].span;
        span.correlation = i == launch ? span.correlation : NO_ID;
        trace_add_span(builder, SPAN_CALL, &span);
    }
}

static void add_held_calls(trace_builder *builder, GArray *held)
{
    g_array_sort(held, by_key_then_name);
    const held_call *calls = (const held_call *)(void *)held->data;
    for (size_t first = 0, end = 0; first < held->len; first = end) {
        while (end < held->len && share_key(&calls[first], &calls[end]))
            end++;
        add_sharing_calls(builder, calls + first, end - first);
    }
}

/* The table also lists work that the program would do anyway, such as dlopen(). */
static bool add_overhead(const field_value *row, void *context, GError **err)
{
    capture *c = context;
    string_id name;
    if (!capture_string(c, row[CALL_NAME].integer, &name, err))
        return false;
    text label = trace_interned(c->builder, name);
    bool holds_up_gpu =
        text_starts_with(label, "CUDA profiling") || text_starts_with(label, "CUPTI");
    if (holds_up_gpu && capture_takes_interval(c, row[CALL_START].integer, row[CALL_END].integer)) {
        span_record span = span_of(c, row, name);
        trace_add_span(c->builder, SPAN_OVERHEAD, &span);
    }
    return true;
}

bool read_calls(capture *c, GError **err)
{
    /* One block, past the size up to which freeing it would make glibc serve the trace's growing
     * columns from the heap, where each copy leaves a hole. */
    g_autofree uint8_t *seen = g_malloc0(2 * FILTER_BITS / 8);
    uint8_t *repeated = seen + FILTER_BITS / 8;
    g_autoptr(GHashTable) plain_names = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) held = g_array_new(false, false, sizeof(held_call));
    call_reader reader = {c, seen, repeated, plain_names, held};
    if (!database_scan(c->db, &key_scan, mark_key, &reader, err) ||
        !database_scan(c->db, &call_scan, add_call, &reader, err))
        return false;
    add_held_calls(c->builder, held);
    return database_scan(c->db, &overhead_scan, add_overhead, c, err);
}
