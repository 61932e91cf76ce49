// The graph of an engine on a canvas: it pans, zooms and selects, by pointer and by keyboard.
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { prepareCanvas } from "../../lib/canvas";
import { formatPlural } from "../../lib/format";
import { useWidth } from "../../lib/hooks";
import { useTheme } from "../../lib/theme";
import { CELL, cornerOf, drawGraph, NODE, nodeAt, type Camera, type Point } from "./graph-drawing";
import { layOut, type GraphView, type Layout } from "./graph-layout";

const HEIGHT = 590;
const MARGIN = 16;
const ZOOM_STEP = 1.4;
const LARGEST_SCALE = 2.5;
const SMALLEST_READABLE_SCALE = 0.7;
const WHEEL_PIXELS_PER_STEP = 120;
const CLICK_SLACK = 4;
const SELECTION_KEYS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };
const PAN_KEYS: Record<string, number> = { ArrowLeft: CELL.width, ArrowRight: -CELL.width };
const ZOOM_KEYS: Record<string, number> = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP };

interface GraphProps {
  view: GraphView;
  colorOf: (type: string) => string;
  /** An index of `view.nodes`; any other number selects nothing. */
  selected: number;
  onSelect: (index: number) => void;
}

/** Shows the graph from its top, centred, at `scale` or else whole. */
function fitted(layout: Layout, width: number, leastScale = 0): Camera {
  const graphWidth = (layout.columnCount - 1) * CELL.width + NODE.width;
  const widthScale = Math.min(1, (width - 2 * MARGIN) / graphWidth);
  const heightScale = (HEIGHT - 2 * MARGIN) / (layout.rowCount * CELL.height);
  const scale = leastScale ? Math.max(widthScale, leastScale) : Math.min(widthScale, heightScale);
  return { scale, x: Math.max(MARGIN, (width - graphWidth * scale) / 2), y: MARGIN };
}

/** Moves only if the node is out of view or too small to read. */
function revealing(camera: Camera, corner: Point, width: number): Camera {
  const [x, y] = [corner.x * camera.scale + camera.x, corner.y * camera.scale + camera.y];
  const fits = x + NODE.width * camera.scale <= width && y + NODE.height * camera.scale <= HEIGHT;
  if (x >= 0 && y >= 0 && fits && camera.scale >= SMALLEST_READABLE_SCALE) return camera;
  const scale = Math.max(camera.scale, SMALLEST_READABLE_SCALE);
  return {
    scale,
    x: width / 2 - (corner.x + NODE.width / 2) * scale,
    y: HEIGHT / 2 - (corner.y + NODE.height / 2) * scale,
  };
}

function useCamera(layout: Layout, width: number, selected: number) {
  const [moved, setMoved] = useState<Camera | null>(null);
  const opening = fitted(layout, width, SMALLEST_READABLE_SCALE);
  const whole = fitted(layout, width);
  const change = (next: (camera: Camera) => Camera) => setMoved((last) => next(last ?? opening));
  useLayoutEffect(() => {
    if (width === 0 || !(selected in layout.rows)) return;
    change((camera) => revealing(camera, cornerOf(layout, selected), width));
  }, [selected, layout, width > 0]);

  function zoom(factor: number, around: Point = { x: width / 2, y: HEIGHT / 2 }) {
    change(({ x, y, scale }) => {
      const ratio = Math.min(Math.max(scale * factor, whole.scale), LARGEST_SCALE) / scale;
      const [left, top] = [around.x - (around.x - x) * ratio, around.y - (around.y - y) * ratio];
      return { scale: scale * ratio, x: left, y: top };
    });
  }
  return {
    camera: moved ?? opening,
    zoom,
    pan: (dx: number, dy: number) => change((at) => ({ ...at, x: at.x + dx, y: at.y + dy })),
    fit: () => setMoved(whole),
  };
}

const pointOf = (event: MouseEvent): Point => ({ x: event.offsetX, y: event.offsetY });

/** A press that hardly moves is a click. */
function useDrag(pan: (dx: number, dy: number) => void, click: (at: Point) => void) {
  const drag = useRef<{ last: Point; distance: number } | null>(null);
  return {
    onPointerDown(event: PointerEvent) {
      (event.target as Element).setPointerCapture(event.pointerId);
      drag.current = { last: pointOf(event), distance: 0 };
    },
    onPointerMove(event: PointerEvent) {
      if (!drag.current) return;
      const [dx, dy] = [event.offsetX - drag.current.last.x, event.offsetY - drag.current.last.y];
      drag.current = { last: pointOf(event), distance: drag.current.distance + Math.hypot(dx, dy) };
      pan(dx, dy);
    },
    onPointerUp(event: PointerEvent) {
      if (drag.current && drag.current.distance < CLICK_SLACK) click(pointOf(event));
      drag.current = null;
    },
    onPointerCancel: () => (drag.current = null),
  };
}

export function Graph({ view, colorOf, selected, onSelect }: GraphProps) {
  const frame = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const width = useWidth(frame);
  const layout = useMemo(() => layOut(view.nodes.length, view.edges), [view]);
  const { camera, zoom, pan, fit } = useCamera(layout, width, selected);
  const select = (index: number) => index in view.nodes && onSelect(index);
  const dragging = useDrag(pan, (at) => select(nodeAt(layout, camera, at)));

  useLayoutEffect(() => {
    if (!canvas.current || width === 0) return;
    const context = prepareCanvas(canvas.current, width, HEIGHT);
    drawGraph(context, { view, layout, camera, height: HEIGHT, selected, colorOf });
  }, [view, camera.x, camera.y, camera.scale, width, selected, colorOf, useTheme()]);

  /** Until the graph has the focus, a plain wheel scrolls the page past it. */
  function onWheel(event: WheelEvent) {
    const zooms = event.ctrlKey || event.metaKey;
    if (!zooms && document.activeElement !== canvas.current) return;
    event.preventDefault();
    if (zooms) zoom(ZOOM_STEP ** (-event.deltaY / WHEEL_PIXELS_PER_STEP), pointOf(event));
    else pan(-event.deltaX, -event.deltaY);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in SELECTION_KEYS) select(Math.max(0, selected + SELECTION_KEYS[event.key]));
    else if (event.key in PAN_KEYS) pan(PAN_KEYS[event.key], 0);
    else if (event.key in ZOOM_KEYS) zoom(ZOOM_KEYS[event.key]);
    else return;
    event.preventDefault();
  }

  const label = `Graph of ${formatPlural(view.nodes.length, "layer")}`;
  return (
    <div class="engine-graph" ref={frame}>
      <canvas
        ref={canvas}
        tabIndex={0}
        role="img"
        aria-label={`${label}. Up and down select a layer; plus and minus zoom.`}
        onWheel={onWheel}
        onKeyDown={onKeyDown}
        {...dragging}
      />
      <div class="row">
        <button aria-label="Zoom in" onClick={() => zoom(ZOOM_STEP)}>
          +
        </button>
        <button aria-label="Zoom out" onClick={() => zoom(1 / ZOOM_STEP)}>
          −
        </button>
        <button onClick={fit}>Fit</button>
      </div>
    </div>
  );
}
