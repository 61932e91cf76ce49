// How a screen asks for a table.
import type { ComponentChildren } from "preact";
import type { Row, TableDocument } from "../../data/documents";

export interface TableProps<R = Row> {
  /** An API path with any scope; the server sorts, filters and pages it. */
  path?: string;
  /** In place of `path`: a table that the screen already holds whole. */
  document?: TableDocument<R>;
  /** Names its state in the URL: ID.sort, ID.q and ID.detail. Any other ID.NAME there is passed on
   * to the server as NAME. By default the table's name. */
  id?: string;
  /** What it lists, for those who cannot see it. */
  label?: string;
  /** The keys of the first view, in order. By default every column that is not `detail`. */
  columns?: string[];
  /** Keys never shown. */
  hide?: string[];
  /** Draws the cells of a column. A row is one line high. */
  cells?: Record<string, (row: R) => ComponentChildren>;
  /** Least widths in pixels, for columns that `cells` fills with more than text. */
  widths?: Record<string, number>;
  /** Where a row leads. Its first text cell becomes the link. */
  rowHref?: (row: R) => string | undefined;
  /** A click or Enter on a row. Without it or a link, the row opens with every value in full. */
  onSelect?: (row: R) => void;
  /** Marks rows. The first one marked is scrolled into view, if it has been fetched. */
  isSelected?: (row: R) => boolean;
  /** The most rows in view at once; by default, what fits the window. */
  height?: number;
  /** Only the first so many rows, without controls. */
  preview?: number;
  /** More controls, beside the filter. */
  toolbar?: ComponentChildren;
  /** Shown in place of a table with no rows; by default the table's own note. */
  empty?: ComponentChildren;
}
