#include "reader.h"

#include "perfdeck/base/units.h"

#define LONGEST_EVENT_NS (7 * 24 * 3600 * NS_PER_S)
#define HOST_DEVICE (-1)

void reader_start(reader *r, trace_builder *builder, const char *file_name)
{
    *r = (reader){
        .builder = builder,
        .file_name = file_name,
        .prefixes = interner_new(),
        .processes = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .lane_names = g_hash_table_new(NULL, NULL),
        .tidy_shapes = g_array_new(FALSE, TRUE, sizeof(string_id)),
        .metadata = json_object(),
        .scratch = g_string_new(NULL),
    };
}

void reader_clear(reader *r)
{
    interner_free(r->prefixes);
    g_array_unref(r->processes);
    g_hash_table_unref(r->lane_names);
    g_clear_pointer(&r->postponed, g_array_unref);
    g_array_unref(r->tidy_shapes);
    json_decref(r->metadata);
    g_string_free(r->scratch, TRUE);
}

text reader_text(reader *r, const trace_event *event, field f)
{
    text written = event_value(event, f);
    if (G_LIKELY(!event->has_escapes))
        return written;
    append_unescaped(g_string_truncate(r->scratch, 0), written);
    return (text){r->scratch->str, r->scratch->len};
}

int64_t event_integer(const trace_event *event, field f)
{
    int64_t value;
    return event_has(event, f) && parse_integer(event_value(event, f), &value) ? value : NO_ID;
}

/* In one spelling, whatever white space the file has. */
static G_GNUC_NO_INLINE string_id tidy_shapes(reader *r, text written)
{
    g_string_truncate(r->scratch, 0);
    for (size_t i = 0; i < written.size; i++) {
        if (!g_ascii_isspace(written.data[i]))
            g_string_append_c(r->scratch, written.data[i]);
        if (written.data[i] == ',')
            g_string_append_c(r->scratch, ' ');
    }
    return trace_intern(r->builder, (text){r->scratch->str, r->scratch->len});
}

static string_id input_shapes(reader *r, const trace_event *event)
{
    if (!event_has(event, ARG_INPUT_DIMS))
        return 0;
    string_id written = trace_intern(r->builder, event_value(event, ARG_INPUT_DIMS));
    if (written >= r->tidy_shapes->len)
        g_array_set_size(r->tidy_shapes, written + 1);
    string_id *tidy = &g_array_index(r->tidy_shapes, string_id, written);
    return *tidy ? *tidy : (*tidy = tidy_shapes(r, event_value(event, ARG_INPUT_DIMS)));
}

/* The roles that need a look at the name, which they may shorten. */
static event_role settle_role(reader *r, const trace_event *event, event_role role, text *name)
{
    if (role == ROLE_MTIA && text_starts_with(*name, "dma"))
        return ROLE_COPY;
    if (role == ROLE_MTIA)
        return text_is(*name, "event_record") || text_is(*name, "event_wait") ? ROLE_IGNORED
                                                                              : ROLE_KERNEL;
    if (role == ROLE_ONNX_NODE)
        return text_ends_with(*name, "_kernel_time") ? ROLE_OPERATOR : ROLE_IGNORED;
    if (text_starts_with(*name, "$")) { /* JAX */
        *name = text_after(*name, 1);
        return ROLE_FRAME;
    }
    int64_t step = event_integer(event, ARG_STEP_NUMBER);
    if (step == NO_ID)
        return ROLE_OPERATOR;
    g_string_printf(r->scratch, "step_num=%" G_GINT64_FORMAT, step);
    *name = text_of(r->scratch->str);
    return ROLE_RANGE;
}

static inline void read_span(reader *r, const trace_event *event, event_role role,
                             span_record *span)
{
    span->thread = thread_of_event(r, event);
    if (role == ROLE_FRAME)
        return;
    span->external_id = event_integer(event, ARG_EXTERNAL_ID);
    span->correlation = event_integer(event, ARG_CORRELATION);
    span->detail = role == ROLE_OPERATOR ? input_shapes(r, event) : 0;
}

static inline bool read_interval(reader *r, const trace_event *event, event_role role,
                                 int64_t start_ns, interval *out)
{
    text name = reader_text(r, event, FIELD_NAME);
    if (G_UNLIKELY(role > ROLE_BY_LANE))
        role = settle_role(r, event, role, &name);
    /* Until 2021 annotations had the operators' category. */
    if (role == ROLE_OPERATOR && text_starts_with(name, "ProfilerStep#"))
        role = ROLE_RANGE;
    out->role = role;
    if (role == ROLE_IGNORED)
        return false;
    string_id name_id = trace_intern(r->builder, name);
    if (role <= ROLE_OVERHEAD || role == ROLE_BY_LANE) {
        out->span = (span_record){.start_ns = start_ns, .name = name_id};
        read_span(r, event, role, &out->span);
    } else {
        out->activity = (activity_record){.start_ns = start_ns, .name = name_id};
        read_activity(r, event, role, &out->activity);
    }
    return true;
}

