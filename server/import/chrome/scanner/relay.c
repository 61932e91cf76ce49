#include "relay.h"

#include "perfdeck/base/lock.h"

#define STAGE_COUNT 3

/* A window's worth, as a rule. */
#define BATCH_BYTES (384 * 1024)

/* Up to here, starting threads does not pay. */
#define SHORT_FILE_BYTES (512 * 1024)

/* Events wait packed, to stay in the cache: the struct up to the last of the event's own values,
 * then those of its args that are present. */
#define OWN_BYTES offsetof(trace_event, values[FIELD_ID])
G_STATIC_ASSERT(OWN_BYTES % G_ALIGNOF(trace_event) == 0);
#define PRESENT_ARGS(event) ((event)->present >> (FIELD_ARGS + 1) << (FIELD_ARGS + 1))

/* What the threads share. */
typedef struct course {
    input_file *in;
    const scan_listener *listener;
    window_scanner scan;
    void *context;
    GMutex scanning, listening;
    bool ended; /* guarded by `scanning` */
} course;

struct relay {
    course *course;
    char *next;
    char batch[BATCH_BYTES + sizeof(trace_event)];
};

trace_event *relay_draft(relay *r)
{
    return (trace_event *)r->next;
}

void relay_send(relay *r)
{
    const trace_event *event = relay_draft(r);
    char *next = r->next + OWN_BYTES;
    for (uint64_t args = PRESENT_ARGS(event); args; args &= args - 1)
        next = mempcpy(next, &event->values[__builtin_ctzll(args)], sizeof(value_place));
    r->next = next;
    if (G_UNLIKELY(next > r->batch + BATCH_BYTES))
        relay_drain(r);
}

static inline const char *unpack(const char *packed, trace_event *event)
{
    memcpy(event, packed, OWN_BYTES);
    packed += OWN_BYTES;
    for (uint64_t args = PRESENT_ARGS(event); args; args &= args - 1, packed += sizeof(value_place))
        memcpy(&event->values[__builtin_ctzll(args)], packed, sizeof(value_place));
    return packed;
}

static void deliver(relay *r)
{
    const scan_listener listener = *r->course->listener;
    trace_event event = {0};
    for (const char *packed = r->batch, *end = r->next; packed < end;) {
        packed = unpack(packed, &event);
        listener.event(listener.context, &event);
    }
    r->next = r->batch;
}

void relay_drain(relay *r)
{
    HOLD(&r->course->listening);
    deliver(r);
}

/* Takes a window through the last two stages, and says whether others follow. */
static bool carry_window(relay *r)
{
    course *c = r->course;
    g_mutex_lock(&c->scanning);
    bool more = !c->ended && c->scan(c->context, r);
    c->ended = !more;
    window_hold *held = input_hold_window(c->in);
    g_mutex_lock(&c->listening); /* first, so that the next window cannot overtake this one */
    g_mutex_unlock(&c->scanning);
    deliver(r);
    g_mutex_unlock(&c->listening);
    window_hold_release(held);
    return more;
}

static relay *relay_new(course *c)
{
    relay *r = g_new(relay, 1);
    r->course = c;
    r->next = r->batch;
    return r;
}

static void *carry_windows(void *shared)
{
    g_autofree relay *r = relay_new(shared);
    do {
        input_read_ahead(r->course->in);
    } while (carry_window(r));
    return NULL;
}

/* Says whether the file goes on. */
static bool carry_first_windows(course *c)
{
    g_autofree relay *r = relay_new(c);
    while (input_bytes_read(c->in) < SHORT_FILE_BYTES) {
        if (!carry_window(r))
            return false;
    }
    return true;
}

static void carry_together(course *c)
{
    GThread *others[STAGE_COUNT - 1];
    size_t other_count = MIN(g_get_num_processors(), STAGE_COUNT) - 1;
    for (size_t i = 0; i < other_count; i++)
        others[i] = g_thread_new("scan", carry_windows, c);
    carry_windows(c);
    for (size_t i = 0; i < other_count; i++)
        g_thread_join(others[i]);
}

void relay_run(input_file *in, const scan_listener *listener, window_scanner scan, void *context)
{
    course c = {in, listener, scan, context};
    g_mutex_init(&c.scanning);
    g_mutex_init(&c.listening);
    if (carry_first_windows(&c))
        carry_together(&c);
    g_mutex_clear(&c.scanning);
    g_mutex_clear(&c.listening);
}
