// Prints the speed and memory table. Each *.bench.mjs beside this file exports one function, which
// gets the Bench below. Arguments choose subjects: `scripts/bench traces nsys`.
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { cpus } from "node:os";
import { dirname, join } from "node:path";
import { binary, root } from "../support/cli.mjs";

const SUFFIX = ".bench.mjs";
const inputFolder = process.env.PERFDECK_BENCH_INPUTS ?? join(dirname(binary), "bench-inputs");
const WIDTHS = { what: 66, value: 12, goal: 12, verdict: 7 };

function figure(value, unit) {
  const digits = Math.abs(value) >= 100 ? value.toFixed(0) : Number(value.toPrecision(3));
  return `${digits} ${unit}`;
}

class Bench {
  /** Whether the slowest inputs, of several gigabytes, are left out (`--quick`). */
  quick = process.argv.includes("--quick");

  /** One line of the table. `goal` is the most that `value` should be, if there is a goal. */
  row({ what, value, unit, goal, note = "" }) {
    const verdict = goal === undefined ? "" : value <= goal ? "met" : "MISSED";
    const cells = [
      `  ${what}`.padEnd(WIDTHS.what),
      figure(value, unit).padStart(WIDTHS.value),
      (goal === undefined ? "" : `≤ ${figure(goal, unit)}`).padStart(WIDTHS.goal),
      verdict.padEnd(WIDTHS.verdict),
      note,
    ];
    console.log(cells.join(" ").trimEnd());
  }

  /** Says why a row cannot be measured here. */
  skip(what, why) {
    console.log(`  ${what}: skipped, ${why}`);
  }

  median(values) {
    const sorted = [...values].sort((a, b) => a - b);
    return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
  }

  /** The median wall time of `action`, in milliseconds. It gets the number of the run. */
  async time(action, runs = 5) {
    const times = [];
    for (let run = 0; run < runs; run++) {
      const start = performance.now();
      await action(run);
      times.push(performance.now() - start);
    }
    return this.median(times);
  }

  /** The path of a large file or folder, which `make(path)` writes once and later runs reuse. */
  async input(name, make) {
    const path = join(inputFolder, name);
    if (!existsSync(path)) {
      const unfinished = join(inputFolder, `unfinished-${name}`);
      mkdirSync(inputFolder, { recursive: true });
      rmSync(unfinished, { recursive: true, force: true });
      await make(unfinished);
      renameSync(unfinished, path);
    }
    return path;
  }
}

const folder = join(root, "tests/bench");
const known = readdirSync(folder)
  .filter((name) => name.endsWith(SUFFIX))
  .map((name) => name.slice(0, -SUFFIX.length));
const chosen = process.argv.slice(2).filter((word) => word !== "--quick");
if (chosen.some((subject) => !known.includes(subject))) {
  console.error(`usage: scripts/bench [--quick] [${known.join("|")}]...`);
  process.exit(2);
}

console.log(`${cpus().length} cores of ${cpus()[0].model}. Times are medians.`);
for (const subject of chosen.length > 0 ? chosen : known) {
  console.log(`\n${subject}`);
  const { default: measure } = await import(join(folder, subject + SUFFIX));
  await measure(new Bench());
}
