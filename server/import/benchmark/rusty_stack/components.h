/* The components of a Rusty-Stack benchmark run. */
#pragma once

#include "../records.h"

/* An array whose x values the writer fixes and does not store. */
typedef struct curve_field {
    const char *metric;
    const char *key;
    const char *chart; /* curves of one chart share their axes */
    const char *line;
    const char *x_label;
    double x[4]; /* 0 pads */
} curve_field;

typedef struct component {
    const char *name;
    const char *aliases; /* what suites and records call it, between spaces and with "_" for "-" */
    const char *marks;   /* keys that only its figures have, between spaces; may hold wildcards */
    record_fields fields;
    const curve_field *curves;
    const char *sample_label;
    void (*finish)(result_file *file, json_t *c, json_t *figures); /* may be NULL */
} component;

/* Ends with {0}. */
extern const component components[];

/* The inventory, which becomes the file's `gpus`. */
void take_gpus(result_file *file, json_t *c, json_t *figures);
