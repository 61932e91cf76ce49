/* A trace on disk, and its release. One list of its arrays serves both. */
#include "perfdeck/model/column_file.h"
#include "perfdeck/model/trace.h"

#define MOST_ARRAYS 64

typedef struct array_slot {
    void **data;
    uint32_t *count;
    size_t element_bytes;
} array_slot;

#define COLUMN(owner, member)                                                                      \
    ((array_slot){(void **)&(owner).member, &(owner).count, sizeof *(owner).member})

static size_t list_span_arrays(span_columns *spans, array_slot *slots)
{
    const array_slot listed[] = {
        COLUMN(*spans, start_ns), COLUMN(*spans, dur_ns), COLUMN(*spans, name),
        COLUMN(*spans, thread),   COLUMN(*spans, parent), COLUMN(*spans, detail),
        COLUMN(*spans, flags),
    };
    memcpy(slots, listed, sizeof listed);
    return G_N_ELEMENTS(listed);
}

static size_t list_arrays(trace *t, array_slot slots[MOST_ARRAYS])
{
    const array_slot listed[] = {
        COLUMN(t->activities, start_ns),
        COLUMN(t->activities, dur_ns),
        COLUMN(t->activities, kernel),
        COLUMN(t->activities, stream),
        COLUMN(t->activities, launch),
        COLUMN(t->activities, call),
        COLUMN(t->activities, op),
        COLUMN(t->activities, origin),
        COLUMN(t->activities, step),
        COLUMN(t->activities, stage),
        COLUMN(t->activities, by_stream),
        COLUMN(t->processes, at),
        COLUMN(t->threads, at),
        COLUMN(t->devices, at),
        COLUMN(t->streams, at),
        COLUMN(t->kernels, at),
        COLUMN(t->launches, at),
        COLUMN(t->origins, at),
        COLUMN(t->steps, at),
        COLUMN(t->memory, at),
        COLUMN(t->frame_names, at),
        COLUMN(t->string_offsets, at),
    };
    memcpy(slots, listed, sizeof listed);
    size_t count = G_N_ELEMENTS(listed);
    for (int kind = 0; kind < SPAN_KIND_COUNT; kind++)
        count += list_span_arrays(&t->spans[kind], slots + count);
    return count;
}

/* What the file holds before those arrays. */
enum {
    STORED_TIMES,
    STORED_FACTS,
    STORED_STRINGS,
    STORED_FIRST_ARRAY
};

static bool save_trace(const void *model, const char *path, GError **err)
{
    trace *t = (trace *)model;
    int64_t times[] = {t->origin_ns, t->end_ns};
    g_autoptr(GString) facts = g_string_new(NULL);
    json_append(facts, t->facts, JSON_COMPACT);
    text arrays[STORED_FIRST_ARRAY + MOST_ARRAYS] = {
        [STORED_TIMES] = BYTES_OF(times),
        [STORED_FACTS] = {facts->str, facts->len},
        [STORED_STRINGS] = {t->string_bytes, t->string_offsets.at[trace_string_count(t)]},
    };
    array_slot slots[MOST_ARRAYS];
    size_t count = list_arrays(t, slots);
    for (size_t i = 0; i < count; i++) {
        size_t size = *slots[i].data ? *slots[i].count * slots[i].element_bytes : 0;
        arrays[STORED_FIRST_ARRAY + i] = (text){*slots[i].data, size};
    }
    return column_file_write(path, arrays, STORED_FIRST_ARRAY + count, err);
}

static void *load_trace(const char *path, GError **err)
{
    g_autoptr(trace) t = g_new0(trace, 1);
    text arrays[STORED_FIRST_ARRAY + MOST_ARRAYS];
    array_slot slots[MOST_ARRAYS];
    size_t count = list_arrays(t, slots);
    t->mapping = column_file_map(path, arrays, STORED_FIRST_ARRAY + count, err);
    if (!t->mapping)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        text array = arrays[STORED_FIRST_ARRAY + i];
        if (array.size) {
            *slots[i].data = (void *)array.data;
            *slots[i].count = array.size / slots[i].element_bytes;
        }
    }
    const int64_t *times = (const int64_t *)arrays[STORED_TIMES].data;
    t->origin_ns = times[0];
    t->end_ns = times[1];
    t->string_bytes = (char *)arrays[STORED_STRINGS].data;
    t->facts =
        json_loadb(arrays[STORED_FACTS].data, arrays[STORED_FACTS].size, JSON_ALLOW_NUL, NULL);
    if (!t->facts) {
        fail(err, ERROR_SYSTEM, "%s is damaged", path);
        return NULL;
    }
    return g_steal_pointer(&t);
}

void trace_free(trace *t)
{
    if (!t)
        return;
    if (t->mapping) {
        g_mapped_file_unref(t->mapping);
    } else {
        array_slot slots[MOST_ARRAYS];
        for (size_t i = list_arrays(t, slots); i-- > 0;)
            g_free(*slots[i].data);
        g_free(t->string_bytes);
    }
    json_decref(t->facts);
    g_free(t);
}

static void free_trace_model(void *model)
{
    trace_free(model);
}

const model_type trace_model_type = {"trace", save_trace, load_trace, free_trace_model};
const model_type mapping_trace_model_type = {"mapping", save_trace, load_trace, free_trace_model};