void add_interval(reader *r, interval *found, int64_t dur_ns)
{
    if (G_UNLIKELY(dur_ns < 0 || dur_ns > LONGEST_EVENT_NS)) {
        r->dropped[dur_ns < 0 ? DROP_NEGATIVE : DROP_TOO_LONG]++;
        return;
    }
    r->interval_count++;
    activity_record *activity = &found->activity;
    if (found->role <= ROLE_OVERHEAD) {
        found->span.dur_ns = dur_ns;
        trace_add_span(r->builder, (span_kind)found->role, &found->span);
    } else if (found->role == ROLE_DEVICE_RANGE) {
        trace_add_device_range(r->builder, activity->stream, activity->name, activity->start_ns,
                               dur_ns);
    } else {
        activity->dur_ns = dur_ns;
        trace_add_activity(r->builder, activity);
    }
}

static inline bool read_time(reader *r, const trace_event *event, field f, int64_t *ns)
{
    if (G_LIKELY(event_has(event, f) && parse_microseconds(event_value(event, f), ns)))
        return true;
    double huge;
    bool overflows = f == FIELD_DUR && text_to_double(event_value(event, f), &huge);
    r->dropped[!overflows ? DROP_NO_TIME : huge < 0 ? DROP_NEGATIVE : DROP_TOO_LONG]++;
    return false;
}

static void take_memory_event(reader *r, const trace_event *event)
{
    trace_memory_event sample = {.bytes = event_integer(event, ARG_MEMORY_BYTES)};
    if (sample.bytes == NO_ID || !text_is(event_value(event, FIELD_NAME), "[memory]") ||
        !read_time(r, event, FIELD_TS, &sample.time_ns))
        return;
    int64_t ordinal = event_integer(event, ARG_DEVICE_ID);
    sample.allocated_bytes = event_integer(event, ARG_ALLOCATED);
    sample.reserved_bytes = event_integer(event, ARG_RESERVED);
    sample.device = event_integer(event, ARG_DEVICE_TYPE) > 0
                        ? (int32_t)CLAMP(ordinal, 0, G_MAXINT16)
                        : HOST_DEVICE;
    sample.thread = thread_of_event(r, event);
    trace_add_memory_event(r->builder, &sample);
}

static inline void take_whole(reader *r, const trace_event *event)
{
    event_role role = role_of_event(r, event);
    int64_t start_ns, dur_ns;
    interval found;
    if (G_UNLIKELY(role == ROLE_MEMORY)) {
        take_memory_event(r, event);
    } else if (role != ROLE_IGNORED && read_time(r, event, FIELD_TS, &start_ns) &&
               read_time(r, event, FIELD_DUR, &dur_ns) &&
               read_interval(r, event, role, start_ns, &found)) {
        if (G_UNLIKELY(role == ROLE_BY_LANE))
            postpone(r, event, POSTPONED_WHOLE, &found, start_ns, dur_ns);
        else
            add_interval(r, &found, dur_ns);
    }
}

static G_GNUC_NO_INLINE void take_half(reader *r, const trace_event *event, postponed_phase phase)
{
    interval found = {ROLE_IGNORED};
    event_role role = role_of_event(r, event);
    int64_t time_ns;
    if (!read_time(r, event, FIELD_TS, &time_ns))
        return;
    if (phase == POSTPONED_BEGIN && role != ROLE_MEMORY)
        read_interval(r, event, role, time_ns, &found);
    postpone(r, event, phase, &found, time_ns, 0);
}

static void take_lane_name(reader *r, const trace_event *event)
{
    text what = event_value(event, FIELD_NAME);
    if (text_is(what, "thread_name")) {
        uint32_t thread = thread_of_event(r, event);
        trace_name_thread(r->builder, thread, reader_text(r, event, ARG_NAME));
    } else if (text_is(what, "process_name")) {
        string_id pid = trace_intern(r->builder, event_value(event, FIELD_PID));
        string_id name = trace_intern(r->builder, reader_text(r, event, ARG_NAME));
        g_hash_table_insert(r->lane_names, GUINT_TO_POINTER(pid), GUINT_TO_POINTER(name));
    }
}

void reader_take_event(void *context, const trace_event *event)
{
    reader *r = context;
    text written = event_value(event, FIELD_PH);
    char phase = written.size == 1 ? *written.data : '\0';
    if (phase == 'X')
        take_whole(r, event);
    else if (phase == 'f' || phase == 's') /* flows repeat the correlation ids */
        return;
    else if (phase == 'i' || phase == 'I')
        take_memory_event(r, event);
    else if (phase == 'B' || phase == 'E')
        take_half(r, event, phase == 'B' ? POSTPONED_BEGIN : POSTPONED_END);
    else if (phase == 'M')
        take_lane_name(r, event);
    else if (!g_ascii_isalpha(phase) && event_has(event, FIELD_DUR))
        r->dropped[DROP_NO_PHASE]++;
}
