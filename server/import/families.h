#pragma once

#include "perfdeck/import/import.h"

/* Runs the finishing step of every family in the importer table. */
bool finish_families(import_job *job, GError **err);
