/* The functions of a binary, whichever container named them, and the sizes that it did not store.
 */
#include "function_files.h"

#define MOST_NAME_BYTES INT64_C(1000000000)

symbol_list *symbol_list_new(void)
{
    symbol_list *list = g_new0(symbol_list, 1);
    list->names = interner_new();
    list->symbols = g_array_new(false, false, sizeof(symbol));
    return list;
}

void symbol_list_free(symbol_list *list)
{
    interner_free(list->names);
    g_array_unref(list->symbols);
    g_free(list);
}

bool add_binary_symbol(symbol_list *list, symbol found, text name, const input_file *in,
                       GError **err)
{
    list->name_bytes += (int64_t)name.size;
    if (!settings_allow(input_settings(in), LIMIT_STRING_BYTES, (int64_t)name.size, err))
        return false;
    if (list->name_bytes > MOST_NAME_BYTES)
        return fail(err, ERROR_LIMIT, "its functions' names take over %s; use a smaller binary",
                    format_bytes(MOST_NAME_BYTES).text);
    found.name = interner_add(list->names, name);
    g_array_append_val(list->symbols, found);
    return true;
}

text without_macho_underscore(text name)
{
    return text_starts_with(name, "_") ? text_after(name, 1) : name;
}

static int by_place(const void *left, const void *right)
{
    const symbol *a = left, *b = right;
    if (a->section != b->section)
        return a->section < b->section ? -1 : 1;
    return (a->address > b->address) - (a->address < b->address);
}

/* A function without a size runs up to the next higher address, or to the end of its section. Where
 * no end is known, data after it may lie in another section, so the size stays unknown. */
static void measure_gaps(symbol *symbols, size_t count)
{
    uint64_t next_address = 0;
    bool function_follows = false;
    for (size_t end = count, first = count; end > 0; end = first) {
        bool has_function = false;
        if (end < count && symbols[end].section != symbols[end - 1].section)
            next_address = 0;
        while (first > 0 && by_place(&symbols[first - 1], &symbols[end - 1]) == 0) {
            symbol *s = &symbols[--first];
            uint64_t stop = next_address && (function_follows || s->end) ? next_address : s->end;
            if (s->size == 0 && stop > s->address)
                s->size = stop - s->address;
            has_function |= s->name != NONE;
        }
        next_address = symbols[first].address;
        function_follows = has_function;
    }
}

bool keep_symbols(input_file *in, import_job *job, symbol_list *list, GError **err)
{
    if (interner_count(list->names) == 0) {
        symbol_list_free(list);
        return fail(err, ERROR_INPUT, "it names no function; use a binary that is not stripped");
    }
    g_array_sort(list->symbols, by_place);
    measure_gaps((symbol *)list->symbols->data, list->symbols->len);
    add_function_file(in, job)->symbols = list;
    return true;
}
