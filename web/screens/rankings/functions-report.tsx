// The tabs of a function profile: its ranking and its flame graph.
import { useMemo } from "preact/hooks";
import { Icicle, type IcicleNode } from "../../components/charts/icicle";
import { SearchBox, Select } from "../../components/controls";
import { Panel } from "../../components/layout";
import { Loaded } from "../../components/states";
import { tablePath, viewPath } from "../../data/paths";
import { useResource } from "../../data/resource";
import { formatNumber } from "../../lib/format";
import { useParam } from "../../lib/route";
import type { ReportTab, TabProps } from "../report/tab";
import type { FlameDocument, FunctionSource } from "./documents";
import { FunctionRankingView } from "./functions";

function Functions({ report }: TabProps) {
  return <FunctionRankingView path={tablePath(report.id, "functions")} />;
}

function treeOf({ names, frames }: FlameDocument): IcicleNode | undefined {
  const nodes: IcicleNode[] = [];
  for (const { name, parent, weight } of frames) {
    const node = { name: names[name] ?? "", value: weight, children: [] };
    if (parent !== null) nodes[parent]?.children?.push(node);
    nodes.push(node);
  }
  return nodes[0];
}

function Flames({ flames, highlight }: { flames: FlameDocument; highlight: string }) {
  const root = useMemo(() => treeOf(flames), [flames]);
  const label = `Flame graph of ${flames.source}`;
  return root ? (
    <Icicle root={root} label={label} format={formatNumber} highlight={highlight} />
  ) : null;
}

function FlameGraph({ report }: TabProps) {
  const { sources } = report.details.functions as { sources: FunctionSource[] };
  const options = sources
    .filter((source) => source.has_stacks)
    .map(({ label }) => ({ value: label, title: label }));
  const [source, setSource] = useParam("source");
  const [highlight, setHighlight] = useParam("find");
  const resource = useResource<FlameDocument>(viewPath(report.id, "flame", { source }));
  const actions = (
    <>
      {options.length > 1 && (
        <Select
          label="Source"
          value={source || (options[0]?.value ?? "")}
          options={options}
          onChange={setSource}
        />
      )}
      <SearchBox
        label="Find a function"
        value={highlight}
        onChange={(text) => setHighlight(text, { replace: true })}
      />
    </>
  );
  return (
    <Panel title="Flame graph" about="callers above, width by weight" actions={actions}>
      <Loaded resource={resource}>
        {(data) => <Flames flames={data} highlight={highlight} />}
      </Loaded>
    </Panel>
  );
}

export const functionsTabs: ReportTab[] = [
  { id: "functions", title: "Functions", tables: ["functions"], View: Functions },
  {
    id: "flame",
    title: "Flame graph",
    tables: [],
    available: (report) => report.views.includes("flame"),
    View: FlameGraph,
  },
];
