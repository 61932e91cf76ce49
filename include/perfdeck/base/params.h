/* Named values from a query string or a command line, in order; a name may repeat. Both edges fill
 * the same type, so an analysis reads its parameters once for both. */
#pragma once

#include "perfdeck/base/error.h"

#include <stdint.h>

typedef struct params params;

/* Describes one parameter, for --help and the API's description. Lists end with {0}. */
typedef struct parameter {
    const char *name;  /* as in a query: from_ns. On the command line also --from-ns. */
    const char *value; /* what to call its value, such as "NS"; NULL for a switch */
    const char *help;
} parameter;

params *params_new(void);
params *params_copy(const params *p); /* accepts NULL */
void params_free(params *p);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(params, params_free)

void params_add(params *p, const char *name, const char *value);

/* Replaces every value of `name`; NULL removes them. */
void params_set(params *p, const char *name, const char *value);

/* The readers below accept NULL for "no parameters", and treat an empty value as none. */

/* The last value given, or NULL. Borrowed. */
const char *params_get(const params *p, const char *name);

/* Every value given, as a list to g_strfreev(). */
GStrv params_get_all(const params *p, const char *name);

size_t params_count(const params *p);
const char *params_name_at(const params *p, size_t index);
const char *params_value_at(const params *p, size_t index);

/* These leave `*value` alone when the parameter is absent, and fail with ERROR_USAGE when it is
 * malformed or out of range. `choices` ends with NULL. */
bool params_int(const params *p, const char *name, int64_t min, int64_t max, int64_t *value,
                GError **err);
bool params_real(const params *p, const char *name, double min, double max, double *value,
                 GError **err);
bool params_flag(const params *p, const char *name, bool *value, GError **err);
bool params_choice(const params *p, const char *name, const char *const *choices, int *value,
                   GError **err);
