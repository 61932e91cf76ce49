/* The members of a trace other than its events. They may come after them, so they apply at the end.
 */
#include "reader.h"

#include "perfdeck/base/units.h"

/* Facts are shown on one screen. Anything longer is a log or a dump. */
#define LONGEST_FACT 512
#define MOST_FACTS 64
#define LATEST_BASE_NS (INT64_C(1) << 62)

static bool is_structure(text key)
{
    return text_is(key, "distributedInfo") || text_is(key, "deviceProperties") ||
           text_is(key, "computeProperties") || text_is(key, "baseTimeNanoseconds");
}

void reader_take_metadata(void *context, text key, text json)
{
    reader *r = context;
    if (!is_structure(key) &&
        (json.size > LONGEST_FACT || json_object_size(r->metadata) >= MOST_FACTS))
        return;
    g_autofree char *name = text_to_utf8(key), *valid = text_to_utf8(json);
    json_t *value = json_loads(valid, JSON_DECODE_ANY, NULL);
    if (value)
        json_object_set_new(r->metadata, name, value);
    else if (is_structure(key))
        r->dropped[DROP_METADATA]++;
}

/* Also when it was saved as 3.0 or "3". */
static int64_t whole_member(const json_t *object, const char *key)
{
    int64_t value = json_get_int(object, key);
    double real = json_get_real(object, key);
    if (json_get_text(object, key))
        text_to_int(text_of(json_get_text(object, key)), &value);
    return value == UNKNOWN && real >= 0 && real < LATEST_BASE_NS ? (int64_t)real : value;
}

static void copy_plain_members(const json_t *from, json_t *facts)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)from, key, value) {
        if (!json_is_object(value) && !json_is_array(value))
            json_object_set(facts, key, value);
    }
}

static void name_devices(const reader *r, uint32_t process)
{
    const json_t *devices = json_object_get(r->metadata, "deviceProperties");
    devices = devices ? devices : json_object_get(r->metadata, "computeProperties");
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        const char *name = json_get_text(device, "name");
        int64_t ordinal = whole_member(device, "id");
        if (name)
            trace_name_device(r->builder, process,
                              (int32_t)(ordinal == UNKNOWN ? (int64_t)i : ordinal), text_of(name));
    }
}

static int32_t small_or(int64_t value, int32_t otherwise)
{
    return value >= 0 && value < G_MAXINT32 ? (int32_t)value : otherwise;
}

/* The parts of a merged file share the first one's metadata, so their order gives the ranks:
 * TP00-DP00, TP00-DP01, TP01-DP00... If only TP numbers differ, those are the ranks. */
static int32_t merged_rank(const reader *r, text prefix)
{
    int64_t number;
    if (text_starts_with(prefix, "TP") && text_to_int(text_after(prefix, strlen("TP")), &number))
        return small_or(number, -1);
    int32_t earlier = 0;
    for (uint32_t i = 0; i < r->processes->len; i++) {
        text other = interner_get(r->prefixes, i);
        earlier += other.size && strcmp(other.data, prefix.data) < 0;
    }
    return earlier;
}

void apply_metadata(reader *r, bool truncated)
{
    const json_t *distributed = json_object_get(r->metadata, "distributedInfo");
    int64_t base_ns = whole_member(r->metadata, "baseTimeNanoseconds");
    for (uint32_t i = 0; i < r->processes->len; i++) {
        uint32_t process = g_array_index(r->processes, uint32_t, i);
        process_draft *draft = trace_process_draft(r->builder, process);
        text prefix = interner_get(r->prefixes, i);
        draft->rank =
            prefix.size ? merged_rank(r, prefix) : small_or(whole_member(distributed, "rank"), -1);
        draft->world_size = small_or(whole_member(distributed, "world_size"), 0);
        draft->clock_offset_ns = base_ns > 0 && base_ns < LATEST_BASE_NS ? base_ns : 0;
        draft->truncated = truncated;
        draft->discarded = !r->interval_count || (r->processes->len > 1 &&
                                                  !trace_process_has_events(r->builder, process));
        copy_plain_members(r->metadata, draft->facts);
        copy_plain_members(distributed, draft->facts);
        json_object_del(draft->facts, "baseTimeNanoseconds");
        json_object_set_new(draft->facts, "producer", json_string("pytorch"));
        name_devices(r, process);
    }
}
