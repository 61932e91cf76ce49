/* Feeds bytes to one parser and runs every analysis on what it made. libFuzzer drives it to find
 * faults, and the unit tests replay what was found. */
#pragma once

#include "perfdeck/base/settings.h"
#include "perfdeck/base/text.h"

/* A target is one of these, the name of an importer, or a kind for all importers of that kind. */
#define FUZZ_RULES "rules"
#define FUZZ_CONTAINERS "containers" /* gzip, tar, zip and the rest, around any format */

/* False when the bytes are not of the target's format, so that it never saw them. */
bool fuzz_one(const char *target, text bytes);
