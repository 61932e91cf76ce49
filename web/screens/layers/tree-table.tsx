// The tree table: header, name column and Total stay in place, and only rows in view are drawn.
import "./layers.css";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Swatch } from "../../components/layout";
import { categoryColor } from "../../lib/colors";
import { formatDuration, formatPercent, percentOf } from "../../lib/format";
import type { LayerProblem } from "./documents";
import { headerLevels, isOpen, type TreeNode } from "./tree";
import type { LayerView } from "./view";

const ROW_HEIGHT = 26;
const INDENT = 16;
const ROWS_DRAWN = 80; // More than the tallest window shows.
const ROWS_ABOVE = 8;
const PAGE = 15;
const SELECTED_ID = "layer-selected-cell";

/** [rows, columns] to move by. */
const MOVES: Record<string, [number, number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  PageUp: [-PAGE, 0],
  PageDown: [PAGE, 0],
  Home: [-Infinity, 0],
  End: [Infinity, 0],
};

const within = (index: number, count: number) => Math.min(Math.max(index, 0), count - 1);

/** Returns whether the key means anything here. */
function press(key: string, view: LayerView): boolean {
  const { node, visible, column, folding } = view;
  if (key in MOVES) {
    const [down, right] = MOVES[key];
    const row = within(visible.indexOf(node) + down, visible.length);
    view.select(visible[row], within(column + right, node.values.length));
  } else if (key === "+" || key === "=") {
    if (!node.row && !isOpen(node, folding)) view.toggle(node);
  } else if (key === "-") {
    const group = isOpen(node, folding) ? node : node.parent;
    if (group) view.toggle(group);
  } else {
    return false;
  }
  return true;
}

interface RowProps {
  node: TreeNode;
  view: LayerView;
}

function NameCell({ node, view }: RowProps) {
  const { row } = node;
  const click = () => {
    view.select(node, view.column);
    if (!row) view.toggle(node);
  };
  return (
    <div
      role="rowheader"
      class="layer-name clip"
      title={row?.full_name ?? node.name}
      onClick={click}
    >
      <span style={{ paddingLeft: `${node.depth * INDENT}px` }} />
      {!row && <span class="layer-twisty" />}
      {row && !row.summary && <Swatch color={categoryColor(row.category)} />}
      {node.name}
    </div>
  );
}

function ValueCell({ node, view, column }: RowProps & { column: number }) {
  const value = node.values[column];
  const share = value === null ? null : percentOf(value, view.total.values[column] ?? 0);
  const isSelected = node === view.node && column === view.column;
  const barWidth = node === view.total ? 0 : Math.min(Math.abs(share ?? 0), 100);
  return (
    <div
      role="gridcell"
      id={isSelected ? SELECTED_ID : undefined}
      class={(value ?? 0) < 0 ? "layer-value negative" : "layer-value"}
      aria-selected={isSelected}
      title={value === null ? "Not in this problem" : `${formatPercent(share)} of Total`}
      style={{ "--share": `${barWidth}%` }}
      onClick={() => view.select(node, column)}
    >
      {value !== null && formatDuration(value)}
    </div>
  );
}

function Row({ node, view }: RowProps) {
  return (
    <div
      role="row"
      class={node.row?.summary ? "layer-row summary" : "layer-row"}
      aria-level={node.depth + 1}
      aria-expanded={node.row ? undefined : isOpen(node, view.folding)}
    >
      <NameCell node={node} view={view} />
      {node.values.map((_, column) => (
        <ValueCell key={column} node={node} view={view} column={column} />
      ))}
    </div>
  );
}

function Header({ problems }: { problems: LayerProblem[] }) {
  const levels = headerLevels(problems.map(({ groups }) => groups ?? []));
  return (
    <div class="layer-head" role="rowgroup">
      {levels.map((cells, level) => (
        <div key={level} role="row" class="layer-row layer-groups">
          <div role="presentation" class="layer-name" />
          {cells.map(({ label, span }, index) => (
            <div
              key={index}
              role="columnheader"
              aria-colspan={span}
              style={{ gridColumn: `span ${span}` }}
            >
              {label}
            </div>
          ))}
        </div>
      ))}
      <div role="row" class="layer-row layer-titles">
        <div role="columnheader" class="layer-name">
          Range or kernel
        </div>
        {problems.map(({ name, used, runs }, index) => (
          <div key={index} role="columnheader" title={name}>
            {name}
            <span class="layer-runs">
              {used} of {runs} runs
            </span>
          </div>
        ))}
      </div>
    </div>
  );
}

/** Scrolls just enough to bring a cell out from under the fixed header, name column and foot. */
function reveal(grid: HTMLElement, row: number | null, column: number): void {
  const [name, ...titles] = grid.querySelectorAll<HTMLElement>(".layer-titles > *");
  const { offsetLeft, offsetWidth } = titles[column];
  const leftmost = offsetLeft + offsetWidth - grid.clientWidth;
  grid.scrollLeft = Math.min(Math.max(grid.scrollLeft, leftmost), offsetLeft - name.offsetWidth);
  if (row === null) return;
  const headHeight = grid.querySelector<HTMLElement>(".layer-head")?.offsetHeight ?? 0;
  const topmost = headHeight + (row + 2) * ROW_HEIGHT - grid.clientHeight;
  grid.scrollTop = Math.min(Math.max(grid.scrollTop, topmost), row * ROW_HEIGHT);
}

export function TreeTable({ problems, view }: { problems: LayerProblem[]; view: LayerView }) {
  const grid = useRef<HTMLDivElement>(null);
  const [topRow, setTopRow] = useState(0);
  const bodyCount = view.visible.length - 1;
  const first = Math.max(Math.min(topRow - ROWS_ABOVE, bodyCount - ROWS_DRAWN), 0);
  const drawn = view.visible.slice(first, Math.min(first + ROWS_DRAWN, bodyCount));

  useLayoutEffect(() => {
    const row = view.node === view.total ? null : view.visible.indexOf(view.node);
    if (grid.current) reveal(grid.current, row, view.column);
  }, [view.node, view.column]);

  function onKeyDown(event: KeyboardEvent) {
    const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
    if (!isShortcut && press(event.key, view)) event.preventDefault();
  }

  return (
    <div
      ref={grid}
      class="layer-grid"
      role="treegrid"
      aria-label="Layers"
      aria-activedescendant={SELECTED_ID}
      tabIndex={0}
      style={{ "--columns": String(problems.length), "--row-height": `${ROW_HEIGHT}px` }}
      onScroll={(event) => setTopRow(Math.floor(event.currentTarget.scrollTop / ROW_HEIGHT))}
      onKeyDown={onKeyDown}
    >
      <Header problems={problems} />
      <div
        role="rowgroup"
        style={{ height: `${bodyCount * ROW_HEIGHT}px`, paddingTop: `${first * ROW_HEIGHT}px` }}
      >
        {drawn.map((node) => (
          <Row key={node.id} node={node} view={view} />
        ))}
      </div>
      <div role="rowgroup" class="layer-foot">
        <Row node={view.total} view={view} />
      </div>
    </div>
  );
}
