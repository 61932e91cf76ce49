/* An event's role, thread and stream. A trace has millions of events and a handful of each, so the
 * answers are cached by the bytes that asked. */
#include "reader.h"
#include "scanner/vector.h"

/* ONNX Runtime puts the host's pid on kernels too. */
#define LARGEST_DEVICE_ORDINAL 1023

static const struct {
    const char *category;
    event_role role;
} categories[] = {
    {"cpu_instant_event", ROLE_MEMORY},
    {"python_function", ROLE_FRAME},
    {"cpu_op", ROLE_OPERATOR},
    {"operator", ROLE_OPERATOR},
    {"user_annotation", ROLE_RANGE},
    {"gpu_user_annotation", ROLE_DEVICE_RANGE},
    {"cuda_runtime", ROLE_CALL},
    {"cuda_driver", ROLE_CALL},
    {"mtia_runtime", ROLE_CALL},
    {"xpu_runtime", ROLE_CALL},
    {"runtime", ROLE_CALL},
    {"kernel", ROLE_KERNEL},
    {"gpu_memcpy", ROLE_COPY},
    {"memcpy", ROLE_COPY},
    {"gpu_memset", ROLE_FILL},
    {"memset", ROLE_FILL},
    {"mtia_ccp_events", ROLE_MTIA},
    {"overhead", ROLE_OVERHEAD},
    {"cuda_sync", ROLE_IGNORED},
    {"trace", ROLE_IGNORED},
    {"graph_event_node", ROLE_IGNORED},
    {"graph_host_node", ROLE_IGNORED},
    {"op", ROLE_BY_LANE},
    {"node", ROLE_ONNX_NODE},
    {"session", ROLE_RANGE},
};

#define WORD_BYTES sizeof(uint64_t)
#define LONGEST_KEY (2 * WORD_BYTES)

/* The first and last word of the text, which between them hold all of it. A shorter text is
 * followed by bytes of 0xFF, which no UTF-8 has. */
static inline short_key key_of(text t)
{
    uint64_t first = GUINT64_FROM_LE(load_word(t.data));
    if (t.size < WORD_BYTES)
        return (short_key){first | UINT64_MAX << t.size * 8};
    return (short_key){first, load_word(t.data + t.size - WORD_BYTES)};
}

typedef uint32_t (*pair_resolver)(reader *r, const trace_event *event);

static inline uint32_t cached(reader *r, pair_cache *cache, text left, text right,
                              const trace_event *event, pair_resolver resolve)
{
    if (G_UNLIKELY(left.size > LONGEST_KEY || right.size > LONGEST_KEY))
        return resolve(r, event);
    short_key a = key_of(left), b = key_of(right);
    uint32_t sizes = 1 + left.size + (right.size << 8);
    uint64_t hash = (a.first + 3 * b.first + b.last) * UINT64_C(0x9E3779B97F4A7C15);
    struct cache_slot *slot = &cache->slots[hash / (UINT64_MAX / CACHE_SLOTS + 1)];
    if (G_UNLIKELY((slot->left.first ^ a.first) | (slot->left.last ^ a.last) |
                   (slot->right.first ^ b.first) | (slot->right.last ^ b.last) |
                   (slot->sizes ^ sizes)))
        *slot = (struct cache_slot){a, b, sizes, resolve(r, event)};
    return slot->answer;
}

static uint32_t resolve_role(G_GNUC_UNUSED reader *r, const trace_event *event)
{
    text category = event_value(event, FIELD_CAT);
    for (size_t i = 0; i < G_N_ELEMENTS(categories); i++) {
        if (text_is_ignoring_case(category, categories[i].category))
            return categories[i].role;
    }
    return ROLE_UNKNOWN;
}

event_role role_of_event(reader *r, const trace_event *event)
{
    text category = event_value(event, FIELD_CAT);
    return cached(r, &r->roles, category, (text){category.data, 0}, event, resolve_role);
}

/* A merged file writes each pid as "[TP00-DP01] 1234". */
uint32_t process_of_pid(reader *r, text *pid)
{
    const char *close = text_starts_with(*pid, "[") ? memchr(pid->data, ']', pid->size) : NULL;
    text prefix = close ? text_between(pid->data + 1, close) : TEXT("");
    *pid = close ? text_trim(text_after(*pid, close + 1 - pid->data)) : *pid;
    *pid = without_zero_fraction(*pid);
    uint32_t number = interner_add(r->prefixes, prefix);
    if (number == r->processes->len) {
        uint32_t process = trace_add_process(r->builder, r->file_name);
        g_array_append_val(r->processes, process);
    }
    return g_array_index(r->processes, uint32_t, number);
}

static uint32_t resolve_thread(reader *r, const trace_event *event)
{
    text pid = event_value(event, FIELD_PID);
    uint32_t process = process_of_pid(r, &pid);
    return trace_thread_for(r->builder, process, pid,
                            without_zero_fraction(event_value(event, FIELD_TID)));
}

uint32_t thread_of_event(reader *r, const trace_event *event)
{
    return cached(r, &r->threads, event_value(event, FIELD_PID), event_value(event, FIELD_TID),
                  event, resolve_thread);
}

static text stream_label(const trace_event *event)
{
    text label = event_value(event, event_has(event, ARG_STREAM) ? ARG_STREAM : FIELD_TID);
    return text_starts_with(label, "stream ") ? text_after(label, strlen("stream ")) : label;
}

static uint32_t resolve_stream(reader *r, const trace_event *event)
{
    text pid = event_value(event, FIELD_PID);
    uint32_t process = process_of_pid(r, &pid);
    int64_t device = event_integer(event, ARG_DEVICE);
    if (device == NO_ID && !text_to_int(pid, &device))
        device = 0;
    bool plausible = device >= 0 && device <= LARGEST_DEVICE_ORDINAL;
    return trace_stream_for(r->builder, process, plausible ? (int32_t)device : 0,
                            without_zero_fraction(stream_label(event)));
}

/* The pid is normally the device, and then it stands for both. */
uint32_t stream_of_event(reader *r, const trace_event *event)
{
    text pid = event_value(event, FIELD_PID), device = event_value(event, ARG_DEVICE);
    if (device.size && (device.size != pid.size || memcmp(device.data, pid.data, pid.size) != 0))
        return resolve_stream(r, event);
    return cached(r, &r->streams, pid, stream_label(event), event, resolve_stream);
}
