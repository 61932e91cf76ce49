// The ranks of one run, side by side.
import { Table } from "../../components/table";
import { tablePath } from "../../data/paths";
import type { ReportTab, TabProps } from "../report/tab";

function Ranks({ report, scope }: TabProps) {
  return <Table path={tablePath(report.id, "ranks", scope)} />;
}

export const ranksTabs: ReportTab[] = [
  { id: "ranks", title: "Ranks", tables: ["ranks"], scoped: true, View: Ranks },
];
