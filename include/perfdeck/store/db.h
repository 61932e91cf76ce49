/* One transaction on the catalogue, for one thread. The first failure sticks: later statements do
 * nothing and give no rows, and db_ok() or db_commit() reports it, so callers check once.
 *
 * Values are bound to `?` from table cells: cell_int(), cell_real(), cell_flag(), cell_text() and
 * cell_json(), which is stored as JSON text and whose reference is taken. */
#pragma once

#include "perfdeck/base/table.h"

typedef struct db db;
typedef struct statement statement;

bool db_ok(const db *d, GError **err);

/* Makes the writes permanent. Without it, db_release() takes them back. */
bool db_commit(db *d, GError **err);
void db_release(db *d);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(db, db_release)

/* The arguments as an array and a count. The first cell only lets the list be empty. */
#define DB_VALUES(...)                                                                             \
    (cell[]){{0}, __VA_ARGS__} + 1, sizeof((cell[]){{0}, __VA_ARGS__}) / sizeof(cell) - 1

/* Runs one statement to its end. Returns the number of rows changed. */
int64_t db_run(db *d, const char *sql, const cell *values, size_t count);
#define DB_RUN(d, sql, ...) db_run(d, sql, DB_VALUES(__VA_ARGS__))

/* The first column of the first row: UNKNOWN or NULL without one. The text is to g_free(). */
int64_t db_int(db *d, const char *sql, const cell *values, size_t count);
char *db_text(db *d, const char *sql, const cell *values, size_t count);
#define DB_INT(d, sql, ...) db_int(d, sql, DB_VALUES(__VA_ARGS__))
#define DB_TEXT(d, sql, ...) db_text(d, sql, DB_VALUES(__VA_ARGS__))

/* The first column of every row, as a list to g_strfreev(). */
GStrv db_texts(db *d, const char *sql, const cell *values, size_t count);
#define DB_TEXTS(d, sql, ...) db_texts(d, sql, DB_VALUES(__VA_ARGS__))

/* Every row as an object by column name, in a new array. */
json_t *db_rows(db *d, const char *sql, const cell *values, size_t count);
#define DB_ROWS(d, sql, ...) db_rows(d, sql, DB_VALUES(__VA_ARGS__))

/* Prepares a statement; never NULL. Free it before its db. */
statement *db_query(db *d, const char *sql, const cell *values, size_t count);
#define DB_QUERY(d, sql, ...) db_query(d, sql, DB_VALUES(__VA_ARGS__))
void statement_free(statement *s);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(statement, statement_free)

/* Starts again with other values, which is cheaper than preparing anew. */
void statement_bind(statement *s, const cell *values, size_t count);
#define STATEMENT_BIND(s, ...) statement_bind(s, DB_VALUES(__VA_ARGS__))

/* Moves to the next row, or runs a statement that gives none. False at the end. */
bool statement_next(statement *s);

/* Columns of the present row, from 0. NULL reads as UNKNOWN, NAN, NULL and JSON null. */
int64_t statement_int(const statement *s, int index);
double statement_real(const statement *s, int index);
const char *statement_text(const statement *s, int index); /* valid until the next row */
json_t *statement_json(const statement *s, int index);     /* parsed; a new reference */

/* Appends `string` as an SQL literal, for statements that are put together at run time. */
void append_for_sql(GString *sql, const char *string);
