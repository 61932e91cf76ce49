// One row with every value in full: what a line of the table has no room for.
import type { Column, Row } from "../../data/documents";
import { formatCell } from "../../lib/format";
import { Facts } from "../layout";
import { Dialog } from "../overlays";
import { nameColumn } from "./columns";

interface RowDialogProps {
  row: Row;
  columns: Column[];
  onClose: () => void;
}

function fullValue(value: unknown, { type }: Column) {
  if (value === null || value === undefined) return null;
  const isLongList = Array.isArray(value) && value.some((item) => typeof item !== "number");
  if (!isLongList) return formatCell(value, type);
  return value.map((item, index) => <div key={index}>{formatCell(item, type)}</div>);
}

export function RowDialog({ row, columns, onClose }: RowDialogProps) {
  const name = nameColumn(columns);
  return (
    <Dialog title={formatCell(row[name.key], name.type)} reading onClose={onClose}>
      <Facts facts={columns.map((column) => [column.title, fullValue(row[column.key], column)])} />
    </Dialog>
  );
}
