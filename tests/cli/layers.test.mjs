// Layer tables, on exports of our own.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { analyze, fixture, output, refusal, scratch, tableRows } from "../support/cli.mjs";
import { layerBenchmark, RUNS, WARMUP } from "../support/synthetic-nsys-benchmark.mjs";
import { globalId, PID, Program, RANGES, SyntheticExport } from "../support/synthetic-nsys.mjs";
import { seededRandom } from "../support/synthetic-trace-cluster.mjs";

const saved = (capture) => capture.write(join(scratch(), "capture.sqlite"));
const layersOf = (capture, parameters) =>
  analyze(saved(capture), { table: "layers", ...parameters });
const outline = ({ rows }) =>
  rows.filter((row) => !row.summary).map((row) => [...row.path, row.name].join("/"));
const meanOf = ({ rows }, name) => rows.find((row) => row.name === name).mean_ns;
const exported = (path, name, ...options) =>
  output(["analyze", path, `--export=${name}`, ...options]);
const demo = fixture("nsight/synthetic-layer-benchmark.sqlite.gz");

/** Runs `body(program, index)` in `count` ranges named "step N". */
function steps(count, body, program = new Program()) {
  return program.repeat(count, (index) =>
    program.range(`step ${index}`, () => body(program, index)),
  ).capture;
}

test("a benchmark gives a column a problem, without its warm-up or ignored work", () => {
  const layers = analyze(demo, { table: "layers" });
  assert.equal(layers.problems.length, 6);
  const { name, runs, warmup, used, groups } = layers.problems[1];
  assert.deepEqual(
    { name, runs, warmup, used, groups },
    {
      name: "b=1 s=1 past=8192 NP1",
      runs: RUNS,
      warmup: WARMUP,
      used: RUNS - WARMUP,
      groups: ["b=1", "past=8192"],
    },
  );
  assert.ok(outline(layers).includes("MoE/Experts/cutlassGroupGemm"));
  assert.ok(!outline(layers).some((row) => row.includes("flushL2Cache")));
  const absent = meanOf(layers, "flash_fwd_splitkv_mla_combine_kernel").map(
    (mean) => mean === null,
  );
  assert.deepEqual(absent, [false, false, false, false, true, true]);
  assert.deepEqual(meanOf(layers, "Overlap"), Array(6).fill(-2000));
});

test("graph replays are filed under the ranges in which the graph was recorded", () => {
  const [eager, graphs] = [false, true].map((replayed) =>
    layersOf(layerBenchmark({ graphs: replayed })),
  );
  assert.deepEqual(outline(graphs), outline(eager));
  assert.deepEqual(meanOf(graphs, "topkGatingKernel"), meanOf(eager, "topkGatingKernel"));
});

test("a module, a query and a warm-up narrow the table", () => {
  const layers = analyze(demo, {
    table: "layers",
    module: "Experts",
    query: " GroupGemm, Total,",
    warmup: 7,
  });
  assert.equal(outline(layers).length, 3);
  assert.equal(layers.problems[0].used, 3);
  const [first, , second] = layers.rows.map((row) => row.mean_ns[0]);
  assert.deepEqual(
    layers.query.map(({ term, rows }) => [term, rows]),
    [
      ["GroupGemm", 2],
      ["Total", 1],
    ],
  );
  assert.ok(Math.abs(layers.query[0].mean_ns[0] - first - second) < 1e-6);
  assert.match(
    analyze(demo, { table: "layers", warmup: RUNS }).note,
    /no run is left after a warm-up of 10/,
  );
});

test("Overlap and Space follow the latest end so far", () => {
  const intervals = [
    [0, 10],
    [4, 6],
    [8, 15],
    [20, 22],
  ];
  const capture = steps(3, (program, index) =>
    intervals.forEach(([start, end], k) =>
      program.kernel(`k${k}`, end - start, { start: 1e6 * (index + 1) + start }),
    ),
  );
  const layers = layersOf(capture);
  assert.deepEqual(
    ["Overlap", "Space", "Total"].map((name) => meanOf(layers, name)),
    [[-4], [5], [22]],
  );
});

test("rows, Overlap and Space add up to Total, whatever the runs", () => {
  const random = seededRandom(7);
  const below = (limit) => Math.floor(random() * limit);
  const capture = new SyntheticExport();
  const spans = Array.from({ length: 40 }, (_, pid) => {
    const names = Array.from({ length: 1 + below(12) }, () => [`m${below(3)}x`, `k${below(4)}`]);
    const runs = [];
    const launch = (program, [module, name]) =>
      program.range(module, () =>
        runs.at(-1).push(program.kernel(name, below(500), { start: 1e7 + below(2000) })),
      );
    const run = (program) => runs.push([]) && names.forEach((item) => launch(program, item));
    steps(3 + below(4), run, new Program(capture, { pid: pid + 1 }));
    const lengths = runs.map(
      (rows) => Math.max(...rows.map((row) => row.end)) - Math.min(...rows.map((row) => row.start)),
    );
    return lengths.reduce((a, b) => a + b) / runs.length;
  });
  const { rows } = layersOf(capture, { family: "step #" });
  for (const [column, span] of spans.entries()) {
    const parts = rows.slice(0, -1).reduce((total, row) => total + row.mean_ns[column], 0);
    assert.ok(
      Math.abs(parts - span) < 1e-6 && Math.abs(rows.at(-1).mean_ns[column] - span) < 1e-6,
      `column ${column}`,
    );
  }
  assert.ok(rows.every((row) => row.mean_ns.some((mean) => mean !== null)));
});

