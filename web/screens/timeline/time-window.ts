// Moving and scaling the window of time on view, and the ticks of its axis.
import type { TimeWindow } from "./documents";

const SHORTEST_NS = 100;
const TICK_PIXELS = 110;
const UNITS: [ns: number, name: string][] = [
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
  [1, "ns"],
];

export const lengthOf = (view: TimeWindow) => view.to_ns - view.from_ns;

function startingAt(from: number, length: number): TimeWindow {
  return { from_ns: Math.round(from), to_ns: Math.round(from) + Math.round(length) };
}

/** Scales the length by `factor`, keeping the instant at `anchor` (0 is left, 1 right) in place. */
export function zoomed(view: TimeWindow, factor: number, anchor = 0.5): TimeWindow {
  const length = Math.max(SHORTEST_NS, lengthOf(view) * factor);
  return startingAt(view.from_ns + (lengthOf(view) - length) * anchor, length);
}

/** Moves it later by a fraction of its length. */
export function panned(view: TimeWindow, fraction: number): TimeWindow {
  return startingAt(view.from_ns + lengthOf(view) * fraction, lengthOf(view));
}

/** Lets the view stray from `extent` by at most half its length, so that it is never lost. */
export function keptNear(view: TimeWindow, extent: TimeWindow): TimeWindow {
  const length = Math.min(lengthOf(view), Math.max(SHORTEST_NS, 2 * lengthOf(extent)));
  const middle = Math.min(
    Math.max(view.from_ns + lengthOf(view) / 2, extent.from_ns),
    extent.to_ns,
  );
  return startingAt(middle - length / 2, length);
}

export function positionOf(time: number, view: TimeWindow, width: number): number {
  return ((time - view.from_ns) / lengthOf(view)) * width;
}

export interface Tick {
  x: number;
  label: string;
}

/** Round times, counted from `origin`, with as many decimals as tell them apart. */
export function ticksOf(view: TimeWindow, width: number, origin = 0): Tick[] {
  if (width <= 0) return [];
  const rough = Math.max(1, (lengthOf(view) * TICK_PIXELS) / width);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((multiple) => power * multiple >= rough) ?? 10);
  const largest = Math.max(Math.abs(view.from_ns - origin), Math.abs(view.to_ns - origin));
  const [unit, name] = UNITS.find(([size]) => size <= largest) ?? UNITS[UNITS.length - 1];
  const decimals = Math.max(0, Math.round(Math.log10(unit)) - Math.floor(Math.log10(step)));
  const ticks = [];
  const first = Math.ceil((view.from_ns - origin) / step) * step;
  for (let time = first; time + origin < view.to_ns; time += step) {
    const label = `${(time / unit).toFixed(decimals)} ${name}`;
    ticks.push({ x: positionOf(time + origin, view, width), label });
  }
  return ticks;
}
