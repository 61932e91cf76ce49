#include "perfdeck/base/text.h"

#include <errno.h>
#include <math.h>

#define LONGEST_NUMBER 127
#define CASE_BIT ('a' - 'A')

bool text_ends_with(text t, const char *suffix)
{
    size_t size = strlen(suffix);
    return t.size >= size && text_is(text_after(t, t.size - size), suffix);
}

bool text_is_ignoring_case(text t, const char *string)
{
    bool may_start_alike = !t.size || (*t.data | CASE_BIT) == (*string | CASE_BIT);
    return may_start_alike && t.size == strlen(string) &&
           g_ascii_strncasecmp(t.data, string, t.size) == 0;
}

/* memmem() first builds a table, which costs more than searching a name for one byte. */
const char *text_find(text t, const char *needle)
{
    const char *from = t.data && *needle ? memchr(t.data, *needle, t.size) : t.data;
    return from ? memmem(from, t.data + t.size - from, needle, strlen(needle)) : NULL;
}

bool text_contains(text t, const char *needle)
{
    return text_find(t, needle) != NULL;
}

text text_trim(text t)
{
    while (t.size && g_ascii_isspace(t.data[0]))
        t = text_after(t, 1);
    while (t.size && g_ascii_isspace(t.data[t.size - 1]))
        t.size--;
    return t;
}

bool text_next_part(text *rest, char separator, text *part)
{
    if (!rest->size)
        return false;
    const char *found = memchr(rest->data, separator, rest->size);
    *part = found ? text_between(rest->data, found) : *rest;
    *rest = text_after(*rest, part->size + (found ? 1 : 0));
    return true;
}

bool text_next_line(text *rest, text *line)
{
    if (!text_next_part(rest, '\n', line))
        return false;
    if (line->size && line->data[line->size - 1] == '\r')
        line->size--;
    return true;
}

/* The C library wants a terminated string. Returns where that ends, or NULL if none fits. */
static const char *copy_number(text t, char buffer[LONGEST_NUMBER + 1])
{
    t = text_trim(t);
    if (!t.size || t.size > LONGEST_NUMBER)
        return NULL;
    memcpy(buffer, t.data, t.size);
    buffer[t.size] = '\0';
    return buffer + t.size;
}

bool text_to_int(text t, int64_t *value)
{
    char buffer[LONGEST_NUMBER + 1], *stop;
    const char *end = copy_number(t, buffer);
    if (!end)
        return false;
    errno = 0;
    int64_t parsed = g_ascii_strtoll(buffer, &stop, 10);
    if (errno || stop != end)
        return false;
    *value = parsed;
    return true;
}

bool text_to_double(text t, double *value)
{
    char buffer[LONGEST_NUMBER + 1], *stop;
    const char *end = copy_number(t, buffer);
    if (!end || strpbrk(buffer, "xX"))
        return false;
    double parsed = g_ascii_strtod(buffer, &stop);
    if (stop != end || !isfinite(parsed))
        return false;
    *value = parsed;
    return true;
}

char *text_to_utf8(text t)
{
    return t.size ? g_utf8_make_valid(t.data, (gssize)t.size) : g_strdup("");
}

text text_without_bom(text t)
{
    static const char mark[] = "\xEF\xBB\xBF";
    return text_starts_with(t, mark) ? text_after(t, strlen(mark)) : t;
}

bool text_next_word(text *rest, text *word)
{
    *rest = text_trim(*rest);
    size_t size = 0;
    while (size < rest->size && !g_ascii_isspace(rest->data[size]))
        size++;
    *word = (text){rest->data, size};
    *rest = text_after(*rest, size);
    return size > 0;
}
