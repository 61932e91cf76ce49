// The scrolling part of a table. Only the rows in view exist as elements.
import { useEffect, useId, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Column, Row, TableDocument } from "../../data/documents";
import { navigate } from "../../lib/route";
import { Cell } from "./cell";
import { fractionWidths, gridTemplate, isText, nameColumn } from "./columns";
import type { TableProps } from "./props";
import type { Rows } from "./rows";

const ROW_HEIGHT = 28; // As in table.css.
const SPARE_ROWS = 8;
const FEWEST_ROWS_IN_VIEW = 12;
const ROOM_FOR_HEADINGS = 300;
/** Browsers cap an element's height; sorting or filtering reaches the rows beyond. */
export const MOST_ROWS = 500_000;

interface GridProps {
  /** `onOpen` takes a row that leads nowhere else. */
  options: TableProps & { onOpen: (row: Row) => void };
  table: TableDocument;
  rows: Rows;
  columns: Column[];
  /** Changes when the rows do, which sends the view back to the top. */
  question: string;
  sort: string;
  onSort?: (sort: string) => void;
}

/** Figures start from the largest, text from A; the third click restores the table's own order. */
function nextSort(column: Column, sort: string): string {
  const ascendsFirst = isText(column) || column.type === "id" || column.type === "time";
  const cycle = ascendsFirst ? [column.key, `-${column.key}`] : [`-${column.key}`, column.key];
  return cycle[cycle.indexOf(sort) + 1] ?? "";
}

function Heading({
  column,
  sort,
  onSort,
}: { column: Column } & Pick<GridProps, "sort" | "onSort">) {
  const orders = { [column.key]: "ascending", [`-${column.key}`]: "descending" } as const;
  return (
    <div
      role="columnheader"
      class={isText(column) ? "cell" : "cell numeric"}
      aria-sort={orders[sort]}
    >
      {onSort ? (
        <button onClick={() => onSort(nextSort(column, sort))}>{column.title}</button>
      ) : (
        column.title
      )}
    </div>
  );
}

function activate(row: Row | undefined, { onSelect, rowHref, onOpen }: GridProps["options"]): void {
  if (!row) return;
  if (onSelect) return onSelect(row);
  const target = rowHref?.(row);
  if (target) navigate(target);
  else onOpen(row);
}

interface BodyRowProps extends Pick<GridProps, "options" | "columns"> {
  row: Row;
  index: number;
  fractions: Record<string, number>;
  /** Set on the row that the keyboard is on. */
  id?: string;
  onClick: () => void;
}

function BodyRow({ row, index, id, columns, fractions, options, onClick }: BodyRowProps) {
  const target = options.rowHref?.(row);
  const linked = nameColumn(columns);
  function click(event: MouseEvent) {
    const isOwnControl = (event.target as Element).closest("a, button, input");
    if (!isOwnControl && !getSelection()?.toString()) onClick();
  }
  return (
    <div
      role="row"
      id={id}
      class="table-row"
      style={{ top: `${index * ROW_HEIGHT}px` }}
      aria-rowindex={index + 2}
      aria-selected={options.isSelected?.(row)}
      onClick={click}
    >
      {columns.map((column) => (
        <Cell
          key={column.key}
          row={row}
          column={column}
          fraction={fractions[column.key]}
          draw={options.cells?.[column.key]}
          href={column === linked ? target : undefined}
        />
      ))}
    </div>
  );
}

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

export function Grid({ options, table, rows, columns, question, sort, onSort }: GridProps) {
  const scroller = useRef<HTMLDivElement>(null);
  const cursorId = useId();
  const [topRow, setTopRow] = useState(0);
  const [cursor, setCursor] = useState(-1);
  const count = options.preview ? table.rows.length : Math.min(table.total, MOST_ROWS);
  const inView = options.preview ?? options.height ?? rowsThatFit(count);
  const first = Math.max(0, Math.min(topRow, count - inView) - SPARE_ROWS);
  const end = Math.min(count, topRow + inView + SPARE_ROWS);
  const selected = options.isSelected
    ? rows.rows.findIndex((row) => row && options.isSelected?.(row))
    : -1;
  const keys = columns.map((column) => column.key).join();
  const template = useMemo(() => gridTemplate(columns, table.rows, options.widths), [table, keys]);
  const fractions = useMemo(() => fractionWidths(columns, table.rows), [table, keys]);

  useEffect(() => void (options.preview || rows.need(first, end)));
  useLayoutEffect(() => {
    scroller.current?.scrollTo({ top: 0 });
    setCursor(-1);
  }, [question]);
  useLayoutEffect(() => reveal(scroller.current, selected), [selected]);

  function onKeyDown(event: KeyboardEvent) {
    if (event.target !== scroller.current) return;
    if (event.key === "Enter") {
      event.preventDefault(); // Or it would also press the first button of a dialog that opens.
      activate(rows.rows[cursor], options);
    }
    const next = rowAfterKey(event.key, cursor, inView, count);
    if (next === undefined) return;
    event.preventDefault();
    setCursor(next);
    reveal(scroller.current, next);
  }

  const body = rows.rows.slice(first, end).map((row, position) => {
    const index = first + position;
    const id = index === cursor ? cursorId : undefined;
    const onClick = () => {
      setCursor(index);
      activate(row, options);
    };
    return (
      row && <BodyRow key={index} {...{ row, index, id, columns, fractions, options, onClick }} />
    );
  });

  return (
    <div
      ref={scroller}
      class={rows.loading ? "table-grid stale" : "table-grid"}
      style={count > inView ? { maxHeight: `${(inView + 1.5) * ROW_HEIGHT}px` } : undefined}
      role="grid"
      tabIndex={0}
      aria-label={options.label ?? table.name}
      aria-rowcount={count + 1}
      aria-busy={rows.loading}
      aria-activedescendant={cursor >= first && cursor < end ? cursorId : undefined}
      onKeyDown={onKeyDown}
      onScroll={(event) => setTopRow(Math.floor(event.currentTarget.scrollTop / ROW_HEIGHT))}
    >
      <div role="row" class="table-head" style={template} aria-rowindex={1}>
        {columns.map((column) => (
          <Heading key={column.key} column={column} sort={sort} onSort={onSort} />
        ))}
      </div>
      <div
        role="rowgroup"
        class="table-body"
        style={{ ...template, height: `${count * ROW_HEIGHT}px` }}
      >
        {body}
      </div>
    </div>
  );
}
