// Reading the rows of a table.

/** The members `keys` of each row. */
export const pick = (rows, ...keys) => rows.map((row) => keys.map((key) => row[key]));
