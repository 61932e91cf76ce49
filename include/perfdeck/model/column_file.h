/* A file of arrays that is read by mapping it, so opening a model costs nothing however large it
 * is. It is derived data in the machine's own byte order, not an exchange format. */
#pragma once

#include "perfdeck/base/error.h"
#include "perfdeck/base/text.h"

bool column_file_write(const char *path, const text *arrays, size_t count, GError **err);

/* Points `arrays` at the file's `count` arrays, aligned for any type and valid until
 * g_mapped_file_unref(). */
GMappedFile *column_file_map(const char *path, text *arrays, size_t count, GError **err);
