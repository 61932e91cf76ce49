// The scrolling part of a table. Only the rows in view exist as elements.
import { useId, useMemo } from "preact/hooks";
import type { Column, Row, TableDocument } from "../../data/documents";
import { Cell } from "./cell";
import { fractionWidths, gridTemplate, isText, nameColumn } from "./columns";
import type { TableModel } from "./state";
import { ROW_HEIGHT, useCursor, useViewport } from "./viewport";

/** Figures start from the largest, text from A; the third click restores the table's own order. */
function nextSort(column: Column, sort: string): string {
  const ascendsFirst = isText(column) || column.type === "id" || column.type === "time";
  const cycle = ascendsFirst ? [column.key, `-${column.key}`] : [`-${column.key}`, column.key];
  return cycle[cycle.indexOf(sort) + 1] ?? "";
}

function Heading({
  column,
  model: { sort, change, options },
}: {
  column: Column;
  model: TableModel;
}) {
  const orders = { [column.key]: "ascending", [`-${column.key}`]: "descending" } as const;
  const onClick = () => change({ sort: nextSort(column, sort) });
  return (
    <div
      role="columnheader"
      class={isText(column) ? "cell" : "cell numeric"}
      aria-sort={orders[sort]}
    >
      {options.preview ? column.title : <button onClick={onClick}>{column.title}</button>}
    </div>
  );
}

interface BodyRowProps {
  model: TableModel;
  row: Row;
  index: number;
  fractions: Record<string, number>;
  /** Set on the row that the keyboard is on. */
  id?: string;
  onClick: () => void;
}

function BodyRow({
  model: { columns, options },
  row,
  index,
  id,
  fractions,
  onClick,
}: BodyRowProps) {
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

function useMeasures({ columns, options }: TableModel, { rows }: TableDocument) {
  const measure = () => ({
    template: gridTemplate(columns, rows, options.widths),
    fractions: fractionWidths(columns, rows),
  });
  return useMemo(measure, [rows, columns.map((column) => column.key).join()]);
}

interface GridProps {
  model: TableModel;
  table: TableDocument;
  onActivate: (row: Row) => void;
}

export function Grid({ model, table, onActivate }: GridProps) {
  const { rows, options } = model;
  const view = useViewport(rows, options);
  const cursor = useCursor(rows, view, onActivate);
  const cursorId = useId();
  const { template, fractions } = useMeasures(model, table);
  const bodyStyle = { ...template, height: `${view.count * ROW_HEIGHT}px` };

  function drawRow(row: Row | undefined, position: number) {
    const index = view.first + position;
    const id = index === cursor.index ? cursorId : undefined;
    const onClick = () => cursor.pick(index);
    return row && <BodyRow key={index} {...{ model, row, index, id, fractions, onClick }} />;
  }

  return (
    <div
      ref={view.scroller}
      class={rows.loading ? "table-grid stale" : "table-grid"}
      style={{ maxHeight: view.maxHeight }}
      role="grid"
      tabIndex={0}
      aria-label={options.label ?? table.name}
      aria-rowcount={view.count + 1}
      aria-busy={rows.loading}
      aria-activedescendant={cursor.index < 0 ? undefined : cursorId}
      onKeyDown={cursor.onKeyDown}
      onScroll={view.onScroll}
    >
      <div role="row" class="table-head" style={template} aria-rowindex={1}>
        {model.columns.map((column) => (
          <Heading key={column.key} column={column} model={model} />
        ))}
      </div>
      <div role="rowgroup" class="table-body" style={bodyStyle}>
        {rows.rows.slice(view.first, view.end).map(drawRow)}
      </div>
    </div>
  );
}
