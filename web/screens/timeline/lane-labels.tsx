// The names of the lanes, left of the canvas.
import type { LaneKind } from "./documents";
import type { PlacedLane } from "./layout";

const KIND_TITLES: Record<LaneKind, string> = {
  stream: "GPU",
  range: "Ranges",
  operator: "Operators",
  call: "Calls",
  overhead: "Profiler",
  frame: "Python",
};

interface LaneLabelsProps {
  placed: PlacedLane[];
  onFold: (key: string) => void;
}

export function LaneLabels({ placed, onFold }: LaneLabelsProps) {
  return (
    <ul class="timeline-labels" aria-label="Lanes">
      {placed.map(({ lane, key, heading, streamTitle, height, canFold, folded }) => {
        const title = lane.kind === "stream" ? streamTitle : KIND_TITLES[lane.kind];
        return (
          <li key={key} style={{ height: `${height}px` }}>
            {heading && <strong title={heading}>{heading}</strong>}
            {canFold ? (
              <button aria-expanded={!folded} onClick={() => onFold(key)}>
                {title}
              </button>
            ) : (
              <span title={title}>{title}</span>
            )}
          </li>
        );
      })}
    </ul>
  );
}
