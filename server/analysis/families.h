#pragma once

#include "perfdeck/analysis/registry.h"

/* Lets every family in the analysis table add to the overview. */
void describe_families(const report *r, struct overview *out);
