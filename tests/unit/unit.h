/* Unit tests register themselves, so a new file needs no list. */
#pragma once

#include "perfdeck/base/settings.h"

#include <glib.h>

void unit_register(const char *path, GTestFunc test);

#define UNIT_TEST(path, function)                                                                  \
    __attribute__((constructor)) static void register_##function(void)                             \
    {                                                                                              \
        unit_register(path, function);                                                             \
    }

/* The default settings. Borrowed. */
const settings *unit_settings(void);
