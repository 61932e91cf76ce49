/* Finds an operator's row, and computes its formulas for one call. */
#include "formula.h"

/* Larger figures come from damaged shapes. */
#define MOST_WORK 1e20

#define MOST_PARSED 1024

enum {
    CELL_OPERATOR,
    CELL_FAMILY,
    CELL_FLOPS,
    CELL_READS,
    CELL_WRITES,
    CELL_DTYPE
};

typedef struct name_pattern {
    GPatternSpec *pattern;
    char initial;
    const operator_model *model;
} name_pattern;

struct operator_models {
    operator_model *rows;
    GHashTable *by_name;
    GArray *patterns;   /* in the order of the rows */
    GHashTable *parsed; /* arguments, by the address of their text */
};

static void clear_pattern(void *data)
{
    g_pattern_spec_free(((name_pattern *)data)->pattern);
}

/* A name without a namespace takes that of the name before it. */
static void add_names(operator_models *models, const char *names, const operator_model *model)
{
    text rest = text_of(names), space = TEXT(""), word;
    while (text_next_part(&rest, ' ', &word)) {
        const char *colons = text_find(word, "::");
        if (colons) {
            space = text_between(word.data, colons + 2);
            word = text_after(word, space.size);
        }
        g_autofree char *name = g_strdup_printf("%.*s%.*s", TEXT_ARG(space), TEXT_ARG(word));
        if (strchr(name, '*'))
            g_array_append_val(models->patterns,
                               ((name_pattern){g_pattern_spec_new(name), *name, model}));
        else if (!g_hash_table_contains(models->by_name, name))
            g_hash_table_insert(models->by_name, g_steal_pointer(&name), (void *)model);
    }
}

operator_models *operator_models_new(const rules *r)
{
    const GPtrArray *rows = rules_rows(r, "operator");
    operator_models *models = g_new(operator_models, 1);
    *models =
        (operator_models){g_new(operator_model, rows->len),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                          g_array_new(false, false, sizeof(name_pattern)),
                          g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)json_decref)};
    g_array_set_clear_func(models->patterns, clear_pattern);
    for (guint i = 0; i < rows->len; i++) {
        GStrv row = rows->pdata[i];
        models->rows[i] = (operator_model){
            row[CELL_FAMILY], row[CELL_FLOPS],
            row[CELL_READS],  row[CELL_WRITES],
            row[CELL_DTYPE],  strstr(row[CELL_FLOPS], "step_") || strstr(row[CELL_READS], "step_")};
        add_names(models, row[CELL_OPERATOR], &models->rows[i]);
    }
    return models;
}

void operator_models_free(operator_models *models)
{
    if (!models)
        return;
    g_hash_table_unref(models->parsed);
    g_array_unref(models->patterns);
    g_hash_table_unref(models->by_name);
    g_free(models->rows);
    g_free(models);
}

const operator_model *operator_model_named(const operator_models *models, const char *name)
{
    const operator_model *found = g_hash_table_lookup(models->by_name, name);
    if (!found && g_str_has_suffix(name, "_")) {
        g_autofree char *out_of_place = g_strndup(name, strlen(name) - 1);
        found = g_hash_table_lookup(models->by_name, out_of_place);
    }
    for (guint i = 0; i < models->patterns->len; i++) {
        const name_pattern *p = &g_array_index(models->patterns, name_pattern, i);
        bool may_match = p->initial == *name || p->initial == '*' || p->initial == '?';
        if (may_match && (!found || p->model < found) &&
            g_pattern_spec_match_string(p->pattern, name))
            found = p->model;
    }
    return found;
}

