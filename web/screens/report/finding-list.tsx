// A report's findings, each linked to its rows in the tab that shows them.
import { Findings } from "../../components/findings";
import type { Finding, ReportDocument } from "../../data/documents";
import type { Query } from "../../lib/query";
import { traceDetails } from "../trace/details";
import { reportHref, timelineHref } from "./links";
import { ALL, SCOPE_KEYS } from "./scope";
import { tabsOf } from "./tabs";

const NOT_FOR_THE_TABLE: string[] = [...SCOPE_KEYS, "at_ns", "until_ns"];

/** A finding's own scope replaces the reader's, so that the rows show the figures that it quotes. */
function scopeOf({ query }: Finding, report: ReportDocument): Query {
  const scope: Query = Object.fromEntries(SCOPE_KEYS.map((key) => [key, query?.[key]]));
  const hasDevices = traceDetails(report).devices.length > 1;
  return { ...scope, rank: scope.rank ?? (hasDevices ? ALL : null) };
}

function rowsHref(finding: Finding, report: ReportDocument): string | undefined {
  const { table, query } = finding;
  if (!table || !report.tables.includes(table)) return undefined;
  const tab = tabsOf(report).find(({ tables }) => tables.includes(table))?.id ?? "tables";
  const own = Object.entries(query ?? {}).filter(([key]) => !NOT_FOR_THE_TABLE.includes(key));
  const state = Object.fromEntries(own.map(([key, value]) => [`${table}.${key}`, value]));
  return reportHref(report.id, { ...scopeOf(finding, report), ...state, tab, table });
}

function momentHref(finding: Finding, report: ReportDocument): string | undefined {
  const { at_ns: from, until_ns: to } = finding.query ?? {};
  if (from === undefined) return undefined;
  return timelineHref(report, { ...scopeOf(finding, report), view_from: from, view_to: to });
}

export function FindingList({ report }: { report: ReportDocument }) {
  return (
    <Findings
      findings={report.findings}
      rowsHref={(finding) => rowsHref(finding, report)}
      timelineHref={(finding) => momentHref(finding, report)}
    />
  );
}
