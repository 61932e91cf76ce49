/* Rows that the catalogue keeps for each report, for history and rankings. They are written in the
 * report's own transaction and outlive its files. A ledger's tables are in a schema file of their
 * own, with a column `report INTEGER REFERENCES reports(number) ON DELETE CASCADE` and an index
 * that starts with it. */
#pragma once

#include "perfdeck/store/db.h"

typedef struct ledger {
    const char *name; /* the member of overview.kept */
    /* Replaces what is kept for a report, whose row in `reports` is already up to date. Called
     * after every analysis; `rows` is NULL when that gave none. */
    void (*replace)(db *d, int64_t report_number, const json_t *rows);
} ledger;

extern const ledger kernel_totals_ledger;
extern const ledger measurements_ledger;
