/* Kernels that would look alike are sorted by name. Each then gets the words at which it branches
 * from the others. */
#include "kernel_spelling.h"

#include "perfdeck/base/brief_name.h"
#include "perfdeck/base/sorting.h"
#include "perfdeck/model/grouping.h"

#define MOST_WORDS 3
#define MOST_WORD_LETTERS 24
#define LETTERS_BEFORE_DIFFERENCE 8
#define MOST_COMPARED 512 /* more lookalikes than this are only numbered */

/* A longer short name is a list of tuning parameters, of which the label keeps the start. */
#define LONGEST_WHOLE_NAME 80
#define KEPT_START 24
#define NARROW_COLUMN 48

typedef struct lookalike {
    char *name;
    GString *words;
    uint32_t index;
} lookalike;

static int by_name(const void *a, const void *b)
{
    const lookalike *left = a, *right = b;
    return strcmp(left->name, right->name) ?: COMPARE(left->index, right->index);
}

/* Underscores join the words of an identifier, but part those of a name without arguments. */
static bool in_word(char byte, bool has_arguments)
{
    return g_ascii_isalnum(byte) || (has_arguments && (byte == '_' || byte == ':'));
}

static text word_at(const char *name, size_t differs_at)
{
    bool has_arguments = memchr(name, '<', differs_at) != NULL;
    const char *start = name + differs_at;
    while (start > name && in_word(start[-1], has_arguments))
        start--;
    start += start == name + differs_at ? strspn(start, "_<>(), ") : 0;
    const char *end = start;
    for (; in_word(*end, has_arguments); end++)
        start = *end == ':' ? end + 1 : start;
    if (end - start <= MOST_WORD_LETTERS)
        return text_between(start, end);
    /* Of a long word, the part from the last capital before the difference. */
    const char *part = CLAMP(name + differs_at, start, end - 1);
    for (int i = 0; i < LETTERS_BEFORE_DIFFERENCE && part > start && !g_ascii_isupper(*part); i++)
        part--;
    return text_between(part, MIN(end, part + MOST_WORD_LETTERS));
}

static void branch(lookalike *first, lookalike *end, int words_left)
{
    if (end - first < 2 || !words_left)
        return;
    size_t common = 0;
    while (first->name[common] && first->name[common] == end[-1].name[common])
        common++;
    for (lookalike *run = first, *next; run < end; run = next) {
        text word = word_at(run->name, common);
        for (next = run; next < end && text_equals(word_at(next->name, common), word); next++)
            g_string_append_printf(next->words, "%s%.*s", next->words->len && word.size ? " " : "",
                                   TEXT_ARG(word));
        branch(run, next, words_left - 1);
    }
}

static char *start_of(const char *short_name)
{
    if (fits_in(short_name, LONGEST_WHOLE_NAME))
        return g_strdup(short_name);
    g_autofree char *start = g_utf8_substring(short_name, 0, KEPT_START);
    return g_strconcat(start, "…", NULL);
}

static void label_lookalikes(const kernel_spellings *kernels, const uint32_t *members,
                             uint32_t count, char **labels)
{
    g_autofree lookalike *all = g_new(lookalike, count);
    for (uint32_t i = 0; i < count; i++) {
        GString *tidy = g_string_new(NULL);
        kernel_tidy_name(text_of(count <= MOST_COMPARED ? kernels[members[i]].name : ""), tidy);
        g_string_replace(tidy, "<unnamed>::", "", 0);
        all[i] = (lookalike){g_string_free(tidy, false), g_string_new(NULL), members[i]};
    }
    qsort(all, count, sizeof *all, by_name);
    branch(all, all + count, MOST_WORDS);
    g_autoptr(grouping) seen = grouping_new(0, SUM_VALUES);
    for (lookalike *one = all; one < all + count; one++) {
        int64_t repeat =
            grouping_add(seen, GROUP_KEY(grouping_label_text(seen, text_of(one->words->str))), 0,
                         NULL, 0)
                ->count;
        if (repeat > 1)
            g_string_append_printf(one->words, "%s#%" G_GINT64_FORMAT, one->words->len ? " " : "",
                                   repeat);
        g_autofree char *start = start_of(kernels[one->index].short_name);
        labels[one->index] =
            g_strconcat(start, one->words->len ? " [" : NULL, one->words->str, "]", NULL);
        g_string_free(one->words, true);
        g_free(one->name);
    }
}

/* A number that is equal for short names which look the same in a narrow column. */
static uint32_t look_of_name(interner *looks, const char *short_name)
{
    if (fits_in(short_name, NARROW_COLUMN))
        return interner_add(looks, text_of(short_name));
    g_autofree char *start = start_of(short_name);
    g_autofree char *look = shorten_to(start, NARROW_COLUMN);
    return interner_add(looks, text_of(look));
}

GStrv kernel_labels_new(const kernel_spellings *kernels, uint32_t count)
{
    GStrv labels = g_new0(char *, count + 1);
    g_autoptr(interner) looks = interner_new();
    g_autofree uint32_t *look_of = g_new(uint32_t, count + 1);
    for (uint32_t i = 0; i < count; i++)
        look_of[i] = look_of_name(looks, kernels[i].short_name);
    g_autofree uint32_t *order = indexes_new(count);
    g_autofree uint32_t *starts =
        sort_indexes_by_group(order, count, look_of, interner_count(looks));
    for (const uint32_t *at = starts; at < starts + interner_count(looks); at++) {
        if (at[1] - at[0] > 1)
            label_lookalikes(kernels, order + at[0], at[1] - at[0], labels);
        else
            labels[order[*at]] = g_strdup(kernels[order[*at]].short_name);
    }
    return labels;
}
