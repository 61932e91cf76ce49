// Which rows of a table are in view, and which one the keyboard is on.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Row } from "../../data/documents";
import type { TableProps } from "./props";
import type { Rows } from "./rows";

export const ROW_HEIGHT = 28; // As in table.css.
const SPARE_ROWS = 8;
const FEWEST_ROWS_IN_VIEW = 12;
const ROOM_FOR_HEADINGS = 300;
/** Browsers cap an element's height; sorting or filtering reaches the rows beyond. */
export const MOST_ROWS = 500_000;

function rowAfterKey(key: string, from: number, inView: number, count: number): number | undefined {
  const targets: Record<string, number> = {
    ArrowDown: from + 1,
    ArrowUp: from - 1,
    PageDown: from + inView,
    PageUp: from - inView,
    Home: 0,
    End: count - 1,
  };
  return key in targets ? Math.min(Math.max(targets[key], 0), count - 1) : undefined;
}

function reveal(scroller: HTMLElement | null, index: number): void {
  if (!scroller || index < 0) return;
  const top = index * ROW_HEIGHT;
  const lowest = top + 2 * ROW_HEIGHT - scroller.clientHeight; // The headings take one row.
  scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, lowest), top);
}

/** A table does not scroll for the sake of a few rows. */
function rowsThatFit(count: number): number {
  const fitting = Math.max(
    FEWEST_ROWS_IN_VIEW,
    Math.floor((innerHeight - ROOM_FOR_HEADINGS) / ROW_HEIGHT),
  );
  return count <= fitting + SPARE_ROWS ? count : fitting;
}

/** Rows from `first` up to `end` are drawn, and fetched if need be. */
export function useViewport(rows: Rows, { preview, height, isSelected }: TableProps) {
  const scroller = useRef<HTMLDivElement>(null);
  const [topRow, setTopRow] = useState(0);
  const count = Math.min(rows.data?.total ?? 0, preview ?? MOST_ROWS);
  const inView = preview ?? height ?? rowsThatFit(count);
  const first = Math.max(0, Math.min(topRow, count - inView) - SPARE_ROWS);
  const end = Math.min(count, topRow + inView + SPARE_ROWS);
  const selected = isSelected ? rows.rows.findIndex((row) => row && isSelected(row)) : -1;

  useEffect(() => void (preview || rows.need(first, end)));
  useLayoutEffect(() => void scroller.current?.scrollTo({ top: 0 }), [rows.question]);
  useLayoutEffect(() => reveal(scroller.current, selected), [selected]);

  const onScroll = () => setTopRow(Math.floor((scroller.current?.scrollTop ?? 0) / ROW_HEIGHT));
  // The headings take one row, and half of another shows that there is more.
  const maxHeight = count > inView ? `${(inView + 1.5) * ROW_HEIGHT}px` : undefined;
  return { scroller, count, inView, first, end, maxHeight, onScroll };
}

export type Viewport = ReturnType<typeof useViewport>;

export function useCursor(rows: Rows, view: Viewport, activate: (row: Row) => void) {
  const [index, setIndex] = useState(-1);
  useLayoutEffect(() => setIndex(-1), [rows.question]);

  function pick(position: number) {
    const row = rows.rows[position];
    setIndex(position);
    if (row) activate(row);
  }

  function onKeyDown(event: KeyboardEvent) {
    const next = rowAfterKey(event.key, index, view.inView, view.count);
    const isOurs = next !== undefined || event.key === "Enter";
    if (!isOurs || event.target !== view.scroller.current) return;
    event.preventDefault(); // Enter would also press the first button of a dialog that opens.
    if (next === undefined) return pick(index);
    setIndex(next);
    reveal(view.scroller.current, next);
  }

  return { index, pick, onKeyDown };
}
