/* Applies the category and short-name rules. */
#include "kernel_spelling.h"
#include "keyword_set.h"

#include "perfdeck/base/interner.h"

#define SHORT_NAME_KEYWORDS 2

typedef struct category_keyword {
    uint32_t row;
    bool whole_word, at_start;
} category_keyword;

struct kernel_namer {
    const GPtrArray *category_rows, *short_name_rows;
    keyword_set *category_set, *short_name_set;
    GArray *category_keywords;
    GArray *short_name_slots; /* by keyword: its row times SHORT_NAME_KEYWORDS, plus its place */
    bool *slot_found;
    GString *tidy;
};

static const char *cell_of(const GPtrArray *rows, uint32_t row, int column)
{
    return ((GStrv)rows->pdata[row])[column];
}

static void add_category_row(kernel_namer *namer, uint32_t row)
{
    text rest = text_of(cell_of(namer->category_rows, row, 1)), word;
    while (text_next_part(&rest, ' ', &word)) {
        category_keyword keyword = {row, text_ends_with(word, "*"), text_starts_with(word, "^")};
        word.size -= keyword.whole_word;
        word = text_after(word, keyword.at_start);
        if (!word.size)
            continue;
        keyword_set_add(namer->category_set, word);
        g_array_append_val(namer->category_keywords, keyword);
    }
}

kernel_namer *kernel_namer_new(const rules *r)
{
    kernel_namer *namer = g_new0(kernel_namer, 1);
    namer->category_rows = rules_rows(r, "category");
    namer->category_set = keyword_set_new(true);
    namer->category_keywords = g_array_new(FALSE, FALSE, sizeof(category_keyword));
    for (uint32_t row = 0; row < namer->category_rows->len; row++)
        add_category_row(namer, row);

    namer->short_name_rows = rules_rows(r, "short_name");
    namer->short_name_set = keyword_set_new(false);
    namer->short_name_slots = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    uint32_t slot_count = namer->short_name_rows->len * SHORT_NAME_KEYWORDS;
    for (uint32_t slot = 0; slot < slot_count; slot++) {
        const char *keyword = cell_of(namer->short_name_rows, slot / SHORT_NAME_KEYWORDS,
                                      1 + (int)(slot % SHORT_NAME_KEYWORDS));
        if (*keyword) {
            keyword_set_add(namer->short_name_set, text_of(keyword));
            g_array_append_val(namer->short_name_slots, slot);
        }
    }
    namer->slot_found = g_new(bool, slot_count);
    namer->tidy = g_string_new(NULL);
    return namer;
}

void kernel_namer_free(kernel_namer *namer)
{
    if (!namer)
        return;
    keyword_set_free(namer->category_set);
    keyword_set_free(namer->short_name_set);
    g_array_unref(namer->category_keywords);
    g_array_unref(namer->short_name_slots);
    g_free(namer->slot_found);
    g_string_free(namer->tidy, TRUE);
    g_free(namer);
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

typedef struct category_search {
    const kernel_namer *namer;
    text name;
    uint32_t best_row;
} category_search;

static void weigh_category(uint32_t number, text found, void *context)
{
    category_search *search = context;
    category_keyword keyword =
        g_array_index(search->namer->category_keywords, category_keyword, number);
    size_t start = found.data - search->name.data;
    if (keyword.row < search->best_row && (!keyword.at_start || start == 0) &&
        (!keyword.whole_word || is_whole_word(search->name, start, start + found.size)))
        search->best_row = keyword.row;
}

const char *kernel_category(kernel_namer *namer, text canonical)
{
    category_search search = {namer, canonical, NONE};
    keyword_set_search(namer->category_set, canonical, weigh_category, &search);
    return search.best_row == NONE ? "other" : cell_of(namer->category_rows, search.best_row, 0);
}

static void mark_slot(uint32_t number, G_GNUC_UNUSED text found, void *context)
{
    kernel_namer *namer = context;
    namer->slot_found[g_array_index(namer->short_name_slots, uint32_t, number)] = true;
}

static const char *ruled_short_name(kernel_namer *namer, text tidy)
{
    const GPtrArray *rows = namer->short_name_rows;
    memset(namer->slot_found, 0, rows->len * SHORT_NAME_KEYWORDS);
    keyword_set_search(namer->short_name_set, tidy, mark_slot, namer);
    for (uint32_t row = 0; row < rows->len; row++) {
        const bool *found = &namer->slot_found[row * SHORT_NAME_KEYWORDS];
        if (found[0] && (found[1] || !*cell_of(rows, row, 2)))
            return cell_of(rows, row, 0);
    }
    return NULL;
}

bool kernel_short_name(kernel_namer *namer, text raw, GString *out)
{
    kernel_tidy_name(raw, g_string_truncate(namer->tidy, 0));
    text tidy = {namer->tidy->str, namer->tidy->len};
    const char *ruled = ruled_short_name(namer, tidy);
    if (ruled) {
        g_string_append(out, ruled);
        return true;
    }
    kernel_base_name(tidy, out);
    const char *torch = strstr(tidy.data, "at::native::");
    return !torch || !strstr(torch, "elementwise_kernel<");
}
