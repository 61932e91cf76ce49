// A table's rows, fetched a page at a time as they come into view.
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { asError } from "../../data/api-error";
import { arrangeTable } from "../../data/arrange";
import type { Row, TableDocument } from "../../data/documents";
import { revision } from "../../data/http";
import { useResource, type Resource } from "../../data/resource";
import { source } from "../../data/source";
import { splitQuery, withQuery } from "../../lib/query";

const PAGE_ROWS = 200;

export interface Rows extends Resource<TableDocument> {
  /** The path with its sort and filter: when it changes, these are other rows. */
  question: string;
  /** Has holes where pages have not arrived. */
  rows: (Row | undefined)[];
  /** Asks for the rows from `first` up to `end`. */
  need(first: number, end: number): void;
  /** The table with every row, for copying. */
  whole(): Promise<TableDocument>;
}

/** `path` holds the sort and the filter; with `held`, they are applied here. */
export function useRows(path: string, held: TableDocument | undefined, limit?: number): Rows {
  const pageRows = limit ?? (source.live ? PAGE_ROWS : 0);
  const fetched = useResource<TableDocument>(held ? null : withQuery(path, { limit: pageRows }));
  const arranged = useMemo(
    () => held && arrangeTable(held, splitQuery(withQuery(path, { limit }))[1]),
    [held, path, limit],
  );
  const data = arranged ?? fetched.data;
  const pages = useMemo(() => ({ rows: [...(data?.rows ?? [])], asked: new Set([0]) }), [data]);
  const [, setArrivals] = useState(0);
  const [pageError, setPageError] = useState<Error | undefined>(undefined);
  useLayoutEffect(() => setPageError(undefined), [path, revision.use()]);

  async function fetchPage(page: number) {
    pages.asked.add(page);
    const offset = page * PAGE_ROWS;
    const reply = await source.get<TableDocument>(withQuery(path, { offset, limit: PAGE_ROWS }));
    reply.rows.forEach((row, index) => (pages.rows[offset + index] = row));
    setArrivals((count) => count + 1);
  }

  function need(first: number, end: number) {
    if (fetched.loading || !data || data.rows.length >= data.total) return;
    for (let page = Math.floor(first / PAGE_ROWS); page * PAGE_ROWS < end; page++) {
      if (!pages.asked.has(page)) fetchPage(page).catch((error) => setPageError(asError(error)));
    }
  }

  return {
    question: path,
    data,
    error: fetched.error ?? pageError,
    loading: fetched.loading,
    rows: pages.rows,
    need,
    whole: async () => arranged ?? source.get<TableDocument>(withQuery(path, { limit: 0 })),
  };
}
