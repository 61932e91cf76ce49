// A trace's tables under the scope: as figures for a sentence or a picture, and on screen.
import { Segmented, Select, type Option } from "../../components/controls";
import { Table, type TableProps } from "../../components/table";
import type { TableDocument } from "../../data/documents";
import { tablePath } from "../../data/paths";
import { useResource, type Resource } from "../../data/resource";
import { source } from "../../data/source";
import type { Query } from "../../lib/query";
import { setParams, useParam } from "../../lib/route";
import type { TabProps } from "../report/tab";

/** Asks for nothing when the report has no such table. */
export function useTable<R>(
  { report, scope }: TabProps,
  name: string,
  query: Query = {},
): Resource<TableDocument<R>> {
  const path = tablePath(report.id, name, { ...scope, limit: 0, ...query });
  return useResource(report.tables.includes(name) ? path : null);
}

export function sumOf<R>(rows: R[], figure: (row: R) => number | null): number {
  return rows.reduce((sum, row) => sum + (figure(row) ?? 0), 0);
}

export interface TableSpec extends Pick<TableProps, "rowHref" | "columns" | "cells"> {
  name: string;
  title: string;
  /** Values of `by`; "" is the table's own grouping. */
  groupings?: Option[];
}

/** A table, with the choice of how its rows are grouped. */
export function GroupedTable({ report, scope, spec }: TabProps & { spec: TableSpec }) {
  const { name, title, groupings = [], ...options } = spec;
  const [by] = useParam(`${name}.by`);
  const offered = groupings.filter(({ value }) =>
    source.has(tablePath(report.id, name, { ...scope, by: value })),
  );
  // The column that was sorted by may not exist in another grouping.
  const regroup = (value: string) => setParams({ [`${name}.by`]: value, [`${name}.sort`]: null });
  const toolbar = offered.length > 1 && (
    <Select label="Group by" value={by} options={offered} onChange={regroup} />
  );
  const path = tablePath(report.id, name, scope);
  return <Table key={name} path={path} label={title} toolbar={toolbar} {...options} />;
}

/** One of several tables: that which the URL's `table` names, else the first that the report has. */
export function TableChoice({ specs, ...tab }: TabProps & { specs: TableSpec[] }) {
  const present = specs.filter(({ name }) => tab.report.tables.includes(name));
  const [chosen, choose] = useParam("table");
  const spec = present.find(({ name }) => name === chosen) ?? present[0];
  const options = present.map(({ name, title }) => ({ value: name, title }));
  return (
    <div class="stack tight">
      {present.length > 1 && (
        <div>
          <Segmented label="Table" value={spec.name} options={options} onChange={choose} />
        </div>
      )}
      <GroupedTable {...tab} spec={spec} />
    </div>
  );
}
