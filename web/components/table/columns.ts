// Which columns show, and how wide each is.
import type { Column, Row } from "../../data/documents";
import { canvasFont } from "../../lib/canvas";
import { formatCell } from "../../lib/format";
import type { TableProps } from "./props";

const FONT_SIZE = 13;
const CELL_PADDING = 22;
const SORT_MARK = 12;
const SHARE_BAR = 48;
const SWATCH = 15;
const SAMPLED_ROWS = 60;
const LONGEST_MEASURED = 120;
/** Text may be clipped to this before the table scrolls sideways; a row's name keeps more. */
const CLIPPED_TEXT = 130;
const CLIPPED_NAME = 220;

export const isText = (column: Column) => column.type === "text" || column.type === "list";

/** A part of a whole, as opposed to a change in per cent. */
export const isShare = (column: Column) =>
  column.type === "percent" && !/change|delta|error|noise/.test(column.key);

/** The columns of the first view, and the rest. */
export function splitColumns(
  all: Column[],
  { columns: chosen, hide = [] }: Pick<TableProps, "columns" | "hide">,
): [first: Column[], details: Column[]] {
  const offered = all.filter((column) => !hide.includes(column.key));
  const hasShortName = offered.some((column) => column.key === "short_name" && !column.detail);
  const first = chosen
    ? chosen.flatMap((key) => offered.filter((column) => column.key === key))
    : offered.filter((column) => !column.detail && !(hasShortName && column.key === "name"));
  return [first, offered.filter((column) => !first.includes(column))];
}

/** The column that names a row. */
export const nameColumn = (columns: Column[]) => columns.find(isText) ?? columns[0];

const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text: string): number {
  // Figures are set in tabular digits, which are all as wide as a zero.
  return ruler?.measureText(text.slice(0, LONGEST_MEASURED).replace(/\d/g, "0")).width ?? 0;
}

function naturalWidth(column: Column, rows: Row[]): number {
  const cells = rows.map((row) => textWidth(formatCell(row[column.key], column.type)));
  const extra = (isShare(column) ? SHARE_BAR : 0) + (column.key === "category" ? SWATCH : 0);
  const content = Math.max(Math.max(0, ...cells) + extra, textWidth(column.title) + SORT_MARK);
  return Math.ceil(content + CELL_PADDING);
}

/** A CSS grid template in which figures keep their width and text shares the rest, by need. */
export function gridTemplate(columns: Column[], rows: Row[], widths: TableProps["widths"] = {}) {
  if (ruler) ruler.font = canvasFont(FONT_SIZE);
  const sample = [...rows.slice(0, SAMPLED_ROWS), ...rows.slice(-1)];
  const name = nameColumn(columns);
  const tracks = columns.map((column) => {
    const natural = widths[column.key] ?? naturalWidth(column, sample);
    const clipped = column === name ? CLIPPED_NAME : CLIPPED_TEXT;
    const least = isText(column) && !widths[column.key] ? Math.min(natural, clipped) : natural;
    return { least, natural, stretches: least < natural };
  });
  // With no long text to take the spare width, every column gets some.
  const anyStretches = tracks.some((track) => track.stretches);
  const sizes = tracks.map(({ least, natural, stretches }) =>
    stretches || !anyStretches ? `minmax(${least}px, ${natural}fr)` : `${least}px`,
  );
  const leastWidth = tracks.reduce((sum, track) => sum + track.least, 0);
  return { "--tracks": sizes.join(" "), minWidth: `${leastWidth}px` };
}
