/* Users' text stays text: each function appends it in the form that one destination needs. */
#pragma once

#include <glib.h>

/* Control characters become visible escapes. */
void append_for_terminal(GString *out, const char *string);

/* Nothing in it is read as markup, and it stays within one table cell or line. */
void append_for_markdown(GString *out, const char *string);

/* One CSV field, quoted where needed. What a spreadsheet would run gets an apostrophe in front. */
void append_for_csv(GString *out, const char *string);
