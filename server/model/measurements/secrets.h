/* Keeps keys and passwords out of cases. */
#pragma once

#include <stdbool.h>

/* Whether a setting is a credential, going by its name. */
bool is_secret_setting(const char *name, const char *value);

/* A copy of UTF-8 `string` to g_free(), with *** for each credential that it quotes. */
char *without_secrets(const char *string);
