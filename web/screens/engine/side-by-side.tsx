// Backends beside each other: totals, time by precision and kind, and two of them layer by layer.
import { useMemo } from "preact/hooks";
import { BarList } from "../../components/charts/bars";
import { Segmented, Select } from "../../components/controls";
import { Panel } from "../../components/layout";
import { Loaded } from "../../components/states";
import { Table } from "../../components/table";
import type { Column, Row, TableDocument } from "../../data/documents";
import { tablePath } from "../../data/paths";
import { useResource } from "../../data/resource";
import { seriesColor } from "../../lib/colors";

import { setParams, useParam } from "../../lib/route";
import type { TabProps } from "../report/tab";
import { formatMs, useEngine, withRows } from "./data";
import type { EngineView, GroupRow, UsableBackend } from "./data";
import { Failures } from "./frame";

const MEASURES = [
  { value: "average_ms", title: "Time (ms)" },
  { value: "per_sample_ms", title: "Time per sample (ms)" },
  { value: "count", title: "Layers" },
];
const PAIR_FILTERS = [
  { value: "", title: "All" },
  { value: "precision", title: "Changed precision" },
  { value: "tactic", title: "Changed tactic" },
];
const CHANGE_TONES: Record<string, string> = { faster: "good", slower: "bad" };

/** A row for each group, and a column for each backend. */
function byBackend(groups: TableDocument<GroupRow>, measure: string): TableDocument {
  const labels = [...new Set(groups.rows.map((group) => group.backend))];
  const rows = new Map<string, Row>();
  for (const group of groups.rows) {
    const figure = { [`of ${group.backend}`]: group[measure as keyof GroupRow] };
    rows.set(group.name, { name: group.name, ...rows.get(group.name), ...figure });
  }
  const columns = [
    ...groups.columns.filter(({ key }) => key === "name"),
    ...labels.map((label): Column => ({ key: `of ${label}`, title: label, type: "number" })),
  ];
  return { name: groups.name, columns, rows: [...rows.values()], total: rows.size };
}

function GroupsPanel({ reportId, table, title }: Record<"reportId" | "table" | "title", string>) {
  const [measure, setMeasure] = useParam(`${table}-measure`, MEASURES[0].value);
  const groups = useResource<TableDocument<GroupRow>>(tablePath(reportId, table, { limit: 0 }));
  const choice = <Select label="Show" value={measure} options={MEASURES} onChange={setMeasure} />;
  return (
    <Panel title={title} actions={choice}>
      <Loaded resource={groups}>{(all) => <Table document={byBackend(all, measure)} />}</Loaded>
    </Panel>
  );
}

interface PairsProps {
  reportId: string;
  base: string;
  changed: string;
}

function Pairs({ reportId, base, changed }: PairsProps) {
  const [filter, setFilter] = useParam("changed");
  const query = { base_backend: base, new_backend: changed, limit: 0 };
  const pairs = useResource<TableDocument>(tablePath(reportId, "engine-pairs", query));
  const shown = useMemo(
    () => pairs.data && withRows(pairs.data, (row) => !filter || row[`${filter}_changed`] === true),
    [pairs.data, filter],
  );
  const change = (row: Row) => (
    <span class={CHANGE_TONES[String(row.change)]}>{`${row.change ?? ""}`}</span>
  );
  return (
    <Loaded resource={{ ...pairs, data: shown }}>
      {(table) => (
        <Table
          document={table}
          cells={{ change }}
          toolbar={
            <Segmented label="Pairs" value={filter} options={PAIR_FILTERS} onChange={setFilter} />
          }
        />
      )}
    </Loaded>
  );
}

/** Measured latency where all have it, so that like is compared with like. */
function timesOf(backends: UsableBackend[]): [basis: string, times: Map<string, number>] {
  const measured = backends.every(({ timing }) => timing.median_ms !== null);
  const times = new Map<string, number>();
  for (const { label, timing } of backends) {
    const ms = measured ? timing.median_ms : timing.layer_sum_ms;
    if (ms) times.set(label, ms);
  }
  return [measured ? "median latency" : "sum of layer times", times];
}

function verdict(base: string, changed: string, [basis, times]: ReturnType<typeof timesOf>) {
  const [before, after] = [times.get(base), times.get(changed)];
  if (!before || !after) return `${base} and ${changed} can be compared by their layers only.`;
  const ratio = Math.max(before / after, after / before).toFixed(2);
  const figures = `${formatMs(before)} → ${formatMs(after)} (${basis})`;
  return `${changed} is ${ratio} times as ${after > before ? "slow" : "fast"} as ${base}: ${figures}.`;
}

function Backends({ report, engine }: TabProps & { engine: EngineView }) {
  const usable = engine.backends.filter((backend) => backend.status !== "failed");
  const labels = usable.filter((backend) => backend.layer_count > 0).map(({ label }) => label);
  const [basis, times] = timesOf(usable);
  const slowestFirst = labels.toSorted((a, b) => (times.get(b) ?? 0) - (times.get(a) ?? 0));
  const [base] = useParam("base", slowestFirst[0]);
  const [changed] = useParam("new", slowestFirst.at(-1));
  const options = labels.map((label) => ({ value: label, title: label }));
  const choose = (first: string, second: string) =>
    setParams(first === second ? { base: changed, new: base } : { base: first, new: second });

  const parts = [...times].map(([label, value], at) => ({ label, value, color: seriesColor(at) }));
  const choices = (
    <>
      <Select label="Base" value={base} options={options} onChange={(to) => choose(to, changed)} />
      <Select label="New" value={changed} options={options} onChange={(to) => choose(base, to)} />
    </>
  );
  return (
    <>
      <Failures engine={engine} />
      <div class="row">
        <p class="headline">{verdict(base, changed, [basis, times])}</p>
        <div class="row push-right">{choices}</div>
      </div>
      <Panel title="Totals" about={`${basis}, as a share of the slowest`}>
        <BarList parts={parts} format={formatMs} total={Math.max(...times.values())} />
        <Table path={tablePath(report.id, "engine-backends")} />
      </Panel>
      {report.tables.includes("engine-precisions") && (
        <div class="columns">
          <GroupsPanel reportId={report.id} table="engine-precisions" title="By precision" />
          <GroupsPanel reportId={report.id} table="engine-kinds" title="By kind" />
        </div>
      )}
      <Panel title="Layer by layer" about="largest change first">
        <Pairs reportId={report.id} base={base} changed={changed} />
      </Panel>
    </>
  );
}

export function SideBySide(props: TabProps) {
  return (
    <Loaded resource={useEngine(props.report.id)}>
      {(engine) => <Backends {...props} engine={engine} />}
    </Loaded>
  );
}
