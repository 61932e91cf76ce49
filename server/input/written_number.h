/* Numbers as people and spreadsheets write them, with either decimal mark. */
#pragma once

#include <stdbool.h>

/* A set of ways to read a number. */
typedef enum decimal_marks {
    MARK_NONE = 0,
    MARK_POINT = 1, /* 1,234.5 */
    MARK_COMMA = 2, /* 1.234,5 */
    MARK_EITHER = MARK_POINT | MARK_COMMA,
} decimal_marks;

/* A number as C writes it. */
typedef struct plain_number {
    char text[64];
} plain_number;

/* False if `written` is no number under `mark`, which is MARK_POINT or MARK_COMMA. */
bool written_number_read(const char *written, decimal_marks mark, plain_number *plain);

/* The marks under which `written` is a number. */
decimal_marks written_number_marks(const char *written);
