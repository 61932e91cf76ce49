#include "perfdeck/model/data_types.h"

/* (name, bytes, how PyTorch's names for it start). A longer start comes before a shorter one. */
#define DATA_TYPES(TYPE)                                                                           \
    TYPE("bf16", 2, "bfloat16")                                                                    \
    TYPE("fp16", 2, "half", "float16")                                                             \
    TYPE("fp8", 1, "float8")                                                                       \
    TYPE("fp4x2", 1, "float4")                                                                     \
    TYPE("fp64", 8, "double", "float64")                                                           \
    TYPE("fp32", 4, "float")                                                                       \
    TYPE("int64", 8, "long")                                                                       \
    TYPE("int32", 4, "int")                                                                        \
    TYPE("int16", 2, "short")                                                                      \
    TYPE("int8", 1, "char", "signed char")                                                         \
    TYPE("uint8", 1, "byte", "unsigned char")                                                      \
    TYPE("bool", 1, "bool")

#define NAME_OF(name, ...) name,
#define ROW_OF(name, bytes, ...) {bytes, {__VA_ARGS__}},

const char *const data_type_names[] = {"unknown", DATA_TYPES(NAME_OF) NULL};

static const struct {
    int bytes;
    const char *starts[3];
} types[] = {{0}, DATA_TYPES(ROW_OF)};

data_type data_type_named(text name)
{
    if (text_starts_with(name, "c10::"))
        name = text_after(name, strlen("c10::"));
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        for (const char *const *start = types[i].starts; *start; start++) {
            if (text_is_ignoring_case((text){name.data, MIN(name.size, strlen(*start))}, *start))
                return i;
        }
    }
    return 0;
}

int data_type_bytes(data_type type)
{
    return types[type].bytes;
}

bool data_type_is_float(data_type type)
{
    return strchr(data_type_names[type], 'f') != NULL;
}
