/* Cuts a name to fit a sentence. */
#include "perfdeck/base/brief_name.h"

#include <glib.h>

#define MOST_LETTERS 80

char *brief_name(const char *name)
{
    if (g_utf8_strlen(name, -1) <= MOST_LETTERS)
        return g_strdup(name);
    int size = (int)(g_utf8_offset_to_pointer(name, MOST_LETTERS - 1) - name);
    return g_strdup_printf("%.*s…", size, name);
}
