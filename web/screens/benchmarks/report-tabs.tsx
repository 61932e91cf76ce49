// A benchmark report.
import { Table } from "../../components/table";
import { tablePath } from "../../data/paths";
import type { ReportTab, TabProps } from "../report/tab";

function Measurements({ report, scope }: TabProps) {
  return <Table path={tablePath(report.id, "measurements", scope)} />;
}

export const benchmarkTabs: ReportTab[] = [
  { id: "measurements", title: "Measurements", tables: ["measurements"], View: Measurements },
];
