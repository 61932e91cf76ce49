/* The functions of formulas that describe tensors and scalars. docs/roofline.md lists them. */
#include "formula.h"

static double size(formula_context *c, const double *x)
{
    return input_at(c, x[0]).size;
}

static double dim(formula_context *c, const double *x)
{
    return tensor_dim(input_at(c, x[0]), x[1]);
}

static double rank(formula_context *c, const double *x)
{
    return input_at(c, x[0]).rank;
}

static double rows(formula_context *c, const double *x)
{
    tensor of = input_at(c, x[0]);
    return of.size / tensor_dim(of, -1);
}

static double item(formula_context *c, const double *x)
{
    return tensor_item(input_at(c, x[0]));
}

static double packing(formula_context *c, const double *x)
{
    return g_str_equal(data_type_names[input_at(c, x[0]).type], "fp4x2") ? 2 : 1;
}

static double has(formula_context *c, const double *x)
{
    bool any = false;
    for (int i = 0; i < MOST_FORMULA_ARGUMENTS; i++)
        any |= input_at(c, x[i]).present;
    return any;
}

static double last_tensor(formula_context *c, G_GNUC_UNUSED const double *x)
{
    return last_tensor_input(c);
}

static double bytes(formula_context *c, const double *x)
{
    double sum = input_at(c, x[0]).present || x[0] > 0 ? 0 : NAN;
    for (int i = 0; i < MOST_FORMULA_ARGUMENTS; i++)
        sum += tensor_bytes(input_at(c, x[i]));
    return sum;
}

/* Two inputs of one shape and type may be one tensor. */
static double inputs(formula_context *c, const double *x)
{
    double sum = 0;
    for (uint32_t i = 0; i < c->own_inputs && !(i >= x[0]); i++) {
        tensor one = input_at(c, i), before = input_at(c, (double)i - 1);
        sum += tensor_bytes(one);
        if (one.rank > 0 && one.type == before.type && one.distinct_size == before.distinct_size)
            c->work.spared_bytes += tensor_bytes(one);
    }
    return sum;
}

static double broadcast(formula_context *c, const double *x)
{
    double elements = 1;
    for (int axis = -1; axis >= -MOST_DIMENSIONS; axis--) {
        double length = 1;
        for (uint32_t i = 0; i < c->own_inputs && i < x[0]; i++) {
            tensor one = input_at(c, i);
            length =
                one.rank >= -axis && tensor_dim(one, axis) != 1 ? tensor_dim(one, axis) : length;
        }
        elements *= length;
    }
    return elements;
}

/* PyTorch's promotion: tensors with dimensions decide, floating point first, then the widest. */
static int precedence(tensor x)
{
    return x.type ? 64 * (x.rank > 0) + 32 * data_type_is_float(x.type) + data_type_bytes(x.type)
                  : 0;
}

static double result(formula_context *c, const double *x)
{
    tensor widest = input_at(c, 0);
    if (c->call->in_place)
        return tensor_bytes(widest);
    for (uint32_t i = 1; i < c->own_inputs && i < x[0]; i++)
        widest = precedence(input_at(c, i)) > precedence(widest) ? input_at(c, i) : widest;
    return broadcast(c, x) * tensor_item(widest);
}

/* Without a list of axes, a reduction leaves one element. */
static double reduced(formula_context *c, const double *x)
{
    tensor of = input_at(c, x[0]);
    double left = isnan(concrete_input(c, x[1], 0)) ? 1 : of.size;
    bool is_list = *concrete_text(c, x[1]) == '[';
    for (int i = 0; i < (is_list ? of.rank : 1); i++)
        left /= fmax(tensor_dim(of, concrete_input(c, x[1], i)), 1);
    return left;
}

static bool is_boolean(const formula_context *c, double input)
{
    return strspn(concrete_text(c, input), "TF") > 0;
}

/* Signatures change between versions. A value of the wrong kind is not the argument meant. */
static double arg(formula_context *c, const double *x)
{
    return is_boolean(c, x[0]) ? NAN : concrete_input(c, x[0], x[1]);
}

static double flag(formula_context *c, const double *x)
{
    return is_boolean(c, x[0]) ? concrete_input(c, x[0], 0) : NAN;
}

/* Of an argument that is a c10::ScalarType. */
static double type_item(formula_context *c, const double *x)
{
    static const double items[] = {
        [5] = 2, [6] = 4, [7] = 8, [15] = 2, [23] = 1, [24] = 1, [25] = 1, [26] = 1};
    double code = concrete_input(c, x[0], 0);
    return code >= 0 && code <= 26 && items[(int)code] ? items[(int)code] : NAN;
}

static double narrower(formula_context *c, const double *x)
{
    tensor second = input_at(c, x[1]);
    return x[data_type_is_float(second.type) && tensor_item(second) < item(c, x)];
}

static double perhaps(formula_context *c, const double *x)
{
    c->work.spared_bytes += x[0];
    return x[0];
}

static double unknown(formula_context *c, G_GNUC_UNUSED const double *x)
{
    return lacking(c, MISSING_VALUES);
}

static double choose(G_GNUC_UNUSED formula_context *c, const double *x)
{
    return isnan(x[0]) ? NAN : x[x[0] ? 1 : 2];
}

static double otherwise(G_GNUC_UNUSED formula_context *c, const double *x)
{
    return x[isnan(x[0]) ? 1 : 0];
}

static double least(G_GNUC_UNUSED formula_context *c, const double *x)
{
    return isnan(x[0] + x[1]) ? NAN : fmin(x[0], x[1]);
}

const formula_function tensor_functions[] = {
    {"size", 1, 1, size},
    {"dim", 2, 2, dim},
    {"rank", 1, 1, rank},
    {"rows", 1, 1, rows},
    {"item", 1, 1, item},
    {"packing", 1, 1, packing},
    {"has", 1, MOST_FORMULA_ARGUMENTS, has},
    {"last_tensor", 0, 0, last_tensor},
    {"bytes", 1, MOST_FORMULA_ARGUMENTS, bytes},
    {"inputs", 0, 1, inputs},
    {"broadcast", 1, 1, broadcast},
    {"result", 1, 1, result},
    {"reduced", 2, 2, reduced},
    {"arg", 1, 2, arg},
    {"flag", 1, 1, flag},
    {"type_item", 1, 1, type_item},
    {"narrower", 2, 2, narrower},
    {"perhaps", 1, 1, perhaps},
    {"unknown", 0, 0, unknown},
    {"if", 3, 3, choose},
    {"or", 2, 2, otherwise},
    {"min", 2, 2, least},
    {0},
};
