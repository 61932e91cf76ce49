// Stragglers of a known kind are planted among ranks that each have a clock of their own.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { analyze, corpus, needsCorpus, tableRows } from "../support/cli.mjs";
import { assertWithin, generated, rankFolder } from "../support/compare.mjs";
import { launch, range, traceJson } from "../support/events.mjs";
import { jitter, seededRandom } from "../support/synthetic-trace-cluster.mjs";
import { traceTexts } from "../support/synthetic-trace.mjs";
import { isCompute, readTrace, stepsOf, synchronize, TraceEdit } from "../support/trace-edits.mjs";

const SMALL = { ranks: 4, faultRank: 2, prefillSteps: 0, steps: 10 };
const KERNELS_NS = 1_438_000; // of a healthy decode step
const isStepRange = (cat, name) => cat === "user_annotation" && name.startsWith("execute_");
const accused = (rows) => rows.filter((row) => row.straggler).map((row) => [row.rank, row.cause]);

for (const [fault, cause, costNs] of [
  [{ slowGpu: 1.2 }, "slower kernels", 0.2 * KERNELS_NS],
  [{ unevenWork: 1.3 }, "more work", 0.3 * KERNELS_NS],
  [{ slowLoaderUs: 800 }, "host gaps", 800e3],
  [{ slowCopyUs: 400 }, "copies", 400e3],
]) {
  test(`${cause} on one rank`, () => {
    const rows = tableRows(generated({ ...SMALL, exposedCommunication: true, ...fault }), "ranks");
    assert.deepEqual(accused(rows), [[2, cause]]);
    assertWithin(rows[2].cost_ns, costNs, 0.1);
    assertWithin(rows[0].wait_ns, costNs, 0.15);
    assertWithin(rows[0].transfer_ns, 8 * 60e3, 0.02);
  });
}

test("the straggler is in the headline and the findings, with its source line", () => {
  const report = analyze(generated({ ...SMALL, slowLoaderUs: 800 }));
  const finding = report.findings.find(({ code }) => code === "straggler");
  assert.match(report.headline, /Rank 2 is the straggler: host gaps/);
  assert.ok(!report.findings.some(({ code }) => code === "exposed-communication"), "a symptom");
  assert.match(finding.evidence, /in load_batch/);
  assert.match(finding.site, /inputs\.py:702/);
});

test("balanced runs accuse no one", () => {
  for (let seed = 1; seed <= 12; seed++) {
    const options = { ...SMALL, seed, layers: 2, steps: 1 + (seed % 6), noise: 0.05 };
    const table = analyze(generated({ ...options, exposedCommunication: seed > 6 }), {
      table: "ranks",
    });
    assert.deepEqual(accused(table.rows), [], `seed ${seed}`);
    assert.match(table.note, /No straggler/);
  }
});

test("clocks are aligned on the ends of collectives, with or without steps", () => {
  for (const annotations of ["vllm", "none"]) {
    const rows = tableRows(generated({ ...SMALL, annotations, slowGpu: 1.3 }), "ranks");
    assert.deepEqual(accused(rows), [[2, "slower kernels"]]);
    for (const row of rows)
      assert.ok(Math.abs(row.clock_offset_ns + row.rank * 3_141_592_653) < 100);
  }
});

test("ranks that began recording at different steps are matched by the rhythm of their steps", () => {
  const late = [1, 0, 3, 2];
  const texts = traceTexts({ ...SMALL, steps: 14, slowGpu: 1.3 }).map((text, rank) => {
    const trace = JSON.parse(text);
    const steps = trace.traceEvents.filter(({ cat, name }) => isStepRange(cat, name));
    const traceEvents = trace.traceEvents.filter(({ ts }) => ts >= steps[late[rank]].ts);
    return JSON.stringify({ ...trace, traceEvents });
  });
  const run = rankFolder(texts);
  const rows = tableRows(run, "ranks");
  assert.deepEqual(accused(rows), [[2, "slower kernels"]]);
  for (const row of rows) assert.ok(Math.abs(row.clock_offset_ns + row.rank * 3_141_592_653) < 100);
  const firstStep = (rank) => tableRows(run, "steps", { rank })[0].step;
  assert.deepEqual([0, 1, 2, 3].map(firstStep), late);
});

