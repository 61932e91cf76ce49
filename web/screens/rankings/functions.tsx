// Hot functions, of one report or of many.
import { Facts, Panel, Subject } from "../../components/layout";
import { Empty, Loaded, Notice, Sentence } from "../../components/states";
import { Table } from "../../components/table";
import { useResource } from "../../data/resource";
import { seriesColor } from "../../lib/colors";
import { formatPercent, formatPlural } from "../../lib/format";
import { withQuery } from "../../lib/query";
import { reportHref } from "../report/links";
import type { FunctionRanking, FunctionSource, RankedFunction } from "./documents";
import { formatRatio, rankedCells, rankedWidths, ScoreBars, topOf, useCut } from "./ranked";

const SHOWN_SOURCES = 50;

function Headline({ ranking }: { ranking?: FunctionRanking }) {
  const top = ranking?.rows[0];
  if (!ranking || !top) return null;
  const cost = ranking.sources.find((source) => source.label === top.source)?.cost;
  const comparison =
    top.ratio === null ? "" : `, at ${formatRatio(top.ratio)} the reference's ${cost}`;
  return (
    <p class="headline">
      <Subject name={top.name} /> ranks first: {formatPercent(top.share)} of {top.source}
      {comparison}.
    </p>
  );
}

function aboutSource(source: FunctionSource): string {
  const match = source.cost
    ? `${formatPercent(source.matched_share)} matched in ${source.reference} (${source.cost})`
    : "no reference";
  const skipped = source.skipped_lines
    ? `${formatPlural(source.skipped_lines, "line")} skipped`
    : "";
  return [formatPlural(source.functions, "function"), match, skipped].filter(Boolean).join(" · ");
}

/** The columns in which some row has something to say. */
function columnsOf({ rows, sources }: FunctionRanking): string[] {
  const compared = sources.some((source) => source.cost) ? ["score", "ratio", "match"] : [];
  const figures = ["total_share", "recoverable_share", "tier", "bytes", "reference_bytes"];
  const filled = [...figures, "report_name"].filter((key) =>
    rows.some((row) => (Reflect.get(row, key) ?? null) !== null),
  );
  return ["name", "share", ...compared, ...filled, ...(sources.length > 1 ? ["source"] : [])];
}

function Ranking({ ranking }: { ranking: FunctionRanking }) {
  if (ranking.rows.length === 0) {
    const advice = ranking.note && <Sentence text={ranking.note} />;
    return <Empty title="No function to rank">{advice}</Empty>;
  }
  const labels = ranking.sources.map((source) => source.label);
  const href = (row: RankedFunction) => row.report && reportHref(row.report);
  const isCompared = ranking.rows.some((row) => row.ratio !== null);
  return (
    <>
      {ranking.note && <Notice>{ranking.note}</Notice>}
      <Panel
        title="Top functions"
        about={isCompared ? "share × cost ratio; the pale part is the excess" : "self share"}
      >
        <ScoreBars
          rows={ranking.rows}
          label={(row) => (labels.length > 1 ? `${row.name} · ${row.source}` : row.name)}
          color={(row) => seriesColor(labels.indexOf(row.source))}
          href={href}
        />
      </Panel>
      <Panel title="Ranking" about={topOf(ranking)}>
        <Table<RankedFunction>
          document={ranking}
          columns={columnsOf(ranking)}
          cells={rankedCells}
          widths={rankedWidths}
          rowHref={href}
        />
      </Panel>
      <Panel title="Sources" about="each weighs 100, however long it ran">
        <Facts
          facts={ranking.sources.slice(0, SHOWN_SOURCES).map((s) => [s.label, aboutSource(s)])}
        />
      </Panel>
    </>
  );
}

/** `path` gives a `functions` table. */
export function FunctionRankingView({ path }: { path: string }) {
  const { cut, control } = useCut();
  const resource = useResource<FunctionRanking>(withQuery(path, cut));
  return (
    <>
      <Headline ranking={resource.data} />
      {control && <div class="row">{control}</div>}
      <Loaded resource={resource}>{(ranking) => <Ranking ranking={ranking} />}</Loaded>
    </>
  );
}
