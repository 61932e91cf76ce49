// The host's side: operators, annotated ranges, and the kernel sequences that repeat.
import { BarList } from "../../components/charts/bars";
import { Panel, Subject } from "../../components/layout";
import { seriesColor } from "../../lib/colors";
import { formatDuration } from "../../lib/format";
import type { ReportTab, TabProps } from "../report/tab";
import { TableChoice, useTable, type TableSpec } from "./tables";

const BARS_DRAWN = 6;

interface OperatorRow {
  name: string;
  self_ns: number | null;
  gpu_ns: number | null;
}

type Figure = "self_ns" | "gpu_ns";

const SPECS: TableSpec[] = [
  {
    name: "ops",
    title: "Operators",
    groupings: [
      { value: "", title: "Name" },
      { value: "shape", title: "Name and input shapes" },
    ],
  },
  {
    name: "ranges",
    title: "Ranges",
    groupings: [
      { value: "", title: "Text" },
      { value: "family", title: "Family" },
    ],
  },
  { name: "sequences", title: "Frequent sequences" },
];

function useLeaders(tab: TabProps, figure: Figure) {
  const table = useTable<OperatorRow>(tab, "ops", { sort: `-${figure}`, limit: BARS_DRAWN }).data;
  const color = seriesColor(figure === "gpu_ns" ? 0 : 1);
  return (table?.rows ?? [])
    .map((row) => ({ label: row.name, value: row[figure] ?? 0, color }))
    .filter((part) => part.value > 0);
}

function Operators(tab: TabProps) {
  const gpu = useLeaders(tab, "gpu_ns");
  const host = useLeaders(tab, "self_ns");
  const sides = [
    { parts: gpu, title: "GPU time launched", claim: "launches the most GPU work" },
    { parts: host, title: "Own time on the host", claim: "takes the most host time" },
  ].filter(({ parts }) => parts.length > 0);
  return (
    <>
      {sides.length > 0 && (
        <>
          <p class="headline">
            {sides.map(({ parts: [first], claim }) => (
              <span key={claim}>
                <Subject name={first.label} /> {claim}, {formatDuration(first.value)}.{" "}
              </span>
            ))}
          </p>
          <div class="columns">
            {sides.map(({ parts, title }) => (
              <Panel key={title} title={title}>
                <BarList parts={parts} format={formatDuration} total={null} />
              </Panel>
            ))}
          </div>
        </>
      )}
      <TableChoice {...tab} specs={SPECS} />
    </>
  );
}

export const operatorsTab: ReportTab = {
  id: "operators",
  title: "Operators",
  tables: SPECS.map(({ name }) => name),
  scoped: true,
  View: Operators,
};
