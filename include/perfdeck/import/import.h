/* Reads a set of files into one report. Content decides each file's format. */
#pragma once

#include "perfdeck/import/file_sets.h"
#include "perfdeck/input/input.h"
#include "perfdeck/model/report.h"

/* `options` may hold framework, model_name, and whatever else an importer reads. Fails only when
 * nothing is usable or a limit is passed: a bad file among good ones is a warning. */
report *import_report(const input_source *sources, size_t count, const params *options,
                      const settings *s, GError **err);

/* The same, into an empty report that the caller made, such as one with a folder. */
bool import_into(report *r, const input_source *sources, size_t count, const params *options,
                 GError **err);

/* Reads one source of a run that arrives in parts, and saves its recordings in its `kept` folder,
 * which exists and is empty. import_into() then takes them from there. Gives {has_figures,
 * recordings: [{rank, world_size, stage, is_summary, digest, process, start_ns, end_ns}]}, with a
 * `problem` if no file in it is usable. */
json_t *import_part(const input_source *source, const settings *s, GError **err);

/* Whether import_part() has filled that folder; and whether its source need never be read again. */
bool import_part_is_read(const char *kept);
bool import_part_is_all_kept(const char *kept);

extern const parameter import_parameters[];

/* Option: the folder that holds the files, when the sources do not show it. */
#define IMPORT_OPTION_FOLDER "folder"

/* Option: what the report's project calls that folder. It tells machines apart. */
#define IMPORT_OPTION_LOCATION "location"

#define SERVER_ARGS_NAME "server_args.json"

typedef enum confidence {
    CONFIDENCE_NONE,
    CONFIDENCE_POSSIBLE, /* nothing speaks against it */
    CONFIDENCE_LIKELY,
    CONFIDENCE_CERTAIN,
} confidence;

/* One call of import_report(), as importers see it. */
typedef struct import_job import_job;

typedef struct importer {
    const char *name;  /* the `format` of a report's file, such as "chrome-trace" */
    const char *title; /* for people: "PyTorch profiler trace" */
    const char *kind;  /* of the report that it belongs to: trace, engine, benchmark... */
    bool companion;    /* says something about other files, and makes no report alone */
    /* The highest score wins, then the earlier row. The name should only break ties. */
    confidence (*sniff)(text head, const char *file_name);
    /* The caller puts the file's name in front of the error. */
    bool (*import)(input_file *in, import_job *job, GError **err);
    /* Says how a file relates to others, where the rules of its kind do not. `path` is valid UTF-8,
     * has as many folders as are known, and has no ending of compression. May be NULL. */
    void (*describe)(text head, const char *path, file_description *out);
    /* Its files may be read on several threads at once. Each then gets a job of its own, with an
     * empty report for warnings and no state, and hands over its work by import_job_add_result().
     */
    bool independent;
    bool (*has_converter)(const settings *s); /* for a format that another program must export */
    bool only_refuses; /* knows a format in order to name it in an error, so is not listed */
} importer;

/* Related formats, and the step that joins their files into a model once all are read. */
typedef struct importer_family {
    const importer *const *importers;              /* ends with NULL */
    bool (*finish)(import_job *job, GError **err); /* called for every job; may be NULL */
} importer_family;

/* Every importer that reads a format, in table order, then NULL. */
const importer *importer_at(size_t index);

/* Stands for a tar or zip archive that holds a report. It imports nothing itself. */
extern const importer archive_importer;

/* The importer of that name, or NULL. */
const importer *importer_named(const char *name);

/* The importer for a file that starts with `head`, or NULL. */
const importer *importer_for(text head, const char *file_name);

/* What can be said of a file that no importer takes. */
typedef struct unknown_file {
    const char
        *description; /* what it seems to be and what to do, as a clause; lasts as the file */
    bool is_notable;  /* damaged, or looks like a result: it is not passed over in silence */
} unknown_file;

/* The importer of an open file, whose data may lie below a long log; the head is left at the data.
 * Otherwise NULL, and `unknown` is filled. */
const importer *importer_of_file(input_file *in, unknown_file *unknown);

report *import_job_report(import_job *job);
const params *import_job_options(const import_job *job);

/* The source that is being read, or after the last file the first source. */
const input_source *import_job_source(const import_job *job);

/* What is known of the file that is being read. */
const file_description *import_job_file(const import_job *job);

/* Whether that is the first main file of the input, or its only file. */
bool import_job_is_first_file(const import_job *job);

/* How many threads the importer may keep busy, its own included. */
int import_job_threads(const import_job *job);

/* Keeps what was made of the file that is being read. It is dropped if the file fails. */
void import_job_add_result(import_job *job, const char *key, void *result, GDestroyNotify destroy);

/* Lets a finishing step go on with a file that was read, as when several make one recording. After
 * the second call the job is about that file again. NULL leaves it. */
typedef struct job_file job_file;
job_file *import_job_bookmark(const import_job *job);
void import_job_return_to(import_job *job, job_file *bookmark);

/* For a finishing step: the results under `key` in the order of their files, however those were
 * read. The array is the caller's, and frees them. */
GPtrArray *import_job_take_results(import_job *job, const char *key);

/* What a family keeps between files and its finishing step. NULL until it is set; the job frees it
 * unless it is taken back. */
void *import_job_state(import_job *job, const char *key);
void import_job_set_state(import_job *job, const char *key, void *state, GDestroyNotify destroy);
void *import_job_take_state(import_job *job, const char *key);

/* Reads one open file as the given format, whatever it looks like. For tests and fuzzing. */
report *import_single_file(input_file *in, const importer *format, GError **err);
