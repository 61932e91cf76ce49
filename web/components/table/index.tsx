// The one table. It draws any table document, and keeps its sort and filter in the URL.
import "./table.css";
import { useMemo, useRef, useState } from "preact/hooks";
import type { Column, Row } from "../../data/documents";
import { useAction } from "../../data/resource";
import { formatCount, formatPlural } from "../../lib/format";
import { splitQuery, withQuery, type Query } from "../../lib/query";
import { setParams, useRoute } from "../../lib/route";
import { downloadText } from "../../lib/save";
import { CopyButton, SearchBox } from "../controls";
import { Icon } from "../icon";
import { Empty, Loading, Problem, Sentence } from "../states";
import { blankKeys, splitColumns } from "./columns";
import { Grid, MOST_ROWS } from "./grid";
import type { TableProps } from "./props";
import { RowDialog } from "./row-dialog";
import { useRows, type Rows } from "./rows";
import { toCsv, toMarkdown } from "./text";

export type { TableProps };

/** What the URL says about one table: its ID.NAME parameters, by NAME. */
export function useTableState(id: string): [Record<string, string>, (changes: Query) => void] {
  const prefix = `${id}.`;
  const own = [...useRoute().params].filter(([name]) => name.startsWith(prefix));
  const state = Object.fromEntries(own.map(([name, value]) => [name.slice(prefix.length), value]));
  function change(changes: Query) {
    const prefixed = Object.entries(changes).map(([name, value]) => [prefix + name, value]);
    setParams(Object.fromEntries(prefixed), { replace: true });
  }
  return [state, change];
}

/** As of the unfiltered table, so that columns do not come and go while the reader types. */
function useBlankKeys({ data, loading }: Rows, isFiltered: boolean, preview?: number): string[] {
  const keys = useRef<string[]>([]);
  const isAllAtHand = data && (preview || data.rows.length === data.total);
  const latest = useMemo(() => (isAllAtHand ? blankKeys(data) : []), [data]);
  if (!isFiltered && !loading) keys.current = latest;
  return keys.current.filter((key) => latest.includes(key) || data?.total === 0);
}

function Exports({ id, rows, columns }: { id: string; rows: Rows; columns: Column[] }) {
  const download = useAction();
  const markdown = async () => toMarkdown(columns, (await rows.whole()).rows);
  const saveCsv = async () => downloadText(`${id}.csv`, toCsv(await rows.whole()), "text/csv");
  return (
    <>
      <CopyButton label="Copy as Markdown" caption="Markdown" text={markdown} />
      <button
        class="quiet"
        aria-label="Download as CSV"
        title={download.error?.message ?? "Download as CSV"}
        disabled={download.busy}
        onClick={() => download.run(saveCsv)}
      >
        <Icon name="download" />
        {download.error ? <span class="bad">Not saved</span> : "CSV"}
      </button>
    </>
  );
}

function NoRows({ filter, note, empty }: { filter?: string; note?: string | null } & TableProps) {
  if (filter) return <Empty title={`No row matches “${filter}”`} />;
  if (empty) return <>{empty}</>;
  return <Empty title="Nothing to list">{note && <Sentence text={note} />}</Empty>;
}

function rowCount(total: number): string {
  const all = formatPlural(total, "row");
  return total > MOST_ROWS ? `First ${formatCount(MOST_ROWS)} of ${all}` : all;
}

export function Table<R = Row>(props: TableProps<R>) {
  // Callers may name their row's type; inside, a row is whatever its columns say.
  const given = props as unknown as TableProps;
  const [opened, setOpened] = useState<Row | null>(null);
  const options = { ...given, onOpen: setOpened };
  const { path = "", document: held, preview } = options;
  const id = options.id ?? held?.name ?? splitQuery(path)[0].replace(/.*\//, "");
  const [state, change] = useTableState(id);
  const { detail, ...arrangement } = preview ? ({} as typeof state) : state;
  const question = withQuery(path, arrangement);
  const rows = useRows(question, held, preview);
  const table = rows.data;
  const blank = useBlankKeys(rows, Boolean(arrangement.q), preview);
  const [first, details] = splitColumns(table?.columns ?? [], options, blank);
  const columns = detail ? [...first, ...details] : first;
  const hasRows = table !== undefined && table.total > 0;
  const sort = splitQuery(question)[1].get("sort") ?? "";
  const onSort = preview ? undefined : (next: string) => change({ sort: next });

  return (
    <div class="table" data-table={id}>
      {!preview && (hasRows || rows.loading || state.q || options.toolbar) && (
        <div class="table-tools row">
          <SearchBox label="Filter rows" value={state.q ?? ""} onChange={(q) => change({ q })} />
          {options.toolbar}
          <span class="muted figure" role="status">
            {table && rowCount(table.total)}
          </span>
          <div class="push-right">
            {details.length > 0 && (
              <button
                class="quiet"
                aria-pressed={Boolean(detail)}
                onClick={() => change({ detail: detail ? null : 1 })}
              >
                <Icon name="columns" />
                All columns
              </button>
            )}
            {hasRows && <Exports id={id} rows={rows} columns={columns} />}
          </div>
        </div>
      )}
      {rows.error && <Problem error={rows.error} />}
      {!table && !rows.error && <Loading />}
      {table && !hasRows && (
        <NoRows filter={arrangement.q} note={table.note} empty={options.empty} />
      )}
      {hasRows && <Grid {...{ options, table, rows, columns, question, sort, onSort }} />}
      {opened && table && (
        <RowDialog row={opened} columns={[...first, ...details]} onClose={() => setOpened(null)} />
      )}
      {table?.left_out && !preview ? (
        <p class="table-note muted small">
          This exported copy leaves out the last {formatPlural(table.left_out, "row")}.
        </p>
      ) : null}
      {hasRows && table.note && !preview && (
        <p class="table-note muted small">
          <Sentence text={table.note} />
        </p>
      )}
    </div>
  );
}
