// The layers of a repeated range.
import { Table } from "../../components/table";
import { tablePath } from "../../data/paths";
import type { ReportTab, TabProps } from "../report/tab";

function Layers({ report, scope }: TabProps) {
  return <Table path={tablePath(report.id, "layers", scope)} />;
}

export const layersTabs: ReportTab[] = [
  { id: "layers", title: "Layers", tables: ["layers"], scoped: true, View: Layers },
];
