// Latest benchmark values, their histories, and the sweeps among them. An exported file holds each
// answer once and whole, so there the paths have no query.
import "./benchmarks.css";
import { CodeBlock } from "../../components/code-block";
import { Segmented } from "../../components/controls";
import { Panel, ScreenHeader } from "../../components/layout";
import { Empty, Loaded } from "../../components/states";
import { apiUrl } from "../../data/http";
import { useResource } from "../../data/resource";
import { source } from "../../data/source";
import { formatCount } from "../../lib/format";
import { withQuery, type Query } from "../../lib/query";
import { hrefWith, useParam, useRoute } from "../../lib/route";
import { ReportFilters, useReportFilter } from "../reports/filters";
import type { ChartList, LatestRow, LatestTable, SeriesList } from "./documents";
import { HistoryDetail, HistoryGrid } from "./histories";
import { LatestValues } from "./latest-table";
import { ChartGrid } from "./result-charts";

const SHOWN_HISTORIES = 3;
const SHOWN_CHARTS = 12;
const TABLE_ROWS = 12;
const METRIC_CHOICES = [
  { value: "headline", title: "Headline metrics" },
  { value: "all", title: "All metrics" },
];

const pathOf = (path: string, query: Query) => (source.live ? withQuery(path, query) : path);

/** The suite and metric only spare the server from reading other series. */
const seriesHref = ({ series, suite, metric }: Pick<LatestRow, "series" | "suite" | "metric">) =>
  hrefWith({ series, suite, metric });

function OneHistory({ id }: { id: string }) {
  const { params } = useRoute();
  const query = { series: id, suite: params.get("suite"), metric: params.get("metric") };
  const resource = useResource<SeriesList>(pathOf("benchmarks/series", query));
  const closeHref = hrefWith({ series: null, suite: null, metric: null });
  function draw(list: SeriesList) {
    const series = list.series.find((one) => one.series === id);
    if (series) return <HistoryDetail series={series} closeHref={closeHref} />;
    if (resource.loading) return null;
    return (
      <Empty title="This history is not here">
        Its runs were deleted or relabelled, or left out of this export.{" "}
        <a href={closeHref}>Show all histories</a>
      </Empty>
    );
  }
  return <Loaded resource={resource}>{draw}</Loaded>;
}

function Histories({ filter }: { filter: Query }) {
  const query = { ...filter, headline: 1, min_runs: 2, limit: SHOWN_HISTORIES };
  const resource = useResource<SeriesList>(pathOf("benchmarks/series", query));
  const shown = ({ series }: SeriesList) =>
    series.filter(({ points }) => points.length > 1).slice(0, SHOWN_HISTORIES);
  return (
    <Loaded resource={resource}>
      {(list) => <HistoryGrid list={shown(list)} hrefOf={seriesHref} />}
    </Loaded>
  );
}

function Charts({ filter }: { filter: Query }) {
  const [asked] = useParam("charts");
  const limit = Number(asked) || SHOWN_CHARTS;
  const resource = useResource<ChartList>(pathOf("benchmarks/charts", { ...filter, limit }));
  function draw({ charts, total }: ChartList) {
    const more = (source.live ? total : charts.length) - limit;
    return (
      <>
        <ChartGrid charts={charts.slice(0, limit)} />
        {more > 0 && (
          <a href={hrefWith({ charts: limit + 2 * SHOWN_CHARTS })}>
            More charts ({formatCount(more)})
          </a>
        )}
      </>
    );
  }
  return <Loaded resource={resource}>{draw}</Loaded>;
}

function Latest({ filter, selected }: { filter: Query; selected: string }) {
  const [metrics, setMetrics] = useParam("metrics", "headline");
  const choice = (
    <Segmented label="Metrics" value={metrics} options={METRIC_CHOICES} onChange={setMetrics} />
  );
  return (
    <Panel title="Latest values" about="against each series' baseline">
      <LatestValues
        path={pathOf("benchmarks", { ...filter, headline: metrics === "all" ? null : 1 })}
        more={["runs", "project", "hardware"]}
        height={TABLE_ROWS}
        rowHref={seriesHref}
        isSelected={(row) => row.series === selected}
        toolbar={source.live && choice}
      />
    </Panel>
  );
}

function NoResults() {
  const upload = new URL("upload/?project=NAME&label=branch:main", location.href);
  return (
    <Empty title="No benchmark results here yet">
      Upload the output of vLLM, SGLang, llama-bench, nccl-tests or another benchmark, a trace, or a
      CSV with the columns <code>case,metric,value,unit</code>. Runs of one project form a history.
      {source.live && <CodeBlock text={`curl -T result.json '${upload.href}'`} />}
    </Empty>
  );
}

export function BenchmarksScreen() {
  const { project, label } = useReportFilter();
  const filter = { project, label };
  const [selected] = useParam("series");
  const overview = useResource<LatestTable>(
    withQuery(pathOf("benchmarks", { ...filter, headline: 1 }), { limit: 1 }),
  );
  function draw({ total, headline }: LatestTable) {
    if (total === 0) return <NoResults />;
    return (
      <>
        <p class="headline">{headline}</p>
        {selected ? <OneHistory id={selected} /> : <Histories filter={filter} />}
        <Latest filter={filter} selected={selected} />
        <Charts filter={filter} />
      </>
    );
  }
  return (
    <>
      <ScreenHeader title="Benchmarks">
        {source.live && (
          <>
            <ReportFilters only={["project", "label"]} />
            <a class="button" href={apiUrl(withQuery("benchmarks/export/benchmarks.html", filter))}>
              Export HTML
            </a>
          </>
        )}
      </ScreenHeader>
      <Loaded resource={overview}>{draw}</Loaded>
    </>
  );
}
