// The rows of a correlation table as chart series over one axis.
import type { TableDocument } from "../../data/documents";

export interface CorrelationRow {
  number: number;
  x: number;
  short_name: string;
  duration_ns: number;
  end_ns: number;
}

export interface TimelineFigures {
  number: number;
  name: string;
  items: number;
  matched: number;
  /** Of the matched kernels' summed time, against the reference. */
  change_percent: number | null;
}

export interface CorrelationDocument extends TableDocument<CorrelationRow> {
  /** The reference first. */
  series: TimelineFigures[];
  /** Every timeline on offer; its number is its position, from 1. */
  timelines: string[];
}

export interface Aligned {
  x: number[];
  /** For each timeline, its row at each x, if it has one there. */
  rows: (CorrelationRow | undefined)[][];
}

export function alignRows({ rows, series }: CorrelationDocument): Aligned {
  const x = [...new Set(rows.map((row) => row.x))].sort((a, b) => a - b);
  const byTimeline = new Map(
    series.map(({ number }) => [number, new Map<number, CorrelationRow>()]),
  );
  rows.forEach((row) => byTimeline.get(row.number)?.set(row.x, row));
  return { x, rows: [...byTimeline.values()].map((byX) => x.map((at) => byX.get(at))) };
}

/** The targets' rows hold the reference's figures too, so its own are listed only when it is alone. */
export function withoutReference(correlation: CorrelationDocument): CorrelationDocument {
  const rows = correlation.rows.filter((row) => row.number !== correlation.series[0].number);
  return rows.length > 0 ? { ...correlation, rows, total: rows.length } : correlation;
}
