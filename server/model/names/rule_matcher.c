#include "rule_matcher.h"

#include "perfdeck/base/interner.h"

/* Keywords are filed by the low five bits of their first three bytes. That folds case, and few
 * positions of a text pass it by chance. */
#define PREFIX_BYTES 3
#define BITS_PER_BYTE 5
#define BUCKET_COUNT (1 << (PREFIX_BYTES * BITS_PER_BYTE))

/* Keywords that must all occur. */
typedef struct condition {
    uint32_t row, keyword_count;
    uint32_t found_count, search; /* how many that search has found */
} condition;

typedef struct keyword {
    text spelling;
    bool whole_word, at_start;
    uint32_t condition;
    uint32_t search; /* the last that found it */
    uint32_t next;   /* in the same list, or NONE */
} keyword;

struct rule_matcher {
    bool ignoring_case;
    GStringChunk *spellings; /* these, and the text under search, are lower case if it is ignored */
    GString *searched;
    GArray *keywords, *conditions;
    uint32_t lowest_row;
    uint32_t search, best_row; /* of the search under way */
    uint32_t first_short;      /* the list of keywords shorter than a prefix */
    uint8_t occupied[BUCKET_COUNT];
    uint32_t buckets[BUCKET_COUNT]; /* only valid where occupied */
};

static uint32_t roll(uint32_t bucket, char byte)
{
    return (bucket << BITS_PER_BYTE | (byte & ((1 << BITS_PER_BYTE) - 1))) % BUCKET_COUNT;
}

rule_matcher *rule_matcher_new(bool ignoring_case)
{
    rule_matcher *m = g_new0(rule_matcher, 1);
    m->ignoring_case = ignoring_case;
    m->keywords = g_array_new(FALSE, FALSE, sizeof(keyword));
    m->conditions = g_array_new(FALSE, FALSE, sizeof(condition));
    m->spellings = g_string_chunk_new(1024);
    m->searched = g_string_new(NULL);
    m->first_short = m->lowest_row = NONE;
    return m;
}

void rule_matcher_free(rule_matcher *m)
{
    g_string_chunk_free(m->spellings);
    g_string_free(m->searched, TRUE);
    g_array_unref(m->keywords);
    g_array_unref(m->conditions);
    g_free(m);
}

static const char *fold_case(rule_matcher *m, text string)
{
    if (!m->ignoring_case)
        return string.data;
    char *folded = g_string_set_size(m->searched, string.size)->str;
    for (size_t i = 0; i < string.size; i++)
        folded[i] = (char)(string.data[i] | (g_ascii_isupper(string.data[i]) ? 'a' - 'A' : 0));
    return folded;
}

static void add_condition(rule_matcher *m, uint32_t row)
{
    g_array_append_vals(m->conditions, &(condition){row}, 1);
    m->lowest_row = MIN(m->lowest_row, row);
}

/* Adds to the last condition. */
static void add_keyword(rule_matcher *m, keyword added)
{
    if (!added.spelling.size)
        return;
    added.spelling.data = g_string_chunk_insert_len(m->spellings, fold_case(m, added.spelling),
                                                    (gssize)added.spelling.size);
    uint32_t *list = &m->first_short;
    if (added.spelling.size >= PREFIX_BYTES) {
        const char *bytes = added.spelling.data;
        uint32_t bucket = roll(roll(roll(0, bytes[0]), bytes[1]), bytes[2]);
        list = &m->buckets[bucket];
        *list = m->occupied[bucket] ? *list : NONE;
        m->occupied[bucket] = true;
    }
    added.condition = m->conditions->len - 1;
    added.next = *list;
    *list = m->keywords->len;
    g_array_append_val(m->keywords, added);
    g_array_index(m->conditions, condition, added.condition).keyword_count++;
}

void rule_matcher_add_all(rule_matcher *m, uint32_t row, const char *const *keywords)
{
    add_condition(m, row);
    for (; *keywords; keywords++)
        add_keyword(m, (keyword){text_of(*keywords)});
}

void rule_matcher_add_any(rule_matcher *m, uint32_t row, const char *keywords)
{
    for (text rest = text_of(keywords), parts; text_next_part(&rest, ' ', &parts);) {
        add_condition(m, row);
        for (text part; text_next_part(&parts, '&', &part);) {
            bool whole_word = text_ends_with(part, "*"), at_start = text_starts_with(part, "^");
            part.size -= whole_word;
            add_keyword(m, (keyword){text_after(part, at_start), whole_word, at_start});
        }
    }
}

/* Words are runs of letters, split as in camelCase and before the K of MLAKernel. */
static bool is_word_boundary(text name, size_t at)
{
    if (at == 0 || at == name.size)
        return true;
    char before = name.data[at - 1], after = name.data[at];
    if (!g_ascii_isalpha(before) || !g_ascii_isalpha(after))
        return true;
    return g_ascii_isupper(after) &&
           (g_ascii_islower(before) || (at + 1 < name.size && g_ascii_islower(name.data[at + 1])));
}

static bool is_whole_word(text name, size_t start, size_t end)
{
    for (size_t at = start + 1; at < end; at++) {
        if (is_word_boundary(name, at) && g_ascii_isalpha(name.data[at - 1]) &&
            g_ascii_isalpha(name.data[at]))
            return false;
    }
    return is_word_boundary(name, start) && is_word_boundary(name, end);
}

static bool occurs_at(const keyword *wanted, text string, const char *folded, size_t at)
{
    text spelling = wanted->spelling;
    if (spelling.size > string.size - at || (wanted->at_start && at > 0))
        return false;
    /* The prefix is known to agree, so the last byte tells the most. */
    size_t last = spelling.size - 1;
    return folded[at + last] == spelling.data[last] &&
           memcmp(folded + at, spelling.data, last) == 0 &&
           (!wanted->whole_word || is_whole_word(string, at, at + spelling.size));
}

static void try_list(rule_matcher *m, uint32_t number, text string, const char *folded, size_t at)
{
    for (keyword *tried; number != NONE; number = tried->next) {
        tried = &g_array_index(m->keywords, keyword, number);
        condition *met = &g_array_index(m->conditions, condition, tried->condition);
        if (met->row >= m->best_row || tried->search == m->search ||
            !occurs_at(tried, string, folded, at))
            continue;
        met->found_count = met->search == m->search ? met->found_count + 1 : 1;
        met->search = tried->search = m->search;
        if (met->found_count == met->keyword_count)
            m->best_row = met->row;
    }
}

uint32_t rule_matcher_find(rule_matcher *m, text string, uint32_t met)
{
    if (met <= m->lowest_row)
        return met;
    const char *folded = fold_case(m, string);
    m->search++;
    m->best_row = met;
    uint32_t bucket = 0;
    for (size_t end = 1; end <= string.size; end++) {
        bucket = roll(bucket, string.data[end - 1]);
        if (G_UNLIKELY(m->occupied[bucket]) && end >= PREFIX_BYTES)
            try_list(m, m->buckets[bucket], string, folded, end - PREFIX_BYTES);
    }
    for (size_t at = 0; m->first_short != NONE && at < string.size; at++)
        try_list(m, m->first_short, string, folded, at);
    return m->best_row;
}
