// Draws the part of a graph that is in view, and finds the node under a point.
import { canvasFont, fitLabel } from "../../lib/canvas";
import { LABEL_ON_COLOR } from "../../lib/colors";
import { formatPercent } from "../../lib/format";
import { token } from "../../lib/theme";
import type { Edge, GraphNode, GraphView, Layout } from "./graph-layout";

export const NODE = { width: 168, height: 40 };
export const CELL = { width: 184, height: 66 };
const LINE_HEIGHT = NODE.height / 2;
const INSET = 6;
const CORNER = 4;
const FONT_SIZE = 11;
const SMALLEST_LABELLED_SCALE = 0.45;
const SMALLEST_PIXELS = 3;

export interface Point {
  x: number;
  y: number;
}

/** A point of the graph is drawn at point * scale + (x, y). */
export interface Camera extends Point {
  scale: number;
}

export interface Scene {
  view: GraphView;
  layout: Layout;
  camera: Camera;
  height: number;
  selected: number;
  colorOf: (type: string) => string;
}

type Context = CanvasRenderingContext2D;

export function cornerOf(layout: Layout, node: number): Point {
  return { x: layout.columns[node] * CELL.width, y: layout.rows[node] * CELL.height };
}

/** The node at a point of the canvas, or -1. Where nodes are too small to aim at, its row will do. */
export function nodeAt(layout: Layout, camera: Camera, { x, y }: Point): number {
  const column = Math.floor((x - camera.x) / camera.scale / CELL.width);
  const row = Math.floor((y - camera.y) / camera.scale / CELL.height);
  const hit = layout.rows.findIndex((own, node) => own === row && layout.columns[node] === column);
  return hit < 0 && camera.scale < SMALLEST_LABELLED_SCALE ? layout.rows.indexOf(row) : hit;
}

/** Straight down the writer's own column, then across in the gap above the reader. */
function traceEdge(context: Context, layout: Layout, [from, to]: Edge): void {
  const [start, end] = [cornerOf(layout, from), cornerOf(layout, to)];
  const [startX, endX] = [start.x + NODE.width / 2, end.x + NODE.width / 2];
  const turnY = end.y - (CELL.height - NODE.height);
  const middleY = (turnY + end.y) / 2;
  context.moveTo(startX, start.y + NODE.height);
  context.lineTo(startX, turnY);
  context.bezierCurveTo(startX, middleY, endX, middleY, endX, end.y);
}

function strokeEdges(context: Context, scene: Scene, edges: Edge[], color: string, pixels: number) {
  context.beginPath();
  for (const edge of edges) traceEdge(context, scene.layout, edge);
  context.strokeStyle = color;
  context.lineWidth = pixels / scene.camera.scale;
  context.stroke();
}

/** The end of a path says more than its start. */
function captionOf(context: Context, node: GraphNode, width: number): string {
  if (node.operations)
    return fitLabel(context, node.operations.replace(/\B(?=[A-Z])/g, " "), width);
  const backwards = (text: string) => [...text].reverse().join("");
  return backwards(fitLabel(context, backwards(node.name), width));
}

function drawLabelledNode(context: Context, node: GraphNode, { x, y }: Point, color: string): void {
  const width = NODE.width - 2 * INSET;
  const share = node.share ? formatPercent(node.share) : "";
  const shareWidth = context.measureText(share).width;
  const precision = node.precision && node.precision !== "none" ? ` · ${node.precision}` : "";
  const [firstLine, secondLine] = [y + LINE_HEIGHT / 2, y + NODE.height - LINE_HEIGHT / 2];
  context.beginPath();
  context.roundRect(x, y, NODE.width, NODE.height, CORNER);
  context.fillStyle = token("--surface");
  context.fill();
  context.strokeStyle = color;
  context.lineWidth = 1;
  context.stroke();
  context.fillStyle = token("--text");
  context.fillText(captionOf(context, node, width), x + INSET, secondLine, width);

  context.beginPath();
  context.roundRect(x, y, NODE.width, LINE_HEIGHT, [CORNER, CORNER, 0, 0]);
  context.fillStyle = color;
  context.fill();
  context.fillStyle = LABEL_ON_COLOR;
  const title = fitLabel(context, node.type + precision, width - shareWidth - INSET);
  context.fillText(title, x + INSET, firstLine);
  context.fillText(share, x + INSET + width - shareWidth, firstLine);
}

function drawNode(context: Context, scene: Scene, index: number): void {
  const node = scene.view.nodes[index];
  const corner = cornerOf(scene.layout, index);
  const color = scene.colorOf(node.type);
  const { scale } = scene.camera;
  if (scale >= SMALLEST_LABELLED_SCALE) return drawLabelledNode(context, node, corner, color);
  context.fillStyle = color;
  const width = Math.max(NODE.width, SMALLEST_PIXELS / scale);
  context.fillRect(corner.x, corner.y, width, Math.max(NODE.height, 1 / scale));
}

function drawSelection(context: Context, scene: Scene): void {
  const { x, y } = cornerOf(scene.layout, scene.selected);
  const margin = 2 / scene.camera.scale;
  context.strokeStyle = token("--accent");
  context.lineWidth = margin;
  context.strokeRect(x - margin, y - margin, NODE.width + 2 * margin, NODE.height + 2 * margin);
}

export function drawGraph(context: Context, scene: Scene): void {
  const { view, layout, camera, selected } = scene;
  const rowAt = (y: number) => Math.floor((y - camera.y) / camera.scale / CELL.height);
  const [firstRow, lastRow] = [rowAt(0), rowAt(scene.height)];
  const edges = view.edges.filter(([from, to]) => {
    const [a, b] = [layout.rows[from], layout.rows[to]];
    return Math.min(a, b) <= lastRow && Math.max(a, b) >= firstRow;
  });
  context.translate(camera.x, camera.y);
  context.scale(camera.scale, camera.scale);
  context.font = canvasFont(FONT_SIZE);
  strokeEdges(context, scene, edges, token("--muted"), Math.min(1, Math.sqrt(camera.scale)));
  const ownEdges = edges.filter((edge) => edge.includes(selected));
  strokeEdges(context, scene, ownEdges, token("--accent"), 2);

  const columnAt = (x: number) => Math.floor((x - camera.x) / camera.scale / CELL.width);
  const [firstColumn, lastColumn] = [columnAt(0), columnAt(context.canvas.clientWidth)];
  layout.rows.forEach((row, index) => {
    const column = layout.columns[index];
    const inView =
      row >= firstRow && row <= lastRow && column >= firstColumn && column <= lastColumn;
    if (inView) drawNode(context, scene, index);
  });
  if (view.nodes[selected]) drawSelection(context, scene);
}
