// Timeline files, end-to-end traces, and lining timelines up.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  analyze,
  corpus,
  needsCorpus,
  output,
  refusal,
  scratch,
  scratchFile,
} from "../support/cli.mjs";
import { layerBenchmark, servingTrace } from "../support/synthetic-nsys-benchmark.mjs";

const timeline = (name, names) => ({
  name,
  timeline: [...names].map((kernel, index) => ({
    name: kernel,
    duration: 10,
    end: 10 * (index + 1),
  })),
});
const timelineFile = (...entries) => scratchFile("timelines.json", JSON.stringify(entries));
const positions = ({ rows }, name) =>
  rows.filter((row) => row.timeline === name).map((row) => row.x);
const correlate = (reference, target) =>
  analyze(timelineFile(timeline("reference", reference), timeline("target", target)), {
    table: "correlation",
  });
const timelinesOf = (inputs, ...options) =>
  JSON.parse(output(["analyze", ...inputs, "--export=timelines.json", ...options]));

function assertClose(actual, expected) {
  assert.equal(actual.length, expected.length);
  actual.forEach((value, index) =>
    assert.ok(Math.abs(value - expected[index]) < 1e-6, `${actual} is not ${expected}`),
  );
}

const folder = scratch();
const eager = servingTrace().write(join(folder, "eager.sqlite"));
const graph = servingTrace({ graphs: true }).write(join(folder, "graph.sqlite"));

test("unmatched items are spaced between their matched neighbours, and past the ends", () => {
  assertClose(positions(correlate("ABCD", "AXYZB"), "target"), [1, 1.25, 1.5, 1.75, 2]);
  assertClose(positions(correlate("ABC", "XYABCZ"), "target"), [0, 0.5, 1, 2, 3, 4]);
});

test("a timeline with nothing in common is drawn by position, with a note", () => {
  const correlation = correlate("AB", "XYZ");
  assert.deepEqual(positions(correlation, "target"), [1, 2, 3]);
  assert.match(correlation.note, /no kernel in common/);
});

test("a malformed timeline file is refused by its item", () => {
  const entry = timeline("t", "AB");
  entry.timeline[1].duration = "slow";
  assert.match(refusal(timelineFile(entry)), /item 2 of timeline 1 needs/);
});

test("an eager serving trace gives the wanted layers by their recorded index", () => {
  const [{ name, timeline: items }] = timelinesOf([eager], "--layer=4");
  assert.equal(name, "parse_e2e");
  assert.equal(items.length, 16);
  assert.deepEqual([items[0].duration, items[0].end], [8 * 5400, 8 * 5400]);
  assert.equal(timelinesOf([eager])[0].timeline.length, 3 * 16);
  assert.match(
    refusal(eager, { export: "timelines.json", layer: 0 }),
    /no range "layer_wise_benchmarks layer_idx 0"/,
  );
  assert.match(
    refusal(eager, { export: "timelines.json", gen_reqs: 5 }),
    /set ctx_reqs, gen_reqs or warmup_iterations/,
  );
});

test("a graph trace of the same requests lends its timing", () => {
  const [{ timeline: items }] = timelinesOf([graph, eager], "--layer=4,5");
  assert.deepEqual([items.length, items[0].duration, items[16].duration], [32, 4 * 5400, 5 * 5400]);
  const shorter = servingTrace({ graphs: true, iterations: 7 }).write(
    join(folder, "shorter.sqlite"),
  );
  assert.match(
    refusal([eager, shorter], { export: "timelines.json" }),
    /record both with the same requests/,
  );
});

test("a benchmark's exported timelines line up against serving", () => {
  const benchmark = layerBenchmark({ noise: 0 }).write(join(folder, "benchmark.sqlite"));
  const file = timelineFile(...timelinesOf([benchmark]));
  const { series } = analyze([file, eager, graph], {
    table: "correlation",
    layer: 3,
    reference: 3,
    target: 7,
  });
  assert.deepEqual(
    series.map(({ name, matched }) => [name, matched]),
    [
      ["b=16 s=1 past=1024 NP1", 16],
      ["parse_e2e", 16],
    ],
  );
  assert.ok(Math.abs(series[1].change_percent - 200) < 0.01);
});

test("correlations agree with the recorded ones", needsCorpus, () => {
  const expected = JSON.parse(readFileSync(corpus("nsys/expected/correlation.json")));
  for (const { reference, target, x } of expected.cases)
    assertClose(positions(correlate(reference, target), "target"), x);
  for (const input of [
    "layerwise-derived.sqlite.gz",
    "expected/layerwise-derived/timelines.json",
  ]) {
    const { timelines } = analyze(corpus("nsys", input), { table: "correlation" });
    for (const { reference, target, x } of expected["layerwise-derived"]) {
      const correlation = analyze(corpus("nsys", input), {
        table: "correlation",
        reference: timelines.indexOf(reference) + 1,
      });
      assertClose(positions(correlation, target), x);
    }
  }
});
