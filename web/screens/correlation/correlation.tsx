// Timelines against a reference: the duration and the end of each kernel.
import { useMemo } from "preact/hooks";
import { Chart } from "../../components/charts/chart";
import { Select } from "../../components/controls";
import { Panel } from "../../components/layout";
import { Empty, Loaded, Sentence } from "../../components/states";
import { Table } from "../../components/table";
import { useResource } from "../../data/resource";
import { source } from "../../data/source";
import { formatCount, formatNumber, formatPercent, formatSigned } from "../../lib/format";
import { withQuery } from "../../lib/query";
import { setParams, useRoute } from "../../lib/route";
import { alignRows, withoutReference, type Aligned, type CorrelationDocument } from "./series";

const NS_PER_US = 1000;
const CHART_HEIGHT = 220;
const LABEL_LENGTH = 13;
const TABLE_ROWS = 12;

function Headline({ series: [reference, ...targets] }: CorrelationDocument) {
  if (targets.length === 0)
    return <p class="headline">{reference.name} is the only timeline; add another to correlate.</p>;
  const distance = ({ change_percent }: typeof reference) => Math.abs(change_percent ?? 0);
  const furthest = targets.reduce((most, target) =>
    distance(target) > distance(most) ? target : most,
  );
  return (
    <p class="headline">
      {targets.length > 1 && "Furthest from the reference: "}
      <strong>{furthest.name}</strong> shares {formatCount(furthest.matched)} of its{" "}
      {formatCount(furthest.items)} kernels with <strong>{reference.name}</strong>
      {furthest.change_percent !== null && (
        <>
          , and their time differs by{" "}
          <strong>{formatSigned(furthest.change_percent, formatPercent)}</strong>
        </>
      )}
      .
    </p>
  );
}

interface LinesProps {
  title: string;
  about: string;
  figure: "duration_ns" | "end_ns";
  correlation: CorrelationDocument;
  aligned: Aligned;
}

function Lines({ title, about, figure, correlation, aligned }: LinesProps) {
  const referenceNames = new Map(aligned.rows[0].map((row) => [row?.x, row?.short_name]));
  function label(x: number): string {
    const name = referenceNames.get(x) ?? "";
    return name.length > LABEL_LENGTH ? `${name.slice(0, LABEL_LENGTH - 1)}…` : name;
  }
  const series = correlation.series.map(({ name }, index) => ({
    label: name,
    values: aligned.rows[index].map((row) => (row ? row[figure] / NS_PER_US : null)),
  }));
  const namesAt = (index: number) =>
    new Set(aligned.rows.flatMap((rows) => rows[index]?.short_name ?? []));
  return (
    <Panel title={title} about={about}>
      <Chart
        label={`${title} of each kernel, in microseconds`}
        height={CHART_HEIGHT}
        x={aligned.x}
        series={series}
        xAxis={{ whole: true, format: label }}
        yAxis={{ zero: true, format: (us) => `${formatNumber(us)} µs` }}
        describe={(index) => [...namesAt(index)].join(", ")}
      />
    </Panel>
  );
}

function Timelines({ timelines, series }: CorrelationDocument) {
  const options = timelines.map((title, index) => ({ value: String(index + 1), title }));
  const target = useRoute().params.get("target") ?? "";
  const reference = String(series[0].number);
  return (
    <div class="row">
      <Select
        label="Reference"
        value={reference}
        options={options}
        onChange={(number) => setParams({ reference: number, target: null })}
      />
      <Select
        label="Beside it"
        value={target}
        options={[
          { value: "", title: "All others" },
          ...options.filter(({ value }) => value !== reference),
        ]}
        onChange={(number) => setParams({ target: number })}
      />
    </div>
  );
}

function Charts({ correlation }: { correlation: CorrelationDocument }) {
  const aligned = useMemo(() => alignRows(correlation), [correlation]);
  const listed = useMemo(() => withoutReference(correlation), [correlation]);
  const shared = { correlation, aligned };
  return (
    <>
      {source.live && <Timelines {...correlation} />}
      <Headline {...correlation} />
      <Lines
        title="Duration"
        about="drag to zoom, double-click to go back"
        figure="duration_ns"
        {...shared}
      />
      <Lines title="End" about="from the start of the first kernel" figure="end_ns" {...shared} />
      <Table document={listed} height={TABLE_ROWS} />
    </>
  );
}

/** `path` asks for a correlation table; the reference and the targets come from the URL. */
export function Correlation({ path }: { path: string }) {
  const { params } = useRoute();
  const chosen = { reference: params.get("reference"), target: params.getAll("target"), limit: 0 };
  const resource = useResource<CorrelationDocument>(withQuery(path, chosen));
  return (
    <Loaded resource={resource}>
      {(correlation) =>
        correlation.rows.length > 0 ? (
          <Charts correlation={correlation} />
        ) : (
          <Empty title="No kernels to correlate">
            <Sentence text={correlation.note ?? ""} />
          </Empty>
        )
      }
    </Loaded>
  );
}
