// A chart with real axes. Dragging zooms, a double click goes back, and the arrow keys step
// through the points.
import "uplot/dist/uPlot.min.css";
import "./bars.css";
import "./chart.css";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { useWidth } from "../../lib/hooks";
import { useTheme } from "../../lib/theme";
import { Swatch } from "../layout";
import { axisFormat, chartOptions, colorOf, type ChartSpec } from "./chart-options";
import { Tooltip, type Point } from "./tooltip";

export type { Axis, Marker, Series } from "./chart-options";

export interface ChartProps extends ChartSpec {
  /** What it shows, for those who cannot see it. */
  label: string;
  height?: number;
  /** A click or Enter on the point with this index. */
  onPick?: (index: number) => void;
  /** The tooltip's heading; by default the x value. */
  describe?: (index: number) => ComponentChildren;
}

interface Hover extends Point {
  index: number;
}

const DEFAULT_HEIGHT = 200;
const ARROW_STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

function hoverOf({ cursor, over }: uPlot): Hover | null {
  const { idx: index, left = -1, top = 0 } = cursor;
  if (index === null || index === undefined || left < 0) return null;
  const box = over.getBoundingClientRect();
  return { index, x: box.left + left, y: box.top + top };
}

function Readout({ chart, hover }: { chart: ChartProps; hover: Hover }) {
  const { index } = hover;
  if (index >= chart.x.length) return null;
  return (
    <Tooltip at={hover}>
      <strong>{chart.describe?.(index) ?? axisFormat(chart.xAxis)(chart.x[index])}</strong>
      {chart.series.map((series, position) => {
        const value = series.values[index];
        if (value === null) return null;
        return (
          <div key={position}>
            <Swatch color={colorOf(series, position)} />
            {series.label} <strong>{axisFormat(chart.yAxis)(value)}</strong>
          </div>
        );
      })}
    </Tooltip>
  );
}

function Legend({ series }: Pick<ChartSpec, "series">) {
  return (
    <ul class="legend">
      {series.map((one, index) => (
        <li key={index}>
          <Swatch color={colorOf(one, index)} />
          {one.label}
        </li>
      ))}
    </ul>
  );
}

export function Chart(props: ChartProps) {
  const { x, series, xAxis, yAxis, markers, height = DEFAULT_HEIGHT, onPick } = props;
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | null>(null);
  const [hover, setHover] = useState<Hover | null>(null);
  const width = useWidth(holder);
  // Compared by content, so that callers need not memoise and a redraw keeps the zoom.
  const content = JSON.stringify([x, series, xAxis, yAxis, markers]);

  useLayoutEffect(() => {
    if (!holder.current || width === 0) return;
    const options = chartOptions(props, width, height);
    options.hooks = { ...options.hooks, setCursor: [(self) => setHover(hoverOf(self))] };
    const made = new uPlot(options, [x, ...series.map((one) => one.values)], holder.current);
    plot.current = made;
    return () => made.destroy();
  }, [content, width, height, useTheme()]);

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Enter" && hover) onPick?.(hover.index);
    const step = ARROW_STEPS[event.key];
    if (!step || !plot.current) return;
    event.preventDefault();
    const index = hover ? Math.min(Math.max(hover.index + step, 0), x.length - 1) : 0;
    plot.current.setCursor({ left: plot.current.valToPos(x[index], "x"), top: height / 2 });
  }

  return (
    <figure class="chart">
      <div
        ref={holder}
        class={onPick ? "chart-plot pickable" : "chart-plot"}
        style={{ height: `${height}px` }}
        role="img"
        aria-label={props.label}
        tabIndex={0}
        onKeyDown={onKeyDown}
        onBlur={() => setHover(null)}
        onClick={() => hover && onPick?.(hover.index)}
      />
      {series.length > 1 && <Legend series={series} />}
      {hover && <Readout chart={props} hover={hover} />}
    </figure>
  );
}
