// Every tab that a report can have, in order. The first that it has is the one it opens on.
import type { ReportDocument } from "../../data/documents";
import { benchmarkTabs } from "../benchmarks/report-tabs";
import { ranksTabs } from "../compare/ranks";
import { engineTabs } from "../engine";
import { layersTabs } from "../layers";
import { functionsTabs } from "../rankings/functions-report";
import { timelineTabs } from "../timeline";
import { allTablesTab } from "./all-tables";
import type { ReportTab } from "./tab";

const TABS: ReportTab[] = [
  ...timelineTabs,
  ...layersTabs,
  ...ranksTabs,
  ...engineTabs,
  ...benchmarkTabs,
  ...functionsTabs,
  allTablesTab,
];

export function tabsOf(report: ReportDocument): ReportTab[] {
  const hasTable = (name: string) => report.tables.includes(name);
  return TABS.filter((tab) => tab.available?.(report) ?? tab.tables.some(hasTable));
}
