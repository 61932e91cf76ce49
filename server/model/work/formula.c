/* Reads and computes a formula in one pass. */
#include "formula.h"

#define MOST_NESTING 32

typedef struct formula_reader {
    const char *at;
    formula_context *context;
    const char *problem; /* the first, with `at` left there */
    int depth;
} formula_reader;

static double read_sum(formula_reader *r);

static bool accept(formula_reader *r, char wanted)
{
    r->at += strspn(r->at, " ");
    bool found = !r->problem && *r->at == wanted;
    r->at += found && wanted;
    return found;
}

static double refuse(formula_reader *r, const char *problem)
{
    r->problem = r->problem ?: problem;
    return NAN;
}

static const formula_function *function_named(text name)
{
    const formula_function *const lists[] = {tensor_functions, layer_functions};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (const formula_function *f = lists[i]; f->name; f++) {
            if (*f->name == *name.data && text_is(name, f->name))
                return f;
        }
    }
    return NULL;
}

/* The branch of an `if` that is not taken leaves no note of what it lacks or assumes. */
static double read_argument(formula_reader *r, bool counts)
{
    operator_work before = r->context->work;
    double value = read_sum(r);
    if (!counts)
        r->context->work = before;
    return value;
}

static double read_call(formula_reader *r)
{
    text name = {r->at, strspn(r->at, "abcdefghijklmnopqrstuvwxyz_")};
    const formula_function *f = function_named(name);
    if (!f)
        return refuse(r, "expected a number or a known function");
    r->at += name.size;
    double x[MOST_FORMULA_ARGUMENTS];
    int count = 0;
    if (accept(r, '(')) {
        do {
            bool is_branch = count > 0 && text_is(name, "if");
            x[count] = read_argument(r, !is_branch || (!isnan(x[0]) && count == (x[0] ? 1 : 2)));
        } while (++count < f->most && accept(r, ','));
        if (!accept(r, ')'))
            return refuse(r, "expected a closing bracket");
    }
    if (count < f->least || count > f->most)
        return refuse(r, "wrong number of arguments");
    while (count < MOST_FORMULA_ARGUMENTS)
        x[count++] = NAN;
    return r->context->call ? f->value(r->context, x) : NAN;
}

static double read_term(formula_reader *r)
{
    if (accept(r, '(')) {
        double value = read_sum(r);
        return accept(r, ')') ? value : refuse(r, "expected a closing bracket");
    }
    if (!g_ascii_isdigit(r->at[*r->at == '-']))
        return read_call(r);
    char *end;
    double value = g_ascii_strtod(r->at, &end);
    r->at = end;
    return value;
}

static double read_product(formula_reader *r)
{
    double value = read_term(r);
    for (bool times; (times = accept(r, '*')) || accept(r, '/');)
        value = times ? value * read_term(r) : value / read_term(r);
    return value;
}

static double read_sum(formula_reader *r)
{
    if (++r->depth > MOST_NESTING)
        return refuse(r, "too many brackets");
    double value = read_product(r);
    for (bool plus; (plus = accept(r, '+')) || accept(r, '-');)
        value += (plus ? 1 : -1) * read_product(r);
    r->depth--;
    return value;
}

double formula_value(const char *formula, formula_context *c, GError **err)
{
    formula_reader r = {formula, c};
    double value = read_sum(&r);
    if (accept(&r, '\0'))
        return value;
    fail(err, ERROR_USAGE, "%s at character %d of \"%s\"", r.problem ?: "expected + - * or /",
         (int)(r.at - formula) + 1, formula);
    return NAN;
}

double lacking(formula_context *c, missing_fact fact)
{
    c->work.missing = c->work.missing ?: fact;
    return NAN;
}
