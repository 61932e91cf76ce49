/* Data types, bytes and multiply-accumulates of a layer, from its tensors. */
#include "../study.h"

typedef struct data_type {
    const char *spelling;
    const char *name;
    double bytes;
} data_type;

/* The first spelling found wins, so those that contain another come before it. */
static const data_type data_types[] = {
    {"bfloat16", "BF16", 2}, {"bf16", "BF16", 2},   {"fp16", "FP16", 2},   {"half", "FP16", 2},
    {"fp8", "FP8", 1},       {"fp4", "FP4", 0.5},   {"fp32", "FP32", 4},   {"float", "FP32", 4},
    {"double", "FP64", 8},   {"uint8", "UINT8", 1}, {"int4", "INT4", 0.5}, {"int8", "INT8", 1},
    {"int16", "INT16", 2},   {"int32", "INT32", 4}, {"int64", "INT64", 8}, {"bool", "BOOL", 1},
};
static const data_type unknown_type = {"", "unknown", NAN};

static const data_type *type_named(const char *description)
{
    g_autofree char *lower = g_ascii_strdown(description ? description : "", -1);
    for (size_t i = 0; i < G_N_ELEMENTS(data_types); i++)
        if (strstr(lower, data_types[i].spelling))
            return &data_types[i];
    return &unknown_type;
}

static const data_type *type_of(const json_t *tensor)
{
    const char *description = json_get_text(tensor, "Datatype");
    if (!description)
        description = json_get_text(tensor, "DataType");
    return type_named(description ? description : json_get_text(tensor, "Format/Datatype"));
}

const char *tensor_format(const json_t *tensor)
{
    const char *format = json_get_text(tensor, "Format");
    return format ? format : json_get_text(tensor, "Format/Datatype");
}

static double size_at(const json_t *sizes, size_t at)
{
    const json_t *size = json_array_get(sizes, at);
    return json_is_number(size) && json_number_value(size) >= 0 ? json_number_value(size) : NAN;
}

double tensor_dimension(const json_t *tensor, size_t at)
{
    return size_at(json_object_get(tensor, "Dimensions"), at);
}

static double product_of(const json_t *sizes)
{
    double product = json_is_array(sizes) ? 1 : NAN;
    for (size_t i = 0; i < json_array_size(sizes); i++)
        product *= size_at(sizes, i);
    return product;
}

void append_shape(GString *out, const json_t *tensor, size_t from)
{
    const json_t *sizes = json_object_get(tensor, "Dimensions");
    for (size_t i = from; i < json_array_size(sizes); i++)
        g_string_append_printf(out, "%s%.0f", i > from ? "x" : "",
                               json_number_value(json_array_get(sizes, i)));
}

static double bytes_of(const json_t *tensor)
{
    return product_of(json_object_get(tensor, "Dimensions")) * type_of(tensor)->bytes;
}

static double bytes_of_all(const json_t *tensors)
{
    double bytes = 0;
    for (size_t i = 0; i < json_array_size(tensors); i++)
        bytes += bytes_of(json_array_get(tensors, i));
    return bytes;
}

static double weight_bytes_of(const engine_layer *layer)
{
    const json_t *weights = json_object_get(layer->source, "Weights");
    double count = json_get_real(weights, "Count");
    return count > 0 ? count * type_named(json_get_text(weights, "Type"))->bytes : 0;
}

static void measure_convolution(layer_figures *row, const json_t *input, const json_t *output)
{
    double groups = json_get_real(row->layer->source, "Groups");
    row->macs = product_of(json_object_get(output, "Dimensions")) * tensor_dimension(input, 1) /
                (groups >= 1 ? groups : 1) *
                product_of(json_object_get(row->layer->source, "Kernel"));
    row->convolution_bytes = bytes_of(input) + bytes_of(output) + row->weight_bytes;
}

void measure_layer(layer_figures *row)
{
    const engine_layer *layer = row->layer;
    const json_t *input = json_array_get(layer->inputs, 0);
    const json_t *output = json_array_get(layer->outputs, 0);
    row->activation_bytes = row->weight_bytes = row->macs = row->convolution_bytes = NAN;
    if (!input && !output && g_str_equal(layer->type, "unknown"))
        return;
    row->precision = input ? type_of(input)->name : "none";
    row->output_precision = output ? type_of(output)->name : "none";
    if (!row->working)
        return;
    row->activation_bytes = bytes_of_all(layer->inputs) + bytes_of_all(layer->outputs);
    row->weight_bytes = weight_bytes_of(layer);
    if (row->convolution)
        measure_convolution(row, input, output);
}
