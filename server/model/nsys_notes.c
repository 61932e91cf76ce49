/* The storage of the two small models that go with Nsight Systems captures. */
#include "perfdeck/model/nsys_notes.h"

const model_type nsys_notes_model_type = JSON_MODEL_TYPE("nsys-notes");
const model_type timelines_model_type = JSON_MODEL_TYPE("timelines");
