/* The work that one call of an operator has to do, from its recorded inputs and its row in the
 * `operator` table of the rules. */
#pragma once

#include "perfdeck/model/gpu_peaks.h"
#include "perfdeck/model/launcher.h"

/* Why work has no model. */
typedef enum missing_fact {
    MISSING_NOTHING,
    MISSING_CALL,
    MISSING_CAPTURE,
    MISSING_OPERATOR,
    MISSING_SHAPES,
    MISSING_MAPPED_SHAPES,
    MISSING_ROW,
    MISSING_ARGUMENT,
    MISSING_VALUES,
    MISSING_LENGTHS,
    MISSING_WINDOW,
    MISSING_EXPERTS,
    MISSING_ROUTING,
    MISSING_SHARE, /* operators inside it do part of its work */
    MISSING_COUNT,
} missing_fact;

#define KEPT_INPUTS 4

typedef struct operator_work {
    missing_fact missing; /* unless MISSING_NOTHING, the figures are NAN */
    missing_fact assumed; /* a fact that the figures take for granted */
    double flops, read_bytes, written_bytes;
    double spared_bytes;  /* of those, what it may not have moved: x * x reads x once */
    double further_bytes; /* what it may have had to move besides */
    double input_bytes[KEPT_INPUTS];
    const char *dtype;   /* of its arithmetic, or NULL; static */
    uint32_t types_hash; /* of its inputs' types */
} operator_work;

/* What is known of a call besides its arguments. */
typedef struct operator_call {
    const trace *trace;
    launcher op;
    string_id lengths; /* an annotation for which states_lengths() holds, or 0 */
    data_type listed;  /* of the tensors in its lists, which the profiler leaves out */
    bool in_place;     /* its name ends in an underscore */
} operator_call;

typedef struct operator_model {
    const char *family, *flops, *reads, *writes, *dtype;
    bool uses_lengths;
} operator_model;

/* For one thread at a time. */
typedef struct operator_models operator_models;
operator_models *operator_models_new(const rules *r);
void operator_models_free(operator_models *models);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(operator_models, operator_models_free)

/* NULL without a row. The model lasts as long as `models`, and its text as long as the rules. */
const operator_model *operator_model_named(const operator_models *models, const char *name);

operator_work operator_work_of(operator_models *models, const operator_model *model,
                               const operator_call *call);

/* Whether an annotation gives a step's sums of query and key lengths. */
bool states_lengths(const char *annotation);

/* The element type in a kernel's template arguments, or 0. */
data_type data_type_of_kernel(const char *name);

/* ERROR_USAGE if a row has a formula that cannot be read. */
bool operator_rows_are_sound(const rules *r, GError **err);
