/* Files compiled into the binary: every .tsv and .sql under server/, and the page. */
#pragma once

#include "perfdeck/base/text.h"

/* The file with this name, such as "model/rules/categories.tsv", followed by a NUL that `size` does
 * not count. `data` is NULL when there is none. */
text embedded_file(const char *name);

/* The rest serves the source that cmake/embed.cmake writes. */

typedef struct embedded_entry {
    const char *name;
    const char *start;
    const char *end;
} embedded_entry;

extern const embedded_entry embedded_entries[]; /* ends with {0} */

#define EMBED_BYTES(symbol, path)                                                                  \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"" path "\"\n" #symbol                    \
            "_end: .byte 0\n.popsection");                                                         \
    extern const char(symbol)[], symbol##_end[]
