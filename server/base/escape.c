#include "perfdeck/base/escape.h"

#include "perfdeck/base/text.h"

void append_for_terminal(GString *out, const char *string)
{
    g_autofree char *valid = text_to_utf8(text_of(string));
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_iscntrl(character))
            g_string_append_printf(out, "\\x%02x", character);
        else if (g_unichar_type(character) == G_UNICODE_FORMAT) /* these can reverse a line */
            g_string_append_printf(out, "\\u%04x", character);
        else
            g_string_append_unichar(out, character);
    }
}

/* An underscore between letters or digits is never emphasis, and names are full of those. */
static bool is_markup(const char *string, const char *at)
{
    if (*at == '_')
        return at == string || !g_ascii_isalnum(at[-1]) || !g_ascii_isalnum(at[1]);
    return strchr("\\`*[]<>|&~$@", *at) || (*at == '#' && at == string);
}

void append_for_markdown(GString *out, const char *string)
{
    for (const char *at = string; *at; at++) {
        if (is_markup(string, at))
            g_string_append_c(out, '\\');
        g_string_append_c(out, g_ascii_iscntrl(*at) ? ' ' : *at);
    }
}

static bool starts_formula(const char *string)
{
    double number;
    const char *first = string + strspn(string, " \n");
    return *first && strchr("=+-@\t\r", *first) && !text_to_double(text_of(string), &number);
}

void append_for_csv(GString *out, const char *string)
{
    /* Spreadsheets in some locales split at semicolons too. */
    bool quoted = strpbrk(string, ",;\t\"\r\n") != NULL;
    if (quoted)
        g_string_append_c(out, '"');
    if (starts_formula(string))
        g_string_append_c(out, '\'');
    for (const char *at = string; *at; at++) {
        if (*at == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, *at);
    }
    if (quoted)
        g_string_append_c(out, '"');
}
