/* The layout: the count and each array's size as 64-bit integers, then the arrays, each padded. */
#include "perfdeck/model/column_file.h"

#include "perfdeck/base/files.h"

#include <fcntl.h>
#include <glib/gstdio.h>

#define ALIGNMENT 16

static size_t padding_after(size_t size)
{
    return -size % ALIGNMENT;
}

static bool write_padded(int fd, text array, const char *path, GError **err)
{
    static const char zeros[ALIGNMENT];
    return write_all(fd, array.data, array.size, path, err) &&
           write_all(fd, zeros, padding_after(array.size), path, err);
}

bool column_file_write(const char *path, const text *arrays, size_t count, GError **err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return fail_errno(err, "creating %s", path);
    g_autofree uint64_t *header = g_new(uint64_t, count + 1);
    header[0] = count;
    for (size_t i = 0; i < count; i++)
        header[i + 1] = arrays[i].size;
    bool ok = write_padded(fd, (text){(char *)header, (count + 1) * sizeof *header}, path, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = write_padded(fd, arrays[i], path, err);
    return g_close(fd, ok ? err : NULL) && ok;
}

static bool take_array(text *rest, uint64_t size, text *array)
{
    if (size > rest->size || size + padding_after(size) > rest->size)
        return false;
    *array = (text){rest->data, size};
    *rest = text_after(*rest, size + padding_after(size));
    return true;
}

static bool find_arrays(text rest, text *arrays, size_t count)
{
    text header;
    if (!take_array(&rest, (count + 1) * sizeof(uint64_t), &header))
        return false;
    const uint64_t *sizes = (const uint64_t *)header.data;
    bool ok = sizes[0] == count;
    for (size_t i = 0; ok && i < count; i++)
        ok = take_array(&rest, sizes[i + 1], &arrays[i]);
    return ok && !rest.size;
}

GMappedFile *column_file_map(const char *path, text *arrays, size_t count, GError **err)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, err);
    if (!file)
        return NULL;
    text contents = {g_mapped_file_get_contents(file), g_mapped_file_get_length(file)};
    if (!find_arrays(contents, arrays, count)) {
        fail(err, ERROR_SYSTEM, "%s is damaged or of another version", path);
        return NULL;
    }
    return g_steal_pointer(&file);
}
