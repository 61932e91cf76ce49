#pragma once

#include "perfdeck/model/kernel_names.h"

/* Appends `raw` without outer white space or ROCm's suffix, and with one spelling of the anonymous
 * namespace. Short-name rules are written against this form. */
void kernel_tidy_name(text raw, GString *out);

/* Appends the last part of a tidy name's qualified name; for CUTLASS's wrappers, of what they wrap.
 */
void kernel_base_name(text tidy, GString *out);
