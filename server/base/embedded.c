#include "perfdeck/base/embedded.h"

text embedded_file(const char *name)
{
    for (const embedded_entry *entry = embedded_entries; entry->name; entry++) {
        if (g_str_equal(entry->name, name))
            return text_between(entry->start, entry->end);
    }
    return (text){0};
}
