/* Compiling costs far more than matching, so each pattern is compiled once. */
#include "perfdeck/base/regex.h"

const GRegex *regex_once(GRegex **slot, const char *pattern)
{
    if (g_once_init_enter(slot))
        g_once_init_leave(slot, g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL));
    return *slot;
}