test("a deviating run is reported and left out, or shown as its own column", () => {
  const capture = steps(5, (program, index) => {
    if (index === 0) program.kernel("autotune", 9000);
    ["a", "b"].forEach((name) => program.kernel(name, 100 * (index + 1)));
  });
  const layers = layersOf(capture);
  assert.deepEqual(outline(layers), ["a", "b"]);
  assert.deepEqual(meanOf(layers, "a"), [350]);
  assert.match(layers.note, /left out 1 run with another sequence/);
  assert.deepEqual(meanOf(layersOf(capture, { variants: "true" }), "autotune"), [null, 9000]);
});

test("paths are cut, masked only where runs differ, and free of hidden ranges", () => {
  const capture = steps(3, (program, index) => {
    const inner = () =>
      program.range("[DG] jit", () => program.range("expert 7", () => program.kernel("k", 5)));
    program.range(`block.${index}, op_id = ${index + 50}`, () =>
      program.range("ncclAllReduce", inner, { domainId: 1 }),
    );
    program.range("async", () => program.kernel("j", 5), { eventType: 60 });
  });
  capture.add(RANGES, {
    start: 0,
    eventType: 75,
    text: "NCCL",
    domainId: 1,
    globalTid: globalId(PID, PID),
  });
  assert.deepEqual(outline(layersOf(capture, { family: "step 1" })), ["block.#/expert 7/k", "j"]);
});

test("a launch from another thread joins the run, under the ranges of both threads", () => {
  const capture = steps(3, (program) =>
    program.range("backward", () => {
      program.tid = PID + 1;
      program.range("MulBackward", () => program.kernel("k", 5));
      program.tid = PID;
    }),
  );
  assert.deepEqual(outline(layersOf(capture, { family: "step #" })), ["backward/MulBackward/k"]);
});

test("with span=period a small hook gives the table of its whole block", () => {
  const program = new Program();
  program.repeat(4, (index) => {
    program.range(`hook ${index}`, () => program.kernel("gather", 5));
    program.kernel("gemm", 50);
  });
  const layers = layersOf(program.capture, { span: "period" });
  assert.deepEqual(outline(layers), ["hook #/gather", "gemm"]);
  assert.equal(layers.problems[0].runs, 3);
});

test("several devices and a repeated module are pointed out", () => {
  const capture = steps(3, (program) =>
    [0, 1].forEach((deviceId) =>
      program.range("mlp", () => program.kernel(`on${deviceId}`, 5, { deviceId })),
    ),
  );
  assert.match(
    layersOf(capture, { module: "mlp", family: "step #" }).note,
    /more than once in a run.*use 2 devices/,
  );
  assert.deepEqual(outline(layersOf(capture, { device: 1, family: "step #" })), ["mlp/on1"]);
});

test("without a repeated range the table says how to add one", () => {
  const path = saved(steps(2, (program) => program.kernel("k", 5)));
  assert.match(analyze(path, { table: "layers" }).note, /nvtxRangePush/);
  assert.ok(!analyze(path).tables.includes("layer-families"));
  assert.match(
    refusal(path, { table: "layers", family: "epoch" }),
    /no closed push\/pop range of the family "epoch"/,
  );
});

test("the nested CSV has a line a group, empty absent cells, and nothing for a spreadsheet to run", () => {
  const capture = new SyntheticExport();
  for (const pid of [1, 2]) {
    const body = (program) => {
      program.range("=cmd()", () =>
        program.range("a,b", () => program.kernel("k", 1250 * pid + 10, { start: 1e6 })),
      );
      if (pid === 2) program.kernel("only", 1000, { start: 1e6 });
    };
    steps(3, body, new Program(capture, { pid }));
  }
  assert.deepEqual(exported(saved(capture), "layers.csv", "--family=step #").split("\r\n"), [
    ",step # [pid 1],step # [pid 2]",
    "'=cmd(),,",
    '"|--a,b",,',
    "|--|--k,1.3,2.5",
    "only,,1.0",
    "Overlap,0.0,-1.0",
    "Space,0.0,0.0",
    "Total,1.3,2.5",
    "",
  ]);
});

test("a PyTorch trace gets a layer table of its annotations", () => {
  const layers = analyze(fixture("serving/synthetic-llama-tp2"), { table: "layers" });
  assert.equal(layers.problems.length, 2);
  assert.ok(layers.problems.every(({ used }) => used >= 3));
  assert.ok(outline(layers).length > 1);
});

test("generic torch kernels that no rule names are listed", () => {
  const rows = tableRows(demo, "unclassified");
  assert.deepEqual(
    rows.map((row) => [/silu_kernel/.test(row.name), row.launches]),
    [[true, 6 * RUNS]],
  );
});
