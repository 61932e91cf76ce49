// Any table of the report, as it is.
import { Select } from "../../components/controls";
import { Table } from "../../components/table";
import { tablePath } from "../../data/paths";
import { formatName } from "../../lib/format";
import { useParam } from "../../lib/route";
import type { ReportTab, TabProps } from "./tab";

function AllTables({ report, scope }: TabProps) {
  const [name, setName] = useParam("table", report.tables[0]);
  const options = report.tables.map((table) => ({ value: table, title: formatName(table) }));
  const chooser = <Select label="Table" value={name} options={options} onChange={setName} />;
  return <Table key={name} path={tablePath(report.id, name, scope)} toolbar={chooser} />;
}

export const allTablesTab: ReportTab = {
  id: "tables",
  title: "All tables",
  tables: [],
  available: (report) => report.tables.length > 0,
  scoped: true,
  View: AllTables,
};
