/* Compilers and profilers spell one function in many ways. These forms let the spellings meet. */
#pragma once

#include "perfdeck/base/text.h"

/* The readable form of a C++ or Rust symbol, or a copy of any other; to g_free(). */
char *symbol_demangled(const char *symbol);

/* Sets `out` to a demangled name less line marks and hashes, with closures, generic arguments and
 * inherent methods spelt one way. */
void symbol_canonical_name(const char *demangled, GString *out);

/* Sets `out` to a canonical name less generic arguments, return type, parameters and qualifiers. */
void symbol_bare_name(const char *canonical, GString *out);
