// What is open and selected in a layer table. It lives in the URL.
import { useMemo } from "preact/hooks";
import { setParams, useRoute } from "../../lib/route";
import { shownFor, visibleNodes, type Folding, type Tree, type TreeNode } from "./tree";

export interface LayerView {
  tree: Tree;
  folding: Folding;
  /** In order, with Total last. */
  visible: TreeNode[];
  total: TreeNode;
  node: TreeNode;
  column: number;
  select: (node: TreeNode, column: number) => void;
  toggle: (group: TreeNode) => void;
  openToLevel: (level: number) => void;
}

/** Node ids mean nothing in another table, so a change of the table's parameters drops them. */
export const FRESH_VIEW = { "layers.toggled": null, "layers.row": null, "layers.column": null };

const ID_SEPARATOR = "-";
const QUIETLY = { replace: true };

export function useLayerView(tree: Tree): LayerView {
  const { params } = useRoute();
  const level = Number(params.get("layers.level") ?? tree.depth);
  const toggledIds = params.get("layers.toggled") ?? "";
  const folding = useMemo(() => {
    const ids = toggledIds.split(ID_SEPARATOR).filter(Boolean);
    return { level, toggled: new Set(ids.map(Number)) };
  }, [level, toggledIds]);
  const visible = useMemo(() => visibleNodes(tree.roots, folding), [tree, folding]);
  const total = tree.nodes[tree.nodes.length - 1];
  const column = Number(params.get("layers.column"));

  function toggle({ id }: TreeNode) {
    const toggled = new Set(folding.toggled);
    if (!toggled.delete(id)) toggled.add(id);
    setParams({ "layers.toggled": [...toggled].join(ID_SEPARATOR) }, QUIETLY);
  }

  return {
    tree,
    folding,
    visible,
    total,
    node: shownFor(tree.nodes[Number(params.get("layers.row") ?? total.id)] ?? total, folding),
    column: column in total.values ? column : 0,
    select: ({ id }, index) => setParams({ "layers.row": id, "layers.column": index }, QUIETLY),
    toggle,
    openToLevel: (next) => setParams({ "layers.level": next, "layers.toggled": null }, QUIETLY),
  };
}
