// Links into a report. Those within the report on screen keep its scope.
import type { ReportDocument } from "../../data/documents";
import { source } from "../../data/source";
import { splitQuery, type Query } from "../../lib/query";
import { href } from "../../lib/route";
import { scopeIn, type Scope } from "./scope";

function keptScope(id: string): Scope {
  const [path, params] = splitQuery(location.hash);
  return path.split("/")[2] === id ? scopeIn(params) : {};
}

/** reportHref(id, { tab: "timeline" }) */
export function reportHref(id: string, query?: Query): string {
  return href(`reports/${id}`, { ...keptScope(id), ...query });
}

/** The Kernel screen, for a canonical name. */
export function kernelHref(id: string, name: string): string {
  return href(`reports/${id}/kernel`, { ...keptScope(id), name });
}

/** The timeline around a span of time, when the report has one. */
export function timelineHref(report: ReportDocument, query: Query): string | undefined {
  const hasTimeline = source.live && report.views.includes("timeline");
  return hasTimeline ? reportHref(report.id, { tab: "timeline", ...query }) : undefined;
}
