/* Python frames as source locations, and how telling each is about where a kernel came from. */
#pragma once

#include "perfdeck/base/text.h"

/* Appends "path(line): function" as "path:line function", cut to start at its package. */
void source_location_from_frame(text frame_name, GString *out);

/* Higher for a framework's model code than for its plumbing, PyTorch or the standard library. */
int source_frame_score(text frame_name, text location);

/* The same idea, for choosing among locations to show. The empty location scores least. */
int source_display_score(text location);

bool source_is_framework(text location);
bool source_is_plumbing(text location);
