// Filtering, sorting and paging of a table that the page holds whole, by the server's rules.
import type { Column, Row, TableDocument } from "./documents";

function filterRows(rows: Row[], columns: Column[], filter: string): Row[] {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return rows;
  return rows.filter((row) => {
    const cells = columns.flatMap((column) => row[column.key]);
    const text = cells.filter((cell) => typeof cell === "string").join("\n");
    const lowerCase = text.toLowerCase();
    return words.every((word) => lowerCase.includes(word));
  });
}

/** A list sorts by its first member. */
const sortValue = (cell: unknown): unknown => (Array.isArray(cell) ? cell[0] : cell) ?? null;

const compareText = (a: string, b: string) => Number(a > b) - Number(a < b);

/** Stable, with unknown values last in both directions. */
function sortRows(rows: Row[], sort: string): Row[] {
  if (!sort) return rows;
  const direction = sort.startsWith("-") ? -1 : 1;
  const key = sort.replace(/^-/, "");
  return [...rows].sort((first, second) => {
    const [a, b] = [sortValue(first[key]), sortValue(second[key])];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    if (typeof a === "string")
      return direction * compareText(a.toLowerCase(), String(b).toLowerCase());
    return direction * (Number(a) - Number(b) || 0);
  });
}

/** Applies `q`, `sort`, `offset` and `limit`. */
export function arrangeTable(table: TableDocument, params: URLSearchParams): TableDocument {
  const matching = filterRows(table.rows, table.columns, params.get("q") ?? "");
  const rows = sortRows(matching, params.get("sort") ?? "");
  const offset = Number(params.get("offset"));
  const limit = Number(params.get("limit")) || rows.length;
  return { ...table, rows: rows.slice(offset, offset + limit), total: rows.length };
}
