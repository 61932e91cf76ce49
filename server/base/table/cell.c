#include "perfdeck/base/table.h"

#include <math.h>

cell cell_null(void)
{
    return (cell){CELL_NULL};
}

cell cell_int(int64_t value)
{
    return value == UNKNOWN ? cell_null() : (cell){CELL_INT, .integer = value};
}

cell cell_rounded(double value)
{
    return fabs(value) < (double)INT64_MAX ? cell_int(llround(value)) : cell_null();
}

cell cell_real(double value)
{
    return isfinite(value) ? (cell){CELL_REAL, .real = value} : cell_null();
}

cell cell_flag(bool value)
{
    return (cell){CELL_FLAG, .integer = value};
}

cell cell_text(const char *string)
{
    return string && *string ? (cell){CELL_TEXT, .string = string} : cell_null();
}

cell cell_borrowed(const char *string)
{
    return string && *string ? (cell){CELL_BORROWED_TEXT, .string = string} : cell_null();
}

cell cell_json(json_t *value)
{
    return value && !json_is_null(value) ? (cell){CELL_JSON, .json = value} : cell_null();
}

cell cell_from_json(const json_t *value)
{
    if (json_is_integer(value))
        return cell_int(json_integer_value(value));
    if (json_is_real(value))
        return cell_real(json_real_value(value));
    if (json_is_boolean(value))
        return cell_flag(json_is_true(value));
    if (json_is_string(value))
        return cell_text(json_string_value(value));
    return cell_json(json_deep_copy(value));
}

json_t *cell_to_json(cell c)
{
    switch (c.kind) {
    case CELL_INT:
        return json_integer(c.integer);
    case CELL_REAL:
        return json_real(c.real);
    case CELL_FLAG:
        return json_boolean(c.integer);
    case CELL_JSON:
        return json_incref(c.json);
    default:
        return json_text(cell_string(c));
    }
}

const char *cell_string(cell c)
{
    return c.kind == CELL_TEXT || c.kind == CELL_BORROWED_TEXT ? c.string : NULL;
}

double cell_number(cell c)
{
    if (c.kind == CELL_INT || c.kind == CELL_FLAG)
        return (double)c.integer;
    return c.kind == CELL_REAL ? c.real : NAN;
}
