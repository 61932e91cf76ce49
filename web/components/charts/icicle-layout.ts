// Where the boxes of an icicle or flame graph go. Work follows the pixels, not the size of the tree.

export interface IcicleNode {
  name: string;
  /** Its children's included. */
  value: number;
  children?: this[];
  color?: string;
}

export interface Box<N> {
  node: N;
  parent: Box<N> | null;
  depth: number;
  left: number;
  width: number;
}

const NARROWEST = 0.5;

/** The nodes from the root down to `box`. */
export function pathTo<N>(box: Box<N>): N[] {
  const path = [];
  for (let step: Box<N> | null = box; step; step = step.parent) path.push(step.node);
  return path.reverse();
}

/** `zoom` runs from the root to the node that fills the width. Boxes come row by row. */
export function layOut<N extends IcicleNode>(zoom: N[], width: number): Box<N>[] {
  const boxes: Box<N>[] = [];
  for (const [depth, node] of zoom.entries()) {
    boxes.push({ node, parent: boxes.at(-1) ?? null, depth, left: 0, width });
  }
  for (let next = boxes.length - 1; next < boxes.length; next++) {
    const parent = boxes[next];
    let left = parent.left;
    for (const node of parent.node.children ?? []) {
      const size = (parent.width * node.value) / parent.node.value || 0;
      if (size >= NARROWEST)
        boxes.push({ node, parent, depth: parent.depth + 1, left, width: size });
      left += size;
    }
  }
  return boxes;
}

export function boxAt<N>(boxes: Box<N>[], x: number, depth: number): Box<N> | undefined {
  return boxes.find((box) => box.depth === depth && x >= box.left && x < box.left + box.width);
}

export type Direction = "parent" | "child" | "previous" | "next";

export function neighbour<N>(boxes: Box<N>[], from: Box<N>, direction: Direction): Box<N> {
  if (direction === "parent") return from.parent ?? from;
  if (direction === "child") return boxes.find((box) => box.parent === from) ?? from;
  const beside = boxes[boxes.indexOf(from) + (direction === "next" ? 1 : -1)];
  return beside?.depth === from.depth ? beside : from;
}
