/* Applies the category and short-name rules. */
#include "kernel_spelling.h"
#include "rule_matcher.h"

#include "perfdeck/base/interner.h"

/* Where a category rule looks: its `in` cell. */
typedef enum subject {
    IN_NAME,
    IN_FUNCTION,
    IN_OPERATOR,
    SUBJECT_COUNT
} subject;

enum {
    AT_RESULT,
    AT_KEYWORDS,
    AT_SUBJECT
};

struct kernel_namer {
    const GPtrArray *category_rows, *short_name_rows;
    rule_matcher *categories[SUBJECT_COUNT], *short_names;
    GString *tidy, *function;
};

static const char *result_of(const GPtrArray *rows, uint32_t row)
{
    return row == NONE ? NULL : ((GStrv)rows->pdata[row])[AT_RESULT];
}

kernel_namer *kernel_namer_new(const rules *r)
{
    kernel_namer *namer = g_new0(kernel_namer, 1);
    namer->category_rows = rules_rows(r, "category");
    for (subject in = 0; in < SUBJECT_COUNT; in++)
        namer->categories[in] = rule_matcher_new(true);
    for (uint32_t row = 0; row < namer->category_rows->len; row++) {
        GStrv cells = namer->category_rows->pdata[row];
        subject in = !g_ascii_strcasecmp(cells[AT_SUBJECT], "function")   ? IN_FUNCTION
                     : !g_ascii_strcasecmp(cells[AT_SUBJECT], "operator") ? IN_OPERATOR
                                                                          : IN_NAME;
        rule_matcher_add_any(namer->categories[in], row, cells[AT_KEYWORDS]);
    }
    namer->short_name_rows = rules_rows(r, "short_name");
    namer->short_names = rule_matcher_new(false);
    for (uint32_t row = 0; row < namer->short_name_rows->len; row++) {
        const char *const *cells = namer->short_name_rows->pdata[row];
        rule_matcher_add_all(namer->short_names, row, cells + AT_KEYWORDS);
    }
    namer->tidy = g_string_new(NULL);
    namer->function = g_string_new(NULL);
    return namer;
}

void kernel_namer_free(kernel_namer *namer)
{
    if (!namer)
        return;
    for (subject in = 0; in < SUBJECT_COUNT; in++)
        rule_matcher_free(namer->categories[in]);
    rule_matcher_free(namer->short_names);
    g_string_free(namer->tidy, TRUE);
    g_string_free(namer->function, TRUE);
    g_free(namer);
}

static text tidy_name(kernel_namer *namer, text raw)
{
    kernel_tidy_name(raw, g_string_truncate(namer->tidy, 0));
    return (text){namer->tidy->str, namer->tidy->len};
}

const char *kernel_category_in(kernel_namer *namer, text canonical, text operator_name)
{
    kernel_function_name(tidy_name(namer, canonical), g_string_truncate(namer->function, 0));
    text subjects[] = {canonical, {namer->function->str, namer->function->len}, operator_name};
    uint32_t best = NONE;
    for (subject in = 0; in < SUBJECT_COUNT; in++)
        best = rule_matcher_find(namer->categories[in], subjects[in], best);
    return result_of(namer->category_rows, best) ?: "other";
}

const char *kernel_category(kernel_namer *namer, text canonical)
{
    return kernel_category_in(namer, canonical, TEXT(""));
}

bool kernel_short_name(kernel_namer *namer, text raw, GString *out)
{
    text tidy = tidy_name(namer, raw);
    const char *ruled =
        result_of(namer->short_name_rows, rule_matcher_find(namer->short_names, tidy, NONE));
    if (ruled) {
        g_string_append(out, ruled);
        return true;
    }
    kernel_base_name(tidy, out);
    const char *torch = strstr(tidy.data, "at::native::");
    return !torch || !strstr(torch, "elementwise_kernel<");
}
