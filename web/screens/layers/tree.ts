// The rows of a layer table as a tree, and which of its nodes are in view.
import type { LayerRow, Values } from "./documents";

export interface TreeNode {
  /** Its position in the fully expanded table. */
  id: number;
  name: string;
  depth: number;
  parent: TreeNode | null;
  children: TreeNode[];
  /** A group's are the sums of its rows. */
  values: Values;
  /** Null for a group. */
  row: LayerRow | null;
}

export interface Tree {
  roots: TreeNode[];
  /** By id. Total is the last. */
  nodes: TreeNode[];
  depth: number;
}

/** Groups above `level` are open and the others closed, except those in `toggled`. */
export interface Folding {
  level: number;
  toggled: Set<number>;
}

function addValues(group: TreeNode, values: Values): void {
  for (const [column, value] of values.entries()) {
    if (value !== null) group.values[column] = (group.values[column] ?? 0) + value;
  }
}

/** Consecutive rows share the groups that their paths share. A group that returns is a new one. */
export function buildTree(rows: LayerRow[]): Tree {
  const tree: Tree = { roots: [], nodes: [], depth: 0 };
  const open: TreeNode[] = [];
  function add(name: string, values: Values, row: LayerRow | null): TreeNode {
    const parent = open.at(-1) ?? null;
    const node = {
      id: tree.nodes.length,
      name,
      depth: open.length,
      parent,
      children: [],
      values,
      row,
    };
    (parent?.children ?? tree.roots).push(node);
    tree.nodes.push(node);
    return node;
  }
  for (const row of rows) {
    const firstOther = open.findIndex((group, depth) => group.name !== row.path[depth]);
    if (firstOther >= 0) open.length = firstOther;
    for (const name of row.path.slice(open.length)) {
      open.push(
        add(
          name,
          row.mean_ns.map(() => null),
          null,
        ),
      );
    }
    add(row.name, row.mean_ns, row);
    open.forEach((group) => addValues(group, row.mean_ns));
    tree.depth = Math.max(tree.depth, open.length);
  }
  return tree;
}

export function isOpen(node: TreeNode, { level, toggled }: Folding): boolean {
  return node.row === null && node.depth < level !== toggled.has(node.id);
}

export function visibleNodes(nodes: TreeNode[], folding: Folding): TreeNode[] {
  return nodes.flatMap((node) =>
    isOpen(node, folding) ? [node, ...visibleNodes(node.children, folding)] : [node],
  );
}

/** `node`, or the closed group that hides it. */
export function shownFor(node: TreeNode, folding: Folding): TreeNode {
  let shown = node;
  for (let group = node.parent; group; group = group.parent) {
    if (!isOpen(group, folding)) shown = group;
  }
  return shown;
}

export interface HeaderCell {
  label: string;
  span: number;
}

/** A row of cells for each level of `groups`: neighbours join while all levels so far are equal. */
export function headerLevels(groups: string[][]): HeaderCell[][] {
  const count = groups.reduce((most, labels) => Math.max(most, labels.length), 0);
  return Array.from({ length: count }, (_, level) => {
    const keys = groups.map((labels) => labels.slice(0, level + 1).join(" "));
    const cells: HeaderCell[] = [];
    for (const [column, key] of keys.entries()) {
      if (key === keys[column - 1]) cells[cells.length - 1].span++;
      else cells.push({ label: groups[column][level] ?? "", span: 1 });
    }
    return cells;
  });
}
