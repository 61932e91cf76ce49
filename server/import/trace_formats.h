/* What the trace family's importers share. */
#pragma once

#include "perfdeck/import/import.h"

extern const importer chrome_trace_importer;

/* Says that the processes from `first_process` on came from `in`, so that a merged copy of other
 * files can be left out. */
void note_trace_file(import_job *job, const input_file *in, uint32_t first_process);

/* Whether a trace has been read, and no server_args.json for it. */
bool wants_server_args(import_job *job);
