/* The jobs that a worker knows: how the daemon words each, and the function that does it. */
#pragma once

#include "perfdeck/base/settings.h"
#include "perfdeck/store/reports.h"

/* A path may hold any bytes, which JSON may not. The second is to g_free(). */
json_t *path_to_json(const char *path);
char *path_from_json(const json_t *value);

/* Reads `originals` into one report and saves its models in `folder`, which exists and is empty.
 * Gives {overview, kept}. */
json_t *analyse_job(const GPtrArray *originals, const json_t *options, const char *folder);
json_t *analyse_task(const json_t *job, const settings *s, GError **err);

/* Tells what each of `paths` is from its first bytes. Gives, in the same order, objects with
 * `format`, `kind`, `companion`, `rank` and `world_size`, or with `problem`, or empty. */
json_t *classify_job(const GPtrArray *paths);
json_t *classify_task(const json_t *job, const settings *s, GError **err);

/* Sends `message`, whose reference is taken, as one line. */
bool send_line(int fd, json_t *message, GError **err);

/* Waits for the other end's message; NULL once that end has gone. The ends take turns, so nothing
 * ever follows a line. */
json_t *receive_line(int fd);

/* The steps of receive_line(). The first is false at the end of the input. */
bool read_more(int fd, GString *line);
bool is_whole_line(const GString *line);
