#pragma once

#include "perfdeck/base/table.h"

typedef struct deferred_lists {
    size_t column;
    list_maker *make; /* or NULL */
    void *context;
} deferred_lists;

struct table {
    const char *name;
    column *columns;
    size_t column_count;
    GArray *cells; /* row after row, as added */
    GArray *order; /* of uint32_t: the rows on show */
    size_t paged_out;
    GStringChunk *strings;
    GPtrArray *json_cells;
    char *note;
    json_t *extras;
    deferred_lists deferred;
};

/* The cells of a row, by the number that it got when it was added. */
static inline const cell *stored_row(const table *t, uint32_t row)
{
    return &g_array_index(t->cells, cell, row * t->column_count);
}
