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

interface Picture<N> {
  boxes: Box<N>[];
  width: number;
  height: number;
  /** Turns a depth into a row from the top, and back. */
  flip(row: number): number;
}

function pictureOf<N extends IcicleNode>(zoom: N[], width: number, flame?: boolean): Picture<N> {
  const boxes = layOut(zoom, width);
  const rows = Math.min(boxes[boxes.length - 1].depth + 1, MOST_ROWS);
  return { boxes, width, height: rows * ROW_HEIGHT, flip: (row) => (flame ? rows - 1 - row : row) };
}

function draw<N extends IcicleNode>(
  canvas: HTMLCanvasElement,
  { boxes, width, height, flip }: Picture<N>,
  highlight: string,
  outlined?: Box<N>,
): void {
  const context = prepareCanvas(canvas, width, height);
  const sought = highlight.toLowerCase();
  for (const box of boxes) {
    context.globalAlpha = box.node.name.toLowerCase().includes(sought) ? 1 : FADED;
    drawBox(context, box, flip(box.depth) * ROW_HEIGHT);
  }
  if (!outlined) return;
  context.globalAlpha = 1;
  context.strokeStyle = token("--text");
  context.strokeRect(outlined.left, flip(outlined.depth) * ROW_HEIGHT, outlined.width, ROW_HEIGHT);
}

/** The box that the pointer or the keyboard is on, and the canvas's handlers that move it. */
function usePointing<N>(
  { boxes, flip }: Picture<N>,
  select: (box: Box<N>) => void,
  flame?: boolean,
) {
  const [pointed, setPointed] = useState<{ node: N; at: Point } | null>(null);
  const current = boxes.find((box) => box.node === pointed?.node);
  const leave = () => setPointed(null);

  function onPointer(event: MouseEvent) {
    const box = boxAt(boxes, event.offsetX, flip(Math.floor(event.offsetY / ROW_HEIGHT)));
    setPointed(box ? { node: box.node, at: { x: event.clientX, y: event.clientY } } : null);
    if (box && event.type === "click") select(box);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Enter" && current) select(current);
    if (event.key === "Escape") select(boxes[0]);
    const direction = directionOf(event.key, flame);
    if (!direction) return;
    event.preventDefault();
    const box = current ? neighbour(boxes, current, direction) : boxes[0];
    const { left, top } = (event.currentTarget as Element).getBoundingClientRect();
    const y = top + (flip(box.depth) + 1 / 2) * ROW_HEIGHT;
    setPointed({ node: box.node, at: { x: left + box.left + box.width / 2, y } });
  }

  const handlers = {
    onMouseMove: onPointer,
    onClick: onPointer,
    onMouseLeave: leave,
    onBlur: leave,
    onKeyDown,
  };
  return { pointed, current, handlers };
}

export function Icicle<N extends IcicleNode>(props: IcicleProps<N>) {
  const { root, flame, highlight = "" } = props;
  const holder = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const width = useWidth(holder);
  const [zoom, setZoom] = useState([root]);
  const picture = useMemo(
    () => pictureOf(zoom[0] === root ? zoom : [root], width, flame),
    [root, zoom, width, flame],
  );
  function select(box: Box<N>) {
    const path = pathTo(box);
    setZoom(path);
    props.onSelect?.(box.node, path);
  }
  const { pointed, current, handlers } = usePointing(picture, select, flame);
  useLayoutEffect(() => {
    if (canvas.current && width > 0) draw(canvas.current, picture, highlight, current);
  }, [picture, current, highlight, useTheme()]);

  return (
    <div ref={holder} class="icicle">
      <canvas ref={canvas} role="img" aria-label={props.label} tabIndex={0} {...handlers} />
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
