// Each series' latest value beside its baseline.
import { Table } from "../../components/table";
import type { TableProps } from "../../components/table/props";
import type { LatestRow } from "./documents";
import { Change, formatChange, VerdictBadge } from "./verdict";

const FIGURES = ["case", "metric", "value", "unit", "baseline", "change_percent", "verdict"];

interface LatestProps extends TableProps<LatestRow> {
  /** The keys that follow the figures. */
  more: string[];
}

export function LatestValues({ more, ...props }: LatestProps) {
  return (
    <Table<LatestRow>
      label="Latest values"
      columns={[...FIGURES, ...more]}
      widths={{ verdict: 150 }}
      cells={{
        change_percent: (row) => <Change of={row} />,
        step_percent: (row) => formatChange(row.step_percent),
        verdict: (row) => <VerdictBadge of={row} />,
      }}
      {...props}
    />
  );
}
