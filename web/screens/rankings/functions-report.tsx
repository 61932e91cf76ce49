// A function profile.
import { Table } from "../../components/table";
import { tablePath } from "../../data/paths";
import type { ReportTab, TabProps } from "../report/tab";

function Functions({ report, scope }: TabProps) {
  return <Table path={tablePath(report.id, "functions", scope)} />;
}

export const functionsTabs: ReportTab[] = [
  { id: "functions", title: "Functions", tables: ["functions"], View: Functions },
];
