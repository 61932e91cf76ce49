// The ranks of one run, side by side: who holds up the others, when, and why.
import "./compare.css";
import { Badge, Panel } from "../../components/layout";
import { Loaded, Notice } from "../../components/states";
import { Table } from "../../components/table";
import { tablePath, viewPath } from "../../data/paths";
import { useResource } from "../../data/resource";
import { href } from "../../lib/route";
import { ALL } from "../report/scope";
import type { ReportTab, TabProps } from "../report/tab";
import type { TimeWindow } from "../timeline/documents";
import type { RankSteps } from "./documents";
import { HeatMap } from "./heat-map";

type TimelineHref = (window: TimeWindow) => string;

/** The column in which the rank's lateness is the median of its own. */
function typicalColumn(map: RankSteps, rank: number) {
  const lateness = map.rows.find((row) => row.rank === rank)?.late_ns ?? [];
  const order = lateness.map((_, index) => index).sort((a, b) => lateness[a] - lateness[b]);
  return map.columns[order[Math.floor(order.length / 2)]];
}

function Verdict({ map, timelineHref }: { map: RankSteps; timelineHref: TimelineHref }) {
  const { straggler } = map;
  return (
    <div class="stack tight">
      <p class="headline">{map.headline}</p>
      {straggler && (
        <p>
          {straggler.evidence} {straggler.site && <code>{straggler.site}</code>}
        </p>
      )}
      {straggler && (
        <p>
          {straggler.next_step}{" "}
          <a href={timelineHref(typicalColumn(map, straggler.rank))}>
            See a typical step on the timeline
          </a>
        </p>
      )}
      {map.missing && <Notice tone="warn">{map.missing}</Notice>}
    </div>
  );
}

function Ranks({ report, scope }: TabProps) {
  const resource = useResource<RankSteps>(viewPath(report.id, "rank-steps", scope));
  const timelineHref: TimelineHref = ({ from_ns, to_ns }) =>
    href(`reports/${report.id}`, {
      tab: "timeline",
      rank: ALL,
      device: ALL,
      view_from: from_ns,
      view_to: to_ns,
    });
  const cells = {
    straggler: (row: { straggler: boolean }) =>
      row.straggler ? <Badge tone="bad">yes</Badge> : "no",
  };
  return (
    <Loaded resource={resource}>
      {(map) => (
        <>
          <Verdict map={map} timelineHref={timelineHref} />
          {map.columns.length > 0 && (
            <Panel
              title="Who joins the collectives late"
              about="A cell opens its step on the timeline."
            >
              <HeatMap map={map} columnHref={timelineHref} />
            </Panel>
          )}
          <Panel title="Ranks" about="The straggler arrives last, so it waits least.">
            <Table path={tablePath(report.id, "ranks", scope)} cells={cells} />
          </Panel>
        </>
      )}
    </Loaded>
  );
}

export const ranksTabs: ReportTab[] = [
  { id: "ranks", title: "Ranks", tables: ["ranks"], scoped: true, allDevices: true, View: Ranks },
];
