/* Rewrites what tools put in JSON and jansson refuses. */
#pragma once

#include "perfdeck/base/text.h"

/* A copy in which numbers that are not finite are null, huge integers are reals, and escapes that
 * name no character are U+FFFD. Lines keep their numbers. */
GString *json_repair(text contents);
