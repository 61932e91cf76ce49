// Writes a folded profile of any size: a call graph with hot paths and a long tail, in no order.
import { closeSync, openSync, writeSync } from "node:fs";
import { seededRandom } from "../support/synthetic-trace-cluster.mjs";

const FUNCTIONS = 50_000;
const CALLEES = 12;
const DEPTHS = { least: 8, spread: 30 };
const LINES_A_WRITE = 2000;

export function writeFoldedProfile(path, sizeBytes) {
  const random = seededRandom(1);
  const names = Array.from(
    { length: FUNCTIONS },
    (_, i) => `app::module${i % 97}::Type${i % 811}::method_${i}`,
  );
  function line() {
    const stack = ["main"];
    const depth = DEPTHS.least + random() * DEPTHS.spread;
    for (let caller = 0; stack.length < depth; stack.push(names[caller])) {
      caller = (caller * 31 + 1 + Math.floor(random() ** 6 * CALLEES)) % FUNCTIONS;
    }
    return `${stack.join(";")} ${1 + Math.floor(random() * 100)}\n`;
  }
  const file = openSync(path, "w");
  for (let written = 0; written < sizeBytes;) {
    written += writeSync(file, Array.from({ length: LINES_A_WRITE }, line).join(""));
  }
  closeSync(file);
}
