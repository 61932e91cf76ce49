#include "keyword_set.h"

#include "perfdeck/base/interner.h"

/* Keywords are filed by the low five bits of their first three bytes. That folds case, and few
 * positions of a text pass it by chance. */
#define PREFIX_BYTES 3
#define BITS_A_BYTE 5
#define BUCKET_COUNT (1 << (PREFIX_BYTES * BITS_A_BYTE))

typedef struct keyword {
    text spelling;
    uint32_t next; /* in the same list, or NONE */
} keyword;

struct keyword_set {
    bool ignoring_case;
    GArray *keywords;
    uint32_t first_short; /* the list of those shorter than a prefix */
    uint8_t occupied[BUCKET_COUNT];
    uint32_t buckets[BUCKET_COUNT]; /* only valid where occupied */
};

static uint32_t roll(uint32_t bucket, char byte)
{
    return (bucket << BITS_A_BYTE | (byte & ((1 << BITS_A_BYTE) - 1))) % BUCKET_COUNT;
}

keyword_set *keyword_set_new(bool ignoring_case)
{
    keyword_set *set = g_new0(keyword_set, 1);
    set->ignoring_case = ignoring_case;
    set->keywords = g_array_new(FALSE, FALSE, sizeof(keyword));
    set->first_short = NONE;
    return set;
}

void keyword_set_free(keyword_set *set)
{
    g_array_unref(set->keywords);
    g_free(set);
}

void keyword_set_add(keyword_set *set, text spelling)
{
    uint32_t *list = &set->first_short;
    if (spelling.size >= PREFIX_BYTES) {
        uint32_t bucket = roll(roll(roll(0, spelling.data[0]), spelling.data[1]), spelling.data[2]);
        list = &set->buckets[bucket];
        *list = set->occupied[bucket] ? *list : NONE;
        set->occupied[bucket] = true;
    }
    g_array_append_val(set->keywords, ((keyword){spelling, *list}));
    *list = set->keywords->len - 1;
}

static bool starts_with_keyword(const keyword_set *set, text rest, text spelling)
{
    if (spelling.size > rest.size)
        return false;
    if (set->ignoring_case)
        return g_ascii_strncasecmp(rest.data, spelling.data, spelling.size) == 0;
    return memcmp(rest.data, spelling.data, spelling.size) == 0;
}

static void try_list(const keyword_set *set, uint32_t number, text rest, keyword_visitor visit,
                     void *context)
{
    while (number != NONE) {
        const keyword *candidate = &g_array_index(set->keywords, keyword, number);
        if (starts_with_keyword(set, rest, candidate->spelling))
            visit(number, (text){rest.data, candidate->spelling.size}, context);
        number = candidate->next;
    }
}

void keyword_set_search(const keyword_set *set, text string, keyword_visitor visit, void *context)
{
    uint32_t bucket = 0;
    for (size_t end = 1; end <= string.size; end++) {
        bucket = roll(bucket, string.data[end - 1]);
        if (G_UNLIKELY(set->occupied[bucket]) && end >= PREFIX_BYTES)
            try_list(set, set->buckets[bucket], text_after(string, end - PREFIX_BYTES), visit,
                     context);
    }
    for (size_t at = 0; set->first_short != NONE && at < string.size; at++)
        try_list(set, set->first_short, text_after(string, at), visit, context);
}
