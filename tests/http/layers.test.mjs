// Nsight Systems uploads, and layer tables and timelines across reports.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { fixture, scratch } from "../support/cli.mjs";
import { startServer } from "../support/server.mjs";
import { layerBenchmark, servingTrace } from "../support/synthetic-nsys-benchmark.mjs";

const server = await startServer({ env: { PERFDECK_NSYS: "/nonexistent/nsys" } });
after(() => server.stop());

const upload = async (capture, name) =>
  (await server.upload(capture.write(join(scratch(), "run.sqlite")), { name })).id;
const before = (
  await server.upload(fixture("nsight/synthetic-layer-benchmark.sqlite.gz"), { name: "before" })
).id;

test("without nsys an uploaded report is kept, and names the command", async () => {
  const content = "NVIDIA Tegra Profiler Report 1.\n";
  const { id, status, headline } = await server.upload({ name: "run.nsys-rep", content });
  assert.equal(status, "ready");
  assert.match(headline, /nsys export --type sqlite -o run\.sqlite run\.nsys-rep/);
  assert.equal((await server.request(`/api/reports/${id}/files/run.nsys-rep`)).text, content);
  const { status: refused, json } = await server.request(`/api/layers?report=${id}`);
  assert.deepEqual(
    [refused, json.error.message],
    [400, "run.nsys-rep: a layer table needs a trace with GPU work"],
  );
});

test("the problems of several reports become the columns of one table", async () => {
  const graphs = await upload(layerBenchmark({ graphs: true }), "after");
  const { problems, rows } = await server.get("/api/layers", { report: [before, graphs] });
  assert.deepEqual(
    [0, 6].map((index) => problems[index].name),
    ["before: b=1 s=1 past=1024 NP1", "after: b=1 s=1 past=1024 NP1"],
  );
  const absent = (values) => values.map((value) => value === null);
  for (const { mean_ns } of rows)
    assert.deepEqual(absent(mean_ns.slice(6)), absent(mean_ns.slice(0, 6)));
});

test("an uploaded timeline file correlates with an eager trace that a graph trace times", async () => {
  const { text: content } = await server.request(`/api/reports/${before}/export/timelines.json`);
  const file = await server.upload({ name: "timelines.json", content });
  const eager = await upload(servingTrace(), "eager");
  const graph = await upload(servingTrace({ graphs: true }), "graph");
  const query = { report: [eager, file.id], graph, layer: 5, target: 4 };
  const { series, rows } = await server.get("/api/correlation", query);
  assert.deepEqual(
    series.map(({ name, matched }) => [name, matched]),
    [
      ["eager: parse_e2e", 16],
      ["timelines.json: b=16 s=1 past=1024 NP1", 16],
    ],
  );
  assert.equal(rows[0].duration_ns, 5 * 5400);
  assert.equal((await server.request("/api/correlation?report=unknown")).status, 404);
  assert.equal((await server.request(`/api/correlation?report=${before}&reference=7`)).status, 400);
});
