// A tree as nested widths: an icicle, or with `flame` a flame graph. A click or Enter zooms to a
// box, Escape zooms out, and the arrow keys move between boxes.
import "./icicle.css";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { fitLabel, prepareCanvas } from "../../lib/canvas";
import { LABEL_ON_COLOR, nameColor } from "../../lib/colors";
import { formatPercent, percentOf, type Formatter } from "../../lib/format";
import { useWidth } from "../../lib/hooks";
import { token, useTheme } from "../../lib/theme";
import { boxAt, layOut, neighbour, pathTo } from "./icicle-layout";
import type { Box, Direction, IcicleNode } from "./icicle-layout";
import { Tooltip, type Point } from "./tooltip";

export type { IcicleNode };

export interface IcicleProps<N> {
  /** Keep it the same object between draws (useMemo): a new root resets the zoom. */
  root: N;
  label: string;
  format: Formatter;
  /** The root is at the bottom. */
  flame?: boolean;
  /** Boxes whose names lack this text fade. */
  highlight?: string;
  /** More for the tooltip. */
  describe?: (node: N) => ComponentChildren;
  /** `path` runs from the root to the node. */
  onSelect?: (node: N, path: N[]) => void;
}

const ROW_HEIGHT = 20;
const LABEL_INSET = 4;
const FADED = 0.3;
const MOST_ROWS = 400; // Browsers refuse a much taller canvas; zooming shows no deeper rows.

function directionOf(key: string, flame?: boolean): Direction | undefined {
  const directions: Record<string, Direction> = {
    ArrowLeft: "previous",
    ArrowRight: "next",
    ArrowUp: flame ? "child" : "parent",
    ArrowDown: flame ? "parent" : "child",
  };
  return directions[key];
}

function drawBox(context: CanvasRenderingContext2D, box: Box<IcicleNode>, top: number): void {
  const { node, left, width } = box;
  context.fillStyle = node.color ?? nameColor(node.name);
  context.fillRect(left, top, width > 2 ? width - 1 : width, ROW_HEIGHT - 1);
  if (width < ROW_HEIGHT) return;
  context.fillStyle = LABEL_ON_COLOR;
  const label = fitLabel(context, node.name, width - 2 * LABEL_INSET);
  context.fillText(label, left + LABEL_INSET, top + ROW_HEIGHT / 2);
}

export function Icicle<N extends IcicleNode>(props: IcicleProps<N>) {
  const { root, flame, highlight = "" } = props;
  const holder = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const width = useWidth(holder);
  const [zoom, setZoom] = useState([root]);
  const [pointed, setPointed] = useState<{ node: N; at: Point } | null>(null);
  const boxes = useMemo(() => layOut(zoom[0] === root ? zoom : [root], width), [root, zoom, width]);
  const current = boxes.find((box) => box.node === pointed?.node);
  const rows = Math.min(boxes[boxes.length - 1].depth + 1, MOST_ROWS);
  const flip = (row: number) => (flame ? rows - 1 - row : row);

  useLayoutEffect(() => {
    if (!canvas.current || width === 0) return;
    const context = prepareCanvas(canvas.current, width, rows * ROW_HEIGHT);
    const sought = highlight.toLowerCase();
    for (const box of boxes) {
      context.globalAlpha = box.node.name.toLowerCase().includes(sought) ? 1 : FADED;
      drawBox(context, box, flip(box.depth) * ROW_HEIGHT);
    }
    if (!current) return;
    context.globalAlpha = 1;
    context.strokeStyle = token("--text");
    context.strokeRect(current.left, flip(current.depth) * ROW_HEIGHT, current.width, ROW_HEIGHT);
  }, [boxes, current, highlight, flame, useTheme()]);

  function select(box: Box<N> | undefined) {
    if (!box) return;
    const path = pathTo(box);
    setZoom(path);
    props.onSelect?.(box.node, path);
  }

  const boxUnder = (event: MouseEvent) =>
    boxAt(boxes, event.offsetX, flip(Math.floor(event.offsetY / ROW_HEIGHT)));

  function onMouseMove(event: MouseEvent) {
    const box = boxUnder(event);
    setPointed(box ? { node: box.node, at: { x: event.clientX, y: event.clientY } } : null);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Enter") select(current);
    if (event.key === "Escape") select(boxes[0]);
    const direction = directionOf(event.key, flame);
    if (!direction || !canvas.current) return;
    event.preventDefault();
    const box = current ? neighbour(boxes, current, direction) : boxes[0];
    const { left, top } = canvas.current.getBoundingClientRect();
    const y = top + (flip(box.depth) + 1 / 2) * ROW_HEIGHT;
    setPointed({ node: box.node, at: { x: left + box.left + box.width / 2, y } });
  }

  return (
    <div ref={holder} class="icicle">
      <canvas
        ref={canvas}
        role="img"
        aria-label={props.label}
        tabIndex={0}
        onMouseMove={onMouseMove}
        onMouseLeave={() => setPointed(null)}
        onBlur={() => setPointed(null)}
        onClick={(event) => select(boxUnder(event))}
        onKeyDown={onKeyDown}
      />
      {pointed && (
        <Tooltip at={pointed.at}>
          <strong>{pointed.node.name}</strong>
          <div>
            {props.format(pointed.node.value)} ·{" "}
            {formatPercent(percentOf(pointed.node.value, root.value))}
          </div>
          {props.describe?.(pointed.node)}
        </Tooltip>
      )}
    </div>
  );
}
