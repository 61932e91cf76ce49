/* One pass that knows strings from bare words and nothing more of the grammar. A string ends with
 * its line at the latest, so a stray quote in a log line cannot hide the document below it. */
#include "json_repair.h"

#include <errno.h>
#include <math.h>

enum {
    ESCAPE_BYTES = 6,      /* \uXXXX */
    SAFE_DIGITS = 18,      /* any integer this long fits 64 bits */
    LEADING_HALF = 0xD800, /* UTF-16 surrogates */
    TRAILING_HALF = 0xDC00,
    PAST_HALVES = 0xE000,
};

/* The code of the \u escape at `at`, or -1. */
static int escaped_code(const char *at, const char *end)
{
    if (end - at < ESCAPE_BYTES || at[0] != '\\' || at[1] != 'u')
        return -1;
    int code = 0;
    for (int i = 2; i < ESCAPE_BYTES; i++) {
        if (!g_ascii_isxdigit(at[i]))
            return -1;
        code = code * 16 + g_ascii_xdigit_value(at[i]);
    }
    return code;
}

static const char *copy_escape(GString *out, const char *at, const char *end)
{
    int code = escaped_code(at, end);
    size_t size = end - at > 1 && at[1] != '\n' ? 2 : 1;
    if (code == 0 || (code >= LEADING_HALF && code < PAST_HALVES)) {
        int next = escaped_code(at + ESCAPE_BYTES, end);
        bool is_pair =
            code != 0 && code < TRAILING_HALF && next >= TRAILING_HALF && next < PAST_HALVES;
        if (!is_pair) {
            g_string_append(out, "\\ufffd");
            return at + ESCAPE_BYTES;
        }
        size = 2 * ESCAPE_BYTES;
    }
    g_string_append_len(out, at, size);
    return at + size;
}

static const char *copy_string(GString *out, const char *at, const char *end)
{
    const char *pending = at++;
    while (at < end && *at != '"' && *at != '\n') {
        if (*at == '\\') {
            g_string_append_len(out, pending, at - pending);
            pending = at = copy_escape(out, at, end);
        } else {
            at++;
        }
    }
    at += at < end;
    g_string_append_len(out, pending, at - pending);
    return at;
}

static bool is_word_byte(char c)
{
    return g_ascii_isalnum(c) || c == '-' || c == '+' || c == '.';
}

static bool is_not_finite(text word)
{
    text bare = text_after(word, word.data[0] == '-' || word.data[0] == '+');
    return text_is_ignoring_case(bare, "nan") || text_is_ignoring_case(bare, "inf") ||
           text_is_ignoring_case(bare, "infinity");
}

/* Looks again at the number that `out` ends with, which starts at `start`. */
static void repair_number(GString *out, size_t start)
{
    const char *number = out->str + start;
    if (out->len - start <= SAFE_DIGITS && !strpbrk(number, "eE"))
        return;
    char *stop = NULL;
    if (isinf(g_ascii_strtod(number, &stop)) && *stop == '\0') {
        g_string_append(g_string_truncate(out, start), "null");
        return;
    }
    errno = 0;
    g_ascii_strtoll(number, &stop, 10);
    if (errno == ERANGE && *stop == '\0')
        g_string_append(out, ".0");
}

static const char *copy_word(GString *out, const char *at, const char *end)
{
    text word = {at, 0};
    while (at + word.size < end && is_word_byte(at[word.size]))
        word.size++;
    if (!g_ascii_isdigit(*at) && is_not_finite(word)) {
        g_string_append(out, "null");
    } else {
        g_string_append_len(out, word.data, word.size);
        repair_number(out, out->len - word.size);
    }
    return at + word.size;
}

GString *json_repair(text contents)
{
    GString *out = g_string_sized_new(contents.size);
    const char *end = contents.data + contents.size;
    for (const char *at = contents.data; at < end;) {
        if (*at == '"')
            at = copy_string(out, at, end);
        else if (is_word_byte(*at))
            at = copy_word(out, at, end);
        else
            g_string_append_c(out, *at++);
    }
    return out;
}
