// The times file: latency against run number, and its percentiles.
import { Chart } from "../../components/charts/chart";
import { Panel } from "../../components/layout";
import { Empty, Loaded } from "../../components/states";
import { Table } from "../../components/table";
import { formatCount, formatNumber, formatPlural } from "../../lib/format";
import { formatMs, useBackendTable, useBackendView, type Subject } from "./data";

const CHART_HEIGHT = 280;

export function Latency(subject: Subject) {
  const runs = useBackendView<number[]>(subject, "engine-runs");
  const percentiles = useBackendTable(subject, "engine-latency");
  const { median_ms: median, p99_ms, timed_runs, throughput } = subject.backend.timing;
  if (median === null) {
    return (
      <Empty title="This backend has no times file">
        Add <code>--exportTimes=times.json</code> to trtexec.
      </Empty>
    );
  }
  return (
    <>
      <p class="headline">
        Over {formatPlural(timed_runs, "run")} the median latency is {formatMs(median)}, and 99%
        finish within {formatMs(p99_ms)}: {formatNumber(throughput)} inferences a second.
      </p>
      <Panel title="Latency of each run" about="warm-up left out">
        <Loaded resource={runs}>
          {(values) => (
            <Chart
              label="Latency against run number"
              height={CHART_HEIGHT}
              x={values.map((_, index) => index + 1)}
              series={[{ label: "Latency", values }]}
              xAxis={{ label: "Run", format: formatCount, whole: true }}
              yAxis={{ label: "ms", format: formatNumber }}
              markers={[{ y: median, label: "median" }]}
            />
          )}
        </Loaded>
      </Panel>
      <Panel title="Percentiles">
        <Loaded resource={percentiles}>
          {(table) => <Table document={table} hide={["backend"]} />}
        </Loaded>
      </Panel>
    </>
  );
}
