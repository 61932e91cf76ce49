/* Stores the functions model as four mapped arrays. */
#include "perfdeck/model/functions.h"

#include "perfdeck/model/column_file.h"

functions *functions_new(const text *arrays)
{
    functions *f = g_new0(functions, 1);
    memcpy(f->arrays, arrays, sizeof f->arrays);
    f->sources = (const function_source *)arrays[FUNCTIONS_SOURCES].data;
    f->source_count = arrays[FUNCTIONS_SOURCES].size / sizeof(function_source);
    f->rows = (const function_row *)arrays[FUNCTIONS_ROWS].data;
    f->frames = (const flame_frame *)arrays[FUNCTIONS_FRAMES].data;
    f->strings = arrays[FUNCTIONS_STRINGS].data;
    return f;
}

static bool save(const void *model, const char *path, GError **err)
{
    const functions *f = model;
    return column_file_write(path, f->arrays, FUNCTIONS_ARRAY_COUNT, err);
}

static void *load(const char *path, GError **err)
{
    text arrays[FUNCTIONS_ARRAY_COUNT];
    GMappedFile *mapping = column_file_map(path, arrays, FUNCTIONS_ARRAY_COUNT, err);
    if (!mapping)
        return NULL;
    functions *f = functions_new(arrays);
    f->mapping = mapping;
    return f;
}

static void release(void *model)
{
    functions *f = model;
    if (f->mapping)
        g_mapped_file_unref(f->mapping);
    else
        for (size_t i = 0; i < FUNCTIONS_ARRAY_COUNT; i++)
            g_free((char *)f->arrays[i].data);
    g_free(f);
}

const model_type functions_model_type = {"functions", save, load, release};
