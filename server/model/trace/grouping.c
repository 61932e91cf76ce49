#include "perfdeck/model/grouping.h"

#include "perfdeck/base/sorting.h"

#include <xxhash.h>

#define FIRST_SLOT_BITS 6
#define FIRST_VALUE_COUNT 4
#define GOLDEN_RATIO UINT64_C(0x9E3779B97F4A7C15) /* of 2^64: it spreads keys that count up */

struct grouping {
    char *groups;
    size_t group_size;
    uint32_t count;
    int64_t total;
    uint32_t *slots; /* open addressing, at most half full; see slot_value() */
    int slot_bits;
    GPtrArray *values; /* an array for each group; NULL unless they are kept */
    uint32_t *ranking;
    GPtrArray *labels;    /* their texts */
    GHashTable *by_text;  /* to a label; NULL while they are all of one recording, and so differ */
    GStringChunk *copies; /* of the texts that are not of a recording */
    const trace *labelled;
    uint32_t *label_of; /* by its string_id, or 0 until asked for */
};

grouping *grouping_new(size_t data_size, grouping_mode mode)
{
    grouping *g = g_new0(grouping, 1);
    g->group_size = sizeof(group) + data_size + -data_size % sizeof(int64_t);
    g->slot_bits = FIRST_SLOT_BITS;
    g->slots = g_new0(uint32_t, 1 << g->slot_bits);
    g->groups = g_malloc(g->group_size << (g->slot_bits - 1));
    g->values = mode == KEEP_VALUES ? g_ptr_array_new_with_free_func(g_free) : NULL;
    g->labels = g_ptr_array_new();
    g_ptr_array_add(g->labels, "");
    return g;
}

void grouping_free(grouping *g)
{
    if (!g)
        return;
    void *blocks[] = {g->groups, g->slots, g->ranking, g->label_of};
    for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++)
        g_free(blocks[i]);
    g_clear_pointer(&g->values, g_ptr_array_unref);
    g_ptr_array_unref(g->labels);
    g_clear_pointer(&g->by_text, g_hash_table_unref);
    g_clear_pointer(&g->copies, g_string_chunk_free);
    g_free(g);
}

static unsigned hash_text(const void *string)
{
    return XXH3_64bits(string, strlen(string));
}

static void index_labels(grouping *g)
{
    if (g->by_text)
        return;
    g->by_text = g_hash_table_new(hash_text, g_str_equal);
    g->copies = g_string_chunk_new(1024);
    for (guint label = 1; label < g->labels->len; label++)
        g_hash_table_insert(g->by_text, g->labels->pdata[label], GUINT_TO_POINTER(label));
}

static uint32_t label_of_string(grouping *g, const char *string, bool copy)
{
    void *known = g->by_text ? g_hash_table_lookup(g->by_text, string) : NULL;
    if (known || !*string)
        return GPOINTER_TO_UINT(known);
    char *kept = copy ? g_string_chunk_insert(g->copies, string) : (char *)string;
    if (g->by_text)
        g_hash_table_insert(g->by_text, kept, GUINT_TO_POINTER(g->labels->len));
    g_ptr_array_add(g->labels, kept);
    return g->labels->len - 1;
}

uint32_t grouping_label(grouping *g, const trace *t, string_id id)
{
    if (G_UNLIKELY(t != g->labelled)) {
        if (g->labelled)
            index_labels(g);
        g_free(g->label_of);
        g->label_of = g_new0(uint32_t, trace_string_count(t));
        g->labelled = t;
    }
    if (G_UNLIKELY(!g->label_of[id] && id))
        g->label_of[id] = label_of_string(g, trace_string(t, id), false);
    return g->label_of[id];
}

uint32_t grouping_label_once(grouping *g, const trace *t, string_id id)
{
    return t == g->labelled ? grouping_label(g, t, id) : grouping_label_text(g, trace_text(t, id));
}

uint32_t grouping_label_text(grouping *g, text string)
{
    index_labels(g);
    g_autofree char *terminated = g_strndup(string.size ? string.data : "", string.size);
    return label_of_string(g, terminated, true);
}

const char *grouping_text(const grouping *g, uint32_t label)
{
    return g->labels->pdata[label];
}

uint32_t grouping_count(const grouping *g)
{
    return g->count;
}

int64_t grouping_total(const grouping *g)
{
    return g->total;
}

group *grouping_at(const grouping *g, uint32_t number)
{
    return (group *)(g->groups + number * g->group_size);
}

