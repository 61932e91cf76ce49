// A typical step of each run. One window, counted from each step's start, keeps them on one scale.
import { useState } from "preact/hooks";
import { Panel } from "../../components/layout";
import { formatDuration, formatName } from "../../lib/format";
import { href } from "../../lib/route";
import type { TimeWindow } from "../timeline/documents";
import { lengthOf } from "../timeline/time-window";
import { Timeline } from "../timeline/timeline";
import { SIDES, type RunIds, type Side, type SideFigures } from "./documents";

const LANES_HEIGHT = 200;

const shifted = ({ from_ns, to_ns }: TimeWindow, ns: number) => ({
  from_ns: from_ns + ns,
  to_ns: to_ns + ns,
});

interface StepProps {
  side: Side;
  id: string;
  figures: SideFigures;
  view: TimeWindow;
  onView: (view: TimeWindow) => void;
}

function Step({ side, id, figures: { rank, device, typical }, view, onView }: StepProps) {
  const window = { view_from: typical.from_ns, view_to: typical.to_ns };
  return (
    <div class="stack tight">
      <div class="row">
        <h3>{formatName(side)}</h3>
        <span class="muted">
          {typical.step !== null && `step ${typical.step}, `}rank {rank},{" "}
          {formatDuration(lengthOf(typical))}
        </span>
        <a
          class="push-right"
          href={href(`reports/${id}`, { tab: "timeline", rank, device, ...window })}
        >
          Open the timeline
        </a>
      </div>
      <Timeline
        reportId={id}
        query={{ rank, device, lanes: "stream" }}
        view={shifted(view, typical.from_ns)}
        onView={(next) => onView(shifted(next, -typical.from_ns))}
        origin={typical.from_ns}
        marked={typical}
        maxHeight={LANES_HEIGHT}
      />
    </div>
  );
}

export function TypicalSteps({ sides, ids }: { sides: Record<Side, SideFigures>; ids: RunIds }) {
  const [view, setView] = useState<TimeWindow>();
  const longest = Math.max(...SIDES.map((side) => lengthOf(sides[side].typical)));
  return (
    <Panel
      title={sides.base.typical.step === null ? "Both traces" : "A typical step"}
      about="On one scale. Drag to pan; hold Ctrl and scroll to zoom."
      actions={view && <button onClick={() => setView(undefined)}>Fit</button>}
    >
      {SIDES.map((side) => (
        <Step
          key={side}
          side={side}
          id={ids[side]}
          figures={sides[side]}
          view={view ?? { from_ns: 0, to_ns: longest }}
          onView={setView}
        />
      ))}
    </Panel>
  );
}
