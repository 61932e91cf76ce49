/* A comparison for a terminal, a pull request or a script. */
#pragma once

#include "perfdeck/analysis/compare.h"
#include "perfdeck/render/table_text.h"

/* Text and Markdown tell the story with the first rows of each table, and so shorten the tables of
 * `c`. JSON is the comparison document, and CSV the first table. `base` and `changed` name the
 * runs. */
void render_comparison(comparison *c, const char *base, const char *changed, output_format format,
                       GString *out);
