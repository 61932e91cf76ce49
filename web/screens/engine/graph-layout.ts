// Places the layers of an engine on a grid. General layout libraries take seconds for a thousand
// nodes and overflow the stack at five thousand; this takes one pass for rows and one for columns.

export interface GraphNode {
  name: string;
  /** What a generated kernel's name spells out, such as "AddMeanSub". */
  operations: string;
  type: string;
  precision: string | null;
  share: number | null;
}

export type Edge = [from: number, to: number];

/** Nodes are in topological order, except in a graph with a cycle. */
export interface GraphView {
  nodes: GraphNode[];
  edges: Edge[];
}

export interface Layout {
  rows: number[];
  columns: number[];
  rowCount: number;
  columnCount: number;
}

interface Links {
  writers: number[][];
  readers: number[][];
}

/** An edge that points backwards closes a cycle, and takes no part in the layout. */
function linksOf(count: number, edges: Edge[]): Links {
  const lists = () => Array.from({ length: count }, (): number[] => []);
  const links = { writers: lists(), readers: lists() };
  for (const [from, to] of edges) {
    if (from >= to) continue;
    links.readers[from].push(to);
    links.writers[to].push(from);
  }
  return links;
}

const most = (values: number[], floor: number) => values.reduce((a, b) => Math.max(a, b), floor);
const least = (values: number[]) => values.reduce((a, b) => Math.min(a, b), Infinity);

/** Each node goes below its writers, and then as close above its first reader as it can. */
function assignRows({ writers, readers }: Links): number[] {
  const rows: number[] = [];
  const rowsOf = (nodes: number[]) => nodes.map((node) => rows[node]);
  writers.forEach((own, node) => {
    // A layer without tensors stays near the one that runs before it.
    const isLoose = own.length === 0 && readers[node].length === 0;
    rows[node] = isLoose ? (rows[node - 1] ?? -1) + 1 : most(rowsOf(own), -1) + 1;
  });
  for (let node = rows.length - 1; node >= 0; node--) {
    if (readers[node].length > 0) rows[node] = least(rowsOf(readers[node])) - 1;
  }
  return rows;
}

function nearestFreeColumn(freeFrom: number[], wanted: number, row: number): number {
  const isFree = (column: number) => column >= 0 && (freeFrom[column] ?? 0) <= row;
  for (let distance = 0; ; distance++) {
    if (isFree(wanted - distance)) return wanted - distance;
    if (isFree(wanted + distance)) return wanted + distance;
  }
}

/** A node holds its column down to its last reader, so that no edge passes behind another node. */
function assignColumns(rows: number[], { writers, readers }: Links): number[] {
  const columns = rows.map(() => 0);
  const freeFrom: number[] = [];
  const isLoose = (node: number) => Number(writers[node].length + readers[node].length === 0);
  const order = [...rows.keys()].sort((a, b) => rows[a] - rows[b] || isLoose(a) - isLoose(b));
  for (const node of order) {
    const above = writers[node].map((writer) => columns[writer]);
    columns[node] = nearestFreeColumn(freeFrom, above.length > 0 ? least(above) : 0, rows[node]);
    const below = readers[node].map((reader) => rows[reader]);
    freeFrom[columns[node]] = most(below, rows[node] + 1);
  }
  return columns;
}

export function layOut(count: number, edges: Edge[]): Layout {
  const links = linksOf(count, edges);
  const rows = assignRows(links);
  const columns = assignColumns(rows, links);
  return { rows, columns, rowCount: most(rows, 0) + 1, columnCount: most(columns, 0) + 1 };
}
