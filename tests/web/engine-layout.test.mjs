// The layout of an engine's graph, which is a pure function and needs no browser.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { buildSync } from "esbuild";
import { root } from "../support/cli.mjs";
import { seededRandom } from "../support/synthetic-trace-cluster.mjs";

const entryPoints = [join(root, "web/screens/engine/graph-layout.ts")];
const [module] = buildSync({ entryPoints, format: "esm", write: false }).outputFiles;
const { layOut } = await import(`data:text/javascript,${encodeURIComponent(module.text)}`);

test("in random graphs no nodes overlap, and edges run down past no node", () => {
  const random = seededRandom(3);
  const below = (limit) => Math.floor(random() * limit);
  for (let round = 0; round < 200; round++) {
    const count = 2 + below(40);
    const targets = Array.from({ length: below(2 * count) }, () => 1 + below(count - 1));
    const edges = targets.map((to) => [below(to), to]);
    const { rows, columns } = layOut(count, edges);
    const taken = new Set(rows.map((row, node) => `${row} ${columns[node]}`));
    assert.equal(taken.size, count);
    for (const [from, to] of edges) {
      assert.ok(rows[from] >= 0 && rows[from] < rows[to]);
      for (let row = rows[from] + 1; row < rows[to]; row++) {
        assert.ok(!taken.has(`${row} ${columns[from]}`));
      }
    }
  }
});

test("a long chain that closes into a cycle is one column", () => {
  const count = 50_000;
  const edges = Array.from({ length: count }, (_, node) => [node, (node + 1) % count]);
  const { rowCount, columnCount } = layOut(count, edges);
  assert.deepEqual([rowCount, columnCount], [count, 1]);
});
