// How the launch queue and the copies' bandwidth change over time.
import { Chart, type Series } from "../../components/charts/chart";
import { Panel } from "../../components/layout";
import { viewPath } from "../../data/paths";
import { useResource } from "../../data/resource";
import { formatCount, formatNumber, formatTime, type Formatter } from "../../lib/format";
import type { TabProps } from "../report/tab";

export const CHART_HEIGHT = 160;

/** One value for each of a run of equal periods. */
interface Rates {
  from_ns: number;
  each_ns: number;
  queue_length: (number | null)[] | null;
  /** By the direction of the copies. */
  bandwidth_gb_s: Record<string, (number | null)[]>;
}

interface RatePanelProps {
  title: string;
  /** By default, the names of the series. */
  about?: string;
  format: Formatter;
  seriesOf: (rates: Rates) => Series[];
}

function RatePanel({ report, scope, title, about, format, seriesOf }: TabProps & RatePanelProps) {
  const path = report.views.includes("rates") ? viewPath(report.id, "rates", scope) : null;
  const rates = useResource<Rates>(path).data;
  const series = rates ? seriesOf(rates).filter(({ values }) => values.some(Boolean)) : [];
  if (!rates || series.length === 0) return null;
  return (
    <Panel title={title} about={about ?? series.map(({ label }) => label).join(", ")}>
      <Chart
        label={`${title} over time`}
        height={CHART_HEIGHT}
        x={series[0].values.map((_, index) => rates.from_ns + index * rates.each_ns)}
        series={series.map((one) => ({ ...one, kind: "steps" }))}
        xAxis={{ format: formatTime }}
        yAxis={{ format, whole: format === formatCount }}
      />
    </Panel>
  );
}

export function QueuePanel(tab: TabProps) {
  return (
    <RatePanel
      {...tab}
      title="Launch queue"
      about="near zero, the GPU waits for the host"
      format={formatCount}
      seriesOf={(rates) => [{ label: "Queued", values: rates.queue_length ?? [] }]}
    />
  );
}

export function BandwidthPanel(tab: TabProps) {
  return (
    <RatePanel
      {...tab}
      title="Copy bandwidth"
      format={(value) => `${formatNumber(value)} GB/s`}
      seriesOf={(rates) =>
        Object.entries(rates.bandwidth_gb_s).map(([label, values]) => ({ label, values }))
      }
    />
  );
}
