#pragma once

#include "perfdeck/import/import.h"

/* Runs the finishing step of every family in the importer table. */
bool finish_families(import_job *job, GError **err);

/* Whether a file that no importer takes may be a log with data further down. */
bool may_be_log(text head);

/* The importer of that data, or NULL. It leaves the head where the data starts. */
const importer *importer_below_log(input_file *in);
