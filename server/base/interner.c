/* An open-addressing table over one block of bytes. GHashTable wants terminated keys and a call per
 * comparison, and this sits on the path of every trace event. */
#include "perfdeck/base/interner.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define FIRST_SLOT_COUNT 64
#define CACHED_SLOT_COUNT 65536

typedef struct slot {
    uint32_t hash;
    uint32_t id_plus_one; /* 0 while free */
} slot;

struct interner {
    slot *slots;
    uint32_t mask;
    uint32_t count;
    uint64_t *offsets; /* room for as many as there are slots */
    GString *bytes;
};

interner *interner_new(void)
{
    interner *in = g_new0(interner, 1);
    in->slots = g_new0(slot, FIRST_SLOT_COUNT);
    in->offsets = g_new0(uint64_t, FIRST_SLOT_COUNT);
    in->mask = FIRST_SLOT_COUNT - 1;
    in->bytes = g_string_new(NULL);
    return in;
}

void interner_free(interner *in)
{
    if (!in)
        return;
    g_free(in->slots);
    g_free(in->offsets);
    g_string_free(in->bytes, TRUE);
    g_free(in);
}

text interner_get(const interner *in, uint32_t id)
{
    return (text){in->bytes->str + in->offsets[id], in->offsets[id + 1] - in->offsets[id] - 1};
}

static inline slot *find_slot(const interner *in, text bytes, uint32_t hash)
{
    for (uint32_t at = hash & in->mask;; at = (at + 1) & in->mask) {
        slot *candidate = &in->slots[at];
        if (!candidate->id_plus_one)
            return candidate;
        if (candidate->hash != hash)
            continue;
        text held = interner_get(in, candidate->id_plus_one - 1);
        if (held.size == bytes.size &&
            (!held.size || memcmp(held.data, bytes.data, held.size) == 0))
            return candidate;
    }
}

static void grow(interner *in)
{
    size_t old_count = (size_t)in->mask + 1;
    g_autofree slot *old = in->slots;
    in->slots = g_new0(slot, old_count * 2);
    in->offsets = g_renew(uint64_t, in->offsets, old_count * 2);
    in->mask = old_count * 2 - 1;
    for (size_t i = 0; i < old_count; i++) {
        if (!old[i].id_plus_one)
            continue;
        uint32_t at = old[i].hash & in->mask;
        while (in->slots[at].id_plus_one)
            at = (at + 1) & in->mask;
        in->slots[at] = old[i];
    }
}

uint32_t interner_add(interner *in, text bytes)
{
    uint32_t hash = XXH3_64bits(bytes.data, bytes.size);
    slot *found = find_slot(in, bytes, hash);
    if (found->id_plus_one)
        return found->id_plus_one - 1;
    g_string_append_len(in->bytes, bytes.data, (gssize)bytes.size);
    g_string_append_c(in->bytes, '\0');
    in->offsets[++in->count] = in->bytes->len;
    *found = (slot){hash, in->count};
    /* A sparse table keeps nearly every lookup at one probe, but a large one misses the cache. */
    if (in->count > in->mask / (in->mask < CACHED_SLOT_COUNT ? 4 : 2))
        grow(in);
    return in->count - 1;
}

uint32_t interner_find(const interner *in, text bytes)
{
    return find_slot(in, bytes, XXH3_64bits(bytes.data, bytes.size))->id_plus_one - 1;
}

uint32_t interner_count(const interner *in)
{
    return in->count;
}

text interner_storage(const interner *in, const uint64_t **offsets)
{
    *offsets = in->offsets;
    return (text){in->bytes->str, in->bytes->len};
}

char *interner_free_to_storage(interner *in, uint64_t **offsets)
{
    char *bytes = g_string_free(in->bytes, FALSE);
    *offsets = in->offsets;
    g_free(in->slots);
    g_free(in);
    return bytes;
}