static inline uint64_t hash_of(group_key key)
{
    uint64_t halves[2];
    memcpy(halves, &key, sizeof halves);
    return ((halves[1] * GOLDEN_RATIO >> 17) ^ halves[0]) * GOLDEN_RATIO;
}

static inline uint32_t slot_mask(const grouping *g)
{
    return UINT32_MAX >> (32 - g->slot_bits);
}

/* A group's number plus 1, and above it as many further bits of its hash as there is room for.
 * Those spare a search from reading other groups, which in a large table are out of the cache. */
static inline uint32_t slot_value(const grouping *g, uint64_t hash, uint32_t number)
{
    return (uint32_t)(hash >> (32 - g->slot_bits) & ~slot_mask(g)) | (number + 1);
}

static inline group *group_in(const grouping *g, uint32_t slot)
{
    return grouping_at(g, (slot & slot_mask(g)) - 1);
}

/* The slot that holds `key`, or else the free one where it belongs. */
static inline uint32_t *slot_of(const grouping *g, group_key key)
{
    uint64_t hash = hash_of(key);
    uint32_t mask = slot_mask(g), like = slot_value(g, hash, 0), at = hash >> (64 - g->slot_bits);
    while (g->slots[at] && ((g->slots[at] ^ like) > mask ||
                            memcmp(&group_in(g, g->slots[at])->key, &key, sizeof key) != 0))
        at = (at + 1) & mask;
    return &g->slots[at];
}

group *grouping_find(const grouping *g, group_key key)
{
    uint32_t slot = *slot_of(g, key);
    return slot ? group_in(g, slot) : NULL;
}

static inline void place(grouping *g, const group *one)
{
    *slot_of(g, one->key) = slot_value(g, hash_of(one->key), one->number);
}

static G_GNUC_NO_INLINE group *make_group(grouping *g, group_key key)
{
    if (g->count == UINT32_C(1) << (g->slot_bits - 1)) {
        g->groups = g_realloc_n(g->groups, (size_t)1 << g->slot_bits++, g->group_size);
        g_free(g->slots);
        g->slots = g_new0(uint32_t, (size_t)1 << g->slot_bits);
        for (uint32_t i = 0; i < g->count; i++)
            place(g, grouping_at(g, i));
    }
    group *made = memset(grouping_at(g, g->count), 0, g->group_size);
    *made = (group){key, .row = NONE, .number = g->count++};
    place(g, made);
    if (g->values)
        g_ptr_array_add(g->values, g_new(int64_t, FIRST_VALUE_COUNT));
    return made;
}

group *grouping_group(grouping *g, group_key key)
{
    uint32_t slot = *slot_of(g, key);
    return G_LIKELY(slot) ? group_in(g, slot) : make_group(g, key);
}

static inline void keep_value(grouping *g, const group *one, int64_t value)
{
    int64_t **values = (int64_t **)&g->values->pdata[one->number];
    bool is_full = one->count >= FIRST_VALUE_COUNT && (one->count & (one->count - 1)) == 0;
    if (G_UNLIKELY(is_full))
        *values = g_renew(int64_t, *values, 2 * one->count);
    (*values)[one->count] = value;
}

static inline group *add_value(grouping *g, group *one, int64_t value, const trace *t, uint32_t row)
{
    if (g->values)
        keep_value(g, one, value);
    one->min = one->count ? MIN(one->min, value) : value;
    if (!one->count++ || value > one->max) {
        one->max = value;
        one->trace = t;
        one->row = row;
    }
    one->total += value;
    g->total += value;
    return one;
}

group *grouping_add(grouping *g, group_key key, int64_t value, const trace *t, uint32_t row)
{
    return add_value(g, grouping_group(g, key), value, t, row);
}

group *grouping_add_all(grouping *g, group_key key, const int64_t *values, uint32_t count,
                        const trace *t, uint32_t row)
{
    group *one = grouping_group(g, key);
    for (uint32_t i = 0; i < count; i++)
        add_value(g, one, values[i], t, row);
    return one;
}

group *grouping_ranked(grouping *g, uint32_t rank)
{
    if (!g->ranking) {
        g_autofree int64_t *keys = g_new(int64_t, g->count);
        for (uint32_t i = 0; i < g->count; i++)
            keys[i] = -grouping_at(g, i)->total;
        g->ranking = indexes_new(g->count);
        sort_indexes_by_key(g->ranking, g->count, keys);
    }
    return grouping_at(g, g->ranking[rank]);
}

duration_stats grouping_stats(grouping *g, const group *one)
{
    g_assert(g->values);
    return stats_of_durations(g->values->pdata[one->number], one->count);
}
