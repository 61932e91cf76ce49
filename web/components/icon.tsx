// The page's few icons, as strokes on a 16-pixel grid.
import { seriesColor } from "../lib/colors";

const STROKES = {
  sun: "M8 5a3 3 0 1 0 0 6a3 3 0 0 0 0-6M8 1v1M8 14v1M1 8h1M14 8h1M3 3l.8.8M12.2 12.2l.8.8M3 13l.8-.8M12.2 3.8l.8-.8",
  moon: "M13.5 9.5a6 6 0 1 1-7-7a5.5 5.5 0 0 0 7 7",
  copy: "M5.5 5.5h8v8h-8zM2.5 10.5v-8h8",
  check: "M3 8.5l3.5 3.5l6.5-8",
  download: "M8 2v8M4.5 7l3.5 3.5l3.5-3.5M2.5 13.5h11",
  upload: "M8 11v-8M4.5 6l3.5-3.5l3.5 3.5M2.5 13.5h11",
  columns: "M2 3h12v10h-12zM6 3v10M10 3v10",
  close: "M4 4l8 8M12 4l-8 8",
  down: "M4.5 6.5l3.5 3.5l3.5-3.5",
  edit: "M2.5 13.5l.7-3.2l7.8-7.8l2.5 2.5l-7.8 7.8z",
};

const LOGO_BARS = ["M1 2h14v3H1z", "M1 6.5h9v3H1z", "M1 11h5v3H1z"];

export type IconName = keyof typeof STROKES | "logo";

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      {name === "logo" ? (
        LOGO_BARS.map((bar, index) => <path key={bar} d={bar} fill={seriesColor(index)} />)
      ) : (
        <path
          d={STROKES[name]}
          fill="none"
          stroke="currentColor"
          stroke-width="1.4"
          stroke-linecap="round"
          stroke-linejoin="round"
        />
      )}
    </svg>
  );
}
