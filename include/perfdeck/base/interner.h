/* Gives each distinct run of bytes a small number, counted from 0 in order of first appearance. It
 * serves for strings and, with a zeroed struct or an integer as the bytes, for grouping rows. */
#pragma once

#include "perfdeck/base/text.h"

#define NONE UINT32_MAX /* no index */

typedef struct interner interner;

interner *interner_new(void);
void interner_free(interner *in);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(interner, interner_free)

uint32_t interner_add(interner *in, text bytes);
uint32_t interner_find(const interner *in, text bytes); /* or NONE */
uint32_t interner_count(const interner *in);

/* Followed by a NUL, not aligned, and valid until the next interner_add(). */
text interner_get(const interner *in, uint32_t id);

/* Everything added, each followed by a NUL; `offsets` gets count + 1 positions in it. */
text interner_storage(const interner *in, const uint64_t **offsets);

/* Frees the interner but for that storage and its offsets, which are the caller's to g_free(). */
char *interner_free_to_storage(interner *in, uint64_t **offsets);

/* The bytes of a variable, as a key. Padding must be zero. */
#define BYTES_OF(variable) ((text){(const char *)&(variable), sizeof(variable)})
