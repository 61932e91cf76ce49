/* The data folder, as the commands that use it find it. */
#pragma once

#include "perfdeck/cli/command.h"
#include "perfdeck/store/store.h"

#define DATA_PARAMETER                                                                             \
    {                                                                                              \
        "data", "DIR", "The data folder (default $XDG_DATA_HOME/perfdeck)"                         \
    }

store *open_data_folder(const params *options, store_role role, GError **err);
