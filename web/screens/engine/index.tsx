// A TensorRT engine report.
import { Table } from "../../components/table";
import { tablePath } from "../../data/paths";
import type { ReportTab, TabProps } from "../report/tab";

function Engine({ report, scope }: TabProps) {
  return <Table path={tablePath(report.id, "engine-layers", scope)} />;
}

export const engineTabs: ReportTab[] = [
  { id: "engine", title: "Engine", tables: ["engine-layers"], View: Engine },
];