test("steps of even length are matched by the clock, or else a warning says that they are not", () => {
  const evenRank = (rank, firstStep, clockUs) => {
    const steps = [0, 1, 2, 3, 4, 5].slice(firstStep).map((step) => clockUs + 1000 * step);
    const events = steps.flatMap((ts) => [
      range("step[DECODE bs=1]", ts, 900),
      launch("ncclDevKernel_AllReduce", ts + 10, ts + 20, 500),
    ]);
    return traceJson(events, { distributedInfo: { rank, world_size: 2 } });
  };
  const sameClock = rankFolder([evenRank(0, 0, 0), evenRank(1, 2, 30)]);
  assert.equal(tableRows(sameClock, "ranks")[1].clock_offset_ns, -30_000);
  assert.deepEqual(analyze(sameClock).warnings, []);
  const { warnings } = analyze(rankFolder([evenRank(0, 0, 0), evenRank(1, 2, 1e6)]));
  assert.equal(warnings[0].code, "steps-not-aligned");
});

test("a rank whose file is cut short is judged on the steps that it has", () => {
  const texts = traceTexts({ ...SMALL, slowGpu: 1.3 });
  texts[1] = texts[1].slice(0, texts[1].length * 0.65);
  assert.deepEqual(accused(tableRows(rankFolder(texts), "ranks")), [[2, "slower kernels"]]);
});

test("missing ranks are named", () => {
  const texts = traceTexts({ ...SMALL, ranks: 6, steps: 3, slowGpu: 1.3 });
  const table = analyze(rankFolder([texts[0], texts[1], texts[3]]), { table: "ranks" });
  assert.deepEqual(accused(table.rows), []);
  assert.equal(table.missing_ranks, 3);
  assert.match(table.note, /Ranks 2, 4-5 are missing/);
});

test("ranks without collectives accuse no one", () => {
  const texts = traceTexts({ ...SMALL, slowGpu: 2 }).map((text) =>
    text.replace(/ncclDevKernel\w+/g, "mix"),
  );
  const table = analyze(rankFolder(texts), { table: "ranks" });
  assert.deepEqual(accused(table.rows), []);
  assert.match(table.note, /no collectives in common/);
});

test("the heat map has a cell for each rank and step, and follows the scope", () => {
  const run = generated({ ...SMALL, slowLoaderUs: 800 });
  const map = analyze(run, { view: "rank-steps" });
  assert.deepEqual(
    map.columns.map((column) => column.first_step),
    [1, 2, 3, 4, 5, 6, 7, 8, 9],
  );
  for (const { rank, late_ns } of map.rows)
    assert.ok(late_ns.every((ns) => ns > 0 === (rank === 2)));
  assert.equal(analyze(run, { view: "rank-steps", step: "3-4" }).columns.length, 2);
});

describe("ranks made from ddp-a100-nccl", needsCorpus, () => {
  const trace = readTrace(corpus("torch", "ddp-a100-nccl.json.gz"), [
    "cpu_op",
    "Trace",
    "gpu_user_annotation",
  ]);
  const compute = trace.traceEvents.filter(isCompute);
  const SLOWDOWN = 0.15;
  const faults = {
    "slower kernels": () => 1 + SLOWDOWN,
    "host gaps": (edit) => {
      for (const step of stepsOf(trace)) edit.stallHost(step, "loader.py(40): next_batch", 10_000);
      return 1;
    },
    "more work": (edit) => {
      for (const kernel of compute) {
        const grid = kernel.args.grid.map((blocks, axis) => (axis === 0 ? 2 * blocks : blocks));
        edit.change(kernel, { args: { ...kernel.args, grid } });
      }
      return 1 + SLOWDOWN;
    },
  };

  // A fault edits its rank, and returns the factor of that rank's kernels.
  function ranksWith(count, fault, faulty) {
    const random = seededRandom(count);
    const edits = Array.from({ length: count }, (_, rank) => {
      const edit = new TraceEdit(trace);
      const factor = rank === faulty ? fault(edit) : 1;
      for (const one of compute) edit.lengthen(one, one.dur * (factor * jitter(random, 0.02) - 1));
      return edit;
    });
    synchronize(edits);
    const header = (rank) => ({
      shiftUs: 1e6 + random() * 1e9,
      distributedInfo: { rank, world_size: count },
    });
    return tableRows(rankFolder(edits.map((edit, rank) => edit.text(header(rank)))), "ranks");
  }

  for (const count of [4, 8]) {
    for (const [index, [cause, fault]] of Object.entries(faults).entries()) {
      const faulty = (index * 3 + count / 4 - 1) % count;
      test(`${cause} on rank ${faulty} of ${count}`, () => {
        assert.deepEqual(accused(ranksWith(count, fault, faulty)), [[faulty, cause]]);
      });
    }
    test(`${count} balanced ranks`, () => assert.deepEqual(accused(ranksWith(count)), []));
  }
});
