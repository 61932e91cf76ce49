// The first view of a trace: the answer, what to fix, and where the time went.
import { BarList, StackedBar } from "../../components/charts/bars";
import { Card, Cards, Panel } from "../../components/layout";
import { Empty } from "../../components/states";
import { Table } from "../../components/table";
import { tablePath } from "../../data/paths";
import {
  formatCount,
  formatDuration,
  formatPercent,
  formatPlural,
  percentOf,
} from "../../lib/format";
import { FindingList } from "../report/finding-list";
import { reportHref } from "../report/links";
import { Hints } from "../report/messages";
import type { ReportTab, TabProps } from "../report/tab";
import { hasGpuWork, type KernelRow } from "./details";
import { partsOfSpan, useDeviceTime, type DeviceTime } from "./device-time";
import { kernelLink, useCategories } from "./kernels";
import { StepsPanel } from "./steps";
import { sumOf, useTable } from "./tables";

const TOP_ROWS = 10;
const TOP_KERNEL_COLUMNS = [
  "short_name",
  "category",
  "share",
  "total_ns",
  "launches",
  "mean_ns",
  "op",
  "site",
];

function TimeCards({ time }: { time: DeviceTime }) {
  const share = (ns: number) => formatPercent(percentOf(ns, time.spanNs));
  const added = time.devices > 1 ? `${time.devices} devices added` : "first activity to last";
  return (
    <>
      <Card label="Span" value={formatDuration(time.spanNs)} note={added} />
      <Card label="GPU busy" value={share(time.busyNs)} note={formatDuration(time.busyNs)} />
      <Card label="GPU idle" value={share(time.idleNs)} note={formatDuration(time.idleNs)} />
      {time.communicationNs > 0 && (
        <Card
          label="Exposed communication"
          value={share(time.exposedNs)}
          note={`${formatDuration(time.exposedNs)} of ${formatDuration(time.communicationNs)}`}
        />
      )}
    </>
  );
}

function Figures({ time, ...tab }: TabProps & { time?: DeviceTime }) {
  const rows = useTable<KernelRow>(tab, "kernels", { by: "category" }).data?.rows;
  if (!rows?.length) return null;
  const isTrace = tab.report.tables.includes("breakdown");
  const gpuNs = sumOf(rows, (row) => row.total_ns);
  const launches = sumOf(rows, (row) => row.launches);
  return (
    <Cards>
      {time && <TimeCards time={time} />}
      <Card
        label="GPU time"
        value={formatDuration(gpuNs)}
        note={isTrace ? "all durations added" : "of the kernels listed"}
      />
      {launches > 0 && (
        <Card
          label="Launches"
          value={formatCount(launches)}
          note={`${formatDuration(gpuNs / launches)} on average`}
        />
      )}
    </Cards>
  );
}

function WhereTimeWent({ time, ...tab }: TabProps & { time?: DeviceTime }) {
  const categories = useCategories(tab);
  if (!categories) return null;
  return (
    <Panel title="Where the time went">
      {categories.length === 0 && <Empty title="No GPU work in this scope" />}
      {time && <StackedBar parts={partsOfSpan(time)} format={formatDuration} />}
      {categories.length > 0 && (
        <>
          <h3 class="muted">GPU time by category</h3>
          <BarList parts={categories} format={formatDuration} />
        </>
      )}
    </Panel>
  );
}

function TopRows(tab: TabProps) {
  const { report, scope } = tab;
  const link = (id: string) => <a href={reportHref(report.id, { tab: id })}>All {id}</a>;
  if (!hasGpuWork(report) && report.tables.includes("ops")) {
    return (
      <Panel title="Top operators" actions={link("operators")}>
        <Table path={tablePath(report.id, "ops", scope)} preview={TOP_ROWS} />
      </Panel>
    );
  }
  if (!hasGpuWork(report)) return null;
  return (
    <Panel title="Top kernels" actions={link("kernels")}>
      <Table
        path={tablePath(report.id, "kernels", scope)}
        preview={TOP_ROWS}
        columns={TOP_KERNEL_COLUMNS}
        rowHref={(row) => kernelLink(tab, row)}
      />
    </Panel>
  );
}

function Overview(tab: TabProps) {
  const { report, scope } = tab;
  const time = useDeviceTime(tab);
  const isNarrowed = Object.keys(scope).length > 0;
  const count = formatPlural(report.findings.length, "finding");
  const pictures = (
    <>
      {hasGpuWork(report) && <WhereTimeWent {...tab} time={time} />}
      <StepsPanel {...tab} />
    </>
  );
  return (
    <>
      <p class="headline">
        {isNarrowed && <span class="muted">Whole report: </span>}
        {report.headline}
      </p>
      <Figures {...tab} time={time} />
      {report.findings.length === 0 ? (
        <div class="columns">{pictures}</div>
      ) : (
        <div class="columns">
          <Panel
            title="What to look at"
            about={isNarrowed ? `${count} in the whole report` : count}
          >
            <FindingList report={report} />
          </Panel>
          <div class="stack fill">{pictures}</div>
        </div>
      )}
      <TopRows {...tab} />
      <Hints hints={report.hints} />
    </>
  );
}

export const overviewTab: ReportTab = {
  id: "overview",
  title: "Overview",
  tables: [],
  available: ({ kinds, tables }) =>
    tables.length > 0 && (kinds.includes("trace") || kinds.includes("triage-text")),
  scoped: true,
  View: Overview,
};
