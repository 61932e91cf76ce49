// A typical step of each run, on one scale.
import { Panel } from "../../components/layout";
import { href } from "../../lib/route";
import { SIDES, type RunIds, type Side, type SideFigures } from "./documents";

export function TypicalSteps({ sides, ids }: { sides: Record<Side, SideFigures>; ids: RunIds }) {
  return (
    <Panel title="A typical step">
      {SIDES.map((side) => (
        <a
          key={side}
          href={href(`reports/${ids[side]}`, { tab: "timeline", ...sides[side].typical })}
        >
          {side}
        </a>
      ))}
    </Panel>
  );
}
