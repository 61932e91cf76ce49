// Where lanes and bars lie, and which bar is under a point.
import type { Lane, LaneKind, TimeWindow } from "./documents";
import { positionOf } from "./time-window";

const STREAM_HEIGHT = 26;
const ROW_HEIGHT = 18;
const LANE_PADDING = 3;
const HEADING_HEIGHT = 22;
const REACH_PIXELS = 3;

export interface PlacedLane {
  lane: Lane;
  key: string;
  /** A thread's name, above its first lane. */
  heading?: string;
  /** Of a stream. It holds the rank, as headings would push the last of eight ranks out of view. */
  streamTitle?: string;
  top: number;
  height: number;
  /** Of its first row of bars. */
  barsTop: number;
  rowHeight: number;
  canFold: boolean;
  folded: boolean;
}

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export const laneKey = (lane: { kind: LaneKind; owner: number }) => `${lane.kind}:${lane.owner}`;

/** Lanes keep the most rows that they have had, so that they do not jump about while panning. */
export function noteRows(lanes: Lane[], rows: Map<string, number>): void {
  for (const lane of lanes) {
    if (lane.kind !== "stream" && lane.start_ns.length === 0) continue;
    const deepest = (lane.depth ?? []).reduce((most, depth) => Math.max(most, depth), 0);
    rows.set(laneKey(lane), Math.max(rows.get(laneKey(lane)) ?? 0, deepest + 1));
  }
}

/** Threads with nothing but Python frames mostly sleep, so they start folded. */
export function placeLanes(lanes: Lane[], rows: Map<string, number>, toggled: Set<string>) {
  const severalRanks = lanes.some((lane) => lane.rank !== lanes[0].rank);
  const placed: PlacedLane[] = [];
  let top = 0;
  for (const lane of lanes.filter((each) => rows.has(laneKey(each)))) {
    const key = laneKey(lane);
    const heading = headingOf(lane, placed.at(-1)?.lane, severalRanks);
    const rowCount = rows.get(key) ?? 1;
    const startsFolded = lane.kind === "frame" && (heading !== undefined || severalRanks);
    const folded = rowCount > 1 && startsFolded !== toggled.has(key);
    const rowHeight = lane.kind === "stream" ? STREAM_HEIGHT : ROW_HEIGHT;
    const barsTop = top + (heading ? HEADING_HEIGHT : 0) + LANE_PADDING;
    const height = barsTop - top + (folded ? 1 : rowCount) * rowHeight + LANE_PADDING;
    placed.push({
      lane,
      key,
      heading,
      streamTitle: lane.kind === "stream" ? titleOf(lane, severalRanks) : undefined,
      top,
      height,
      barsTop,
      rowHeight,
      folded,
      canFold: rowCount > 1,
    });
    top += height;
  }
  return { placed, height: top };
}

const titleOf = (lane: Lane, severalRanks: boolean) =>
  severalRanks ? `Rank ${lane.rank}, ${lane.title}` : lane.title;

function headingOf(lane: Lane, previous: Lane | undefined, severalRanks: boolean) {
  if (lane.kind === "stream") return undefined;
  if (previous && previous.kind !== "stream" && previous.owner === lane.owner) return undefined;
  return titleOf(lane, severalRanks);
}

/** A folded lane draws every depth on one row, where the innermost spans cover the others. */
export function barBox(place: PlacedLane, bar: number, view: TimeWindow, width: number): Box {
  const { start_ns, dur_ns, depth } = place.lane;
  const x = Math.max(-1, positionOf(start_ns[bar], view, width));
  const right = Math.min(width + 1, positionOf(start_ns[bar] + dur_ns[bar], view, width));
  const y = place.barsTop + (place.folded ? 0 : (depth?.[bar] ?? 0)) * place.rowHeight;
  return { x, y, width: right < 0 ? 0 : Math.max(1, right - x), height: place.rowHeight - 1 };
}

export interface Hit {
  lane: Lane;
  bar: number;
}

/** The bar under a point, or one a few pixels away: many bars are thinner than a pointer is exact. */
export function barAt(placed: PlacedLane[], x: number, y: number, view: TimeWindow, width: number) {
  const place = placed.find(({ top, height }) => y >= top && y < top + height);
  let nearest: Hit | undefined;
  let distance = REACH_PIXELS;
  for (let bar = 0; place && bar < place.lane.start_ns.length; bar++) {
    const box = barBox(place, bar, view, width);
    const away = Math.max(0, box.x - x, x - box.x - box.width);
    if (box.width === 0 || y < box.y || y > box.y + box.height + 1 || away > distance) continue;
    nearest = { lane: place.lane, bar };
    distance = away;
  }
  return nearest;
}