/* Paged attention has the same arguments in every step, with other lengths. */
json_t *arguments_of_row(const formula_context *c, uint32_t row)
{
    string_id id = c->call->op.ops->arguments[row];
    const char *key = trace_string(c->call->trace, id);
    GHashTable *parsed = c->models->parsed;
    if (g_hash_table_size(parsed) > MOST_PARSED)
        g_hash_table_remove_all(parsed);
    if (!g_hash_table_contains(parsed, key))
        g_hash_table_insert(parsed, (void *)key, trace_json(c->call->trace, id));
    return json_incref(g_hash_table_lookup(parsed, key));
}

static double value_or_zero(const char *formula, formula_context *c)
{
    return *formula ? formula_value(formula, c, NULL) : 0;
}

/* The static copy of a name such as "fp8", or NULL. */
static const char *arithmetic_named(const char *name)
{
    for (const char *const *known = arithmetic_names; *known; known++) {
        if (g_str_equal(*known, name))
            return *known;
    }
    return NULL;
}

static const char *dtype_of(const operator_model *model, formula_context *c)
{
    if (arithmetic_named(model->dtype))
        return arithmetic_named(model->dtype);
    tensor decisive = input_at(c, value_or_zero(model->dtype, c));
    if (!decisive.type || (decisive.rank < 0 && !data_type_is_float(decisive.type)))
        return NULL;
    const char *name = data_type_names[decisive.type];
    return g_str_equal(name, "fp4x2") ? arithmetic_names[ARITHMETIC_FP4] : name;
}

static void describe_inputs(formula_context *c)
{
    for (uint32_t i = 0; i < c->own_inputs; i++) {
        tensor x = input_at(c, i);
        c->work.types_hash = c->work.types_hash * 31 + x.type;
        if (i < KEPT_INPUTS)
            c->work.input_bytes[i] = x.rank < 0 ? x.dims[0] * tensor_item(x) : tensor_bytes(x);
    }
}

static bool is_amount(double value)
{
    return value >= 0 && value < MOST_WORK;
}

operator_work operator_work_of(operator_models *models, const operator_model *model,
                               const operator_call *call)
{
    formula_context c = {call, models};
    g_autoptr(json_t) arguments = arguments_of_row(&c, call->op.row);
    g_autoptr(GArray) inputs = g_array_new(false, false, sizeof(tensor));
    read_inputs(arguments, call->listed, inputs);
    c = (formula_context){call, models, arguments, inputs, inputs->len};
    describe_inputs(&c);
    operator_work *work = &c.work;
    work->dtype = dtype_of(model, &c);
    work->flops = value_or_zero(model->flops, &c);
    work->read_bytes = value_or_zero(model->reads, &c);
    work->written_bytes = value_or_zero(model->writes, &c);
    bool known = inputs->len && is_amount(work->flops) && is_amount(work->read_bytes) &&
                 is_amount(work->written_bytes);
    work->missing = known         ? MISSING_NOTHING
                    : inputs->len ? work->missing ?: MISSING_ARGUMENT
                                  : MISSING_SHAPES;
    if (!known)
        work->flops = work->read_bytes = work->written_bytes = NAN;
    return *work;
}

bool operator_rows_are_sound(const rules *r, GError **err)
{
    const GPtrArray *rows = rules_rows(r, "operator");
    for (guint i = 0; i < rows->len; i++) {
        GStrv row = rows->pdata[i];
        if (!*row[CELL_FAMILY] || !(*row[CELL_FLOPS] || *row[CELL_READS] || *row[CELL_WRITES]))
            return fail(err, ERROR_USAGE,
                        "the operator %s needs a family, and flops, reads or writes",
                        row[CELL_OPERATOR]);
        for (int at = CELL_FLOPS; at <= CELL_DTYPE; at++) {
            g_autoptr(GError) problem = NULL;
            if (*row[at] && !(at == CELL_DTYPE && arithmetic_named(row[at])))
                formula_value(row[at], &(formula_context){0}, &problem);
            if (problem)
                return fail(err, ERROR_USAGE, "the operator %s: %s", row[CELL_OPERATOR],
                            problem->message);
        }
    }
    return true;
}
