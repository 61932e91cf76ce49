// Everything about one table that its parts draw from.
import { useMemo, useRef } from "preact/hooks";
import { splitQuery, withQuery, type Query } from "../../lib/query";
import { setParams, useRoute } from "../../lib/route";
import { blankKeys, splitColumns } from "./columns";
import type { TableProps } from "./props";
import { useRows, type Rows } from "./rows";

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

export function useTableModel(options: TableProps) {
  const { path = "", document: held, preview } = options;
  const id = options.id ?? held?.name ?? splitQuery(path)[0].replace(/.*\//, "");
  const [state, change] = useTableState(id);
  const { detail, ...arrangement } = preview ? ({} as typeof state) : state;
  const rows = useRows(withQuery(path, arrangement), held, preview);
  const filter = arrangement.q ?? "";
  const blank = useBlankKeys(rows, filter !== "", preview);
  const [first, details] = splitColumns(rows.data?.columns ?? [], options, blank);
  const allColumns = [...first, ...details];
  return {
    id,
    options,
    rows,
    filter,
    sort: splitQuery(rows.question)[1].get("sort") ?? "",
    showsDetails: Boolean(detail),
    hasDetails: details.length > 0,
    columns: detail ? allColumns : first,
    allColumns,
    change,
  };
}

export type TableModel = ReturnType<typeof useTableModel>;
