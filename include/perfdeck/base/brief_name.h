/* Names of kernels and functions can run to kilobytes, and a sentence has room for a line. */
#pragma once

/* A copy of UTF-8 `name` to g_free(), cut with an ellipsis if it is long. */
char *brief_name(const char *name);
