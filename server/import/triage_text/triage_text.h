/* Shared by the reader of triage text and the readers of its three kinds of row. */
#pragma once

#include "perfdeck/model/kernel_names.h"
#include "perfdeck/model/totals.h"
#include "perfdeck/model/triage_layout.h"

/* A row of a Markdown table, with the header that names its cells. */
typedef struct triage_row {
    char *const *header;
    char *const *cells; /* as many */
    stage stage;
} triage_row;

/* The cell under the first heading that starts with `heading`; NULL without one, and for "-". */
const char *triage_cell(const triage_row *row, const char *heading);

/* Where the rows of one "Triage View" go. */
typedef struct triage_view {
    totals_builder *totals;
    kernel_namer *namer;
    table *overlap, *fusion;
} triage_view;

table *triage_overlap_table_new(void);
table *triage_fusion_table_new(void);

bool read_triage_kernel(const triage_row *row, triage_view *view, GError **err);
bool read_triage_overlap(const triage_row *row, triage_view *view, GError **err);
bool read_triage_fusion(const triage_row *row, triage_view *view, GError **err);
