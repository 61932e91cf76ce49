// How trtexec's files are recognised, paired, validated and named.
import assert from "node:assert/strict";
import { truncateSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { analyze, output, refusal, scratch, scratchFile, tableRows } from "../support/cli.mjs";
import { engineFiles, layer, profile, tensor, times } from "../support/synthetic-engine.mjs";

const chain = (names) => names.map((name, at) => layer(name, "gemm", [`t${at}`], [`t${at + 1}`]));
const timed = (names) => profile(names.map((name, at) => [name, at + 1]));
const engine = (names) => ({ layers: { Layers: chain(names) }, profile: timed(names) });
const json = JSON.stringify;
const GOOD = engine(["a", "b", "c"]);

const view = (input, parameters) => analyze(input, { view: "engine", ...parameters });
const backendOf = (parts) => view(scratch(engineFiles({ x: parts }))).backends[0];
const statuses = (files) => view(scratch(files)).backends.map((b) => `${b.label}: ${b.status}`);
const messagesOf = (backend) => backend.messages.map(({ message }) => message).join("\n");
const exported = (input) => JSON.parse(output(["analyze", input, "--export=analyze-data.json"]));

test("content gives a file its role, and names only pair", () => {
  const other = engine(["d", "e"]);
  const cases = [
    [{ "layerinfo.json": GOOD.layers, "layer_profile.json": GOOD.profile }, ["default"]],
    [{ "Layers-A.JSON": GOOD.layers.Layers, "PROFILES_A.json": GOOD.profile }, ["A"]],
    [{ "m.onnx.plan.graph.json": GOOD.layers, "m.onnx.plan.profile.json": GOOD.profile }, ["m"]],
    [{ "profile_x.json": { layerInfo: GOOD.layers.Layers }, "layers_x.json": GOOD.profile }, ["x"]],
    [{ one: GOOD.layers, two: other.layers, p: other.profile, q: GOOD.profile }, ["p", "q"]],
    [
      {
        "new/layers.json": GOOD.layers,
        "new/profile.json": GOOD.profile,
        "old/layers.json": GOOD.layers,
        "old/profile.json": GOOD.profile,
      },
      ["new", "old"],
    ],
  ];
  for (const [files, labels] of cases) {
    const texts = Object.entries(files).map(([name, contents]) => [name, json(contents)]);
    const expected = labels.map((label) => `${label}: validated`);
    assert.deepEqual(statuses(Object.fromEntries(texts)), expected);
  }
});

test("files that could belong to either of two engines stay apart", () => {
  const files = engineFiles({
    a: { layers: GOOD.layers },
    b: { layers: GOOD.layers },
    c: { profile: GOOD.profile },
    d: { times: times([1]) },
  });
  const expected = ["a: layers only", "b: layers only", "c: names only", "d: times only"];
  assert.deepEqual(statuses(files), expected);
});

test("a byte-order mark, CRLF and log lines change nothing", () => {
  const saved = (value) => `\ufeff[I] Writing\r\n${json(value, null, 1).replaceAll("\n", "\r\n")}`;
  const messy = engineFiles({ x: { layers: saved(GOOD.layers), profile: saved(GOOD.profile) } });
  const clean = tableRows(scratch(engineFiles({ x: GOOD })), "engine-layers");
  assert.deepEqual(tableRows(scratch(messy), "engine-layers"), clean);
});

test("each backend fails alone, with the file and the record", () => {
  const record = GOOD.profile[1];
  const faults = {
    cut: [{ profile: json(GOOD.profile).slice(0, -20) }, /profile_cut.json: line 1, column \d+/],
    empty: [{ profile: "" }, /profile_empty.json/],
    header: [{ profile: [{ count: 0 }, record] }, /count is not a positive integer/],
    lone: [{ profile: [{ count: 5 }] }, /no list of layer times/],
    minus: [{ profile: [{ ...record, timeMs: -1 }] }, /record 1 \(a\): timeMs is negative/],
    nan: [{ profile: '[{"name":"a","timeMs":0,"averageMs":0,"percentage":-nan}]' }, /percentage/],
    other: [{ profile: timed(["a", "y", "z"]) }, /Only 1 of the 3 names/],
    shape: [{ layers: [layer("a", "gemm", [{ Name: "t" }])] }, /Inputs\[0\] has no Dimensions/],
    many: [{ layers: Array(50).fill(layer("a", 7)) }, /^(.*LayerType.*\n){40}Further errors.*$/],
  };
  const broken = Object.entries(faults).map(([label, [parts]]) => [label, { ...GOOD, ...parts }]);
  const folder = scratch(engineFiles({ good: GOOD, ...Object.fromEntries(broken) }));
  for (const backend of view(folder).backends) {
    assert.equal(backend.status, backend.label === "good" ? "validated" : "failed", backend.label);
    assert.match(messagesOf(backend), faults[backend.label]?.[1] ?? /^$/);
  }
  assert.equal(analyze(folder).summary.failed_backend_count, broken.length);
  assert.equal(exported(folder).validation.status, "partial");
});

test("input with no usable backend is refused with the cause", () => {
  const cut = scratchFile("layers.json", json(GOOD.layers).slice(0, -9));
  assert.match(refusal(cut), /layers.json: line 1, column \d+/);
  assert.match(refusal(scratchFile("profile.json", "{}")), /profile.json: it holds no layers/);
});

test("times are joined by name, the k-th repeat to the k-th, and none is lost", () => {
  const records = [
    ["b", 1],
    ["a", 2],
    ["extra", 3],
    ["a", 4],
  ];
  const parts = { layers: chain(["a", "b", "a", "untimed"]), profile: profile(records) };
  const rows = tableRows(scratch(engineFiles({ x: parts })), "engine-layers", { sort: "position" });
  const figures = rows.map((row) => `${row.name} ${row.average_ms}`);
  assert.deepEqual(figures, ["a 2", "b 1", "a 4", "untimed null", "extra 3"]);
  assert.match(messagesOf(backendOf(parts)), /1 name that .* lacks, such as extra/);
});

test("a tensor may have two writers, and a cycle only warns", () => {
  const layers = [
    layer("reader", "gemm", ["both", "both"], ["out"]),
    layer("left", "gemm", ["in"], ["both"]),
    layer("right", "gemm", ["in", ""], ["both"]),
  ];
  const graph = { edge_count: 2, external_inputs: ["in"], graph_outputs: ["out"] };
  assert.deepEqual(backendOf({ layers }).graph, graph);
  const rows = tableRows(scratch(engineFiles({ x: { layers } })), "engine-layers");
  const positions = rows.map((row) => row.position);
  assert.deepEqual(positions, [3, 1, 2]);

  const loop = [layer("a", "gemm", ["y", "x"], ["x"]), layer("b", "gemm", ["x"], ["y"])];
  assert.match(messagesOf(backendOf({ layers: loop })), /a reads its own output.*\n.*cycle/);
});

test("of several shape profiles, the timed one is shown, or else the first", () => {
  const second = ["a [profile 1]", "b [profile 1]"];
  const layers = chain(["a", "b", ...second]);
  const namesIn = (parts) =>
    tableRows(scratch(engineFiles({ x: parts })), "engine-layers", { sort: "name" }).map(
      (row) => row.name,
    );
  assert.deepEqual(namesIn({ layers }), ["a", "b"]);
  assert.deepEqual(namesIn({ layers, profile: timed(second) }), second);
});

test("the run count comes from the header, or else from the times", () => {
  const records = GOOD.profile.slice(1);
  const [inferred] = exported(scratchFile("p.json", json(records))).results;
  assert.deepEqual([inferred.count, inferred.count_source], [200, "timeMs/averageMs ratio"]);
  const disagreeing = backendOf({ profile: [{ count: 3 }, ...records] });
  assert.equal(disagreeing.timing.profiled_runs, 3);
  assert.match(messagesOf(disagreeing), /counts 3 runs, but its times suggest 200[^]*only 3 runs/);
});

test("stand-ins of an export are never shown as measured", () => {
  const records = timed(["a", "b"]).map((record) => ({ ...record, medianMs: undefined }));
  const folder = scratch(engineFiles({ x: { layers: ["a", "b", "c"], profile: records } }));
  const document = exported(folder);
  const medians = document.results[0].records.map((record) => record.median_ms);
  assert.deepEqual(medians, [1, 2, 0]);
  const rows = tableRows(scratchFile("saved", json(document)), "engine-layers");
  assert.deepEqual(rows, tableRows(folder, "engine-layers"));
  assert.ok(rows.every((row) => row.median_ms === null && row.precision === null));
  assert.match(analyze(folder).hints[0].message, /--profilingVerbosity=detailed/);
});

test("a document that breaks the schema is refused with each path", () => {
  const document = exported(scratch(engineFiles({ x: GOOD })));
  Object.assign(document.results[0], { extra: 1, timing: undefined });
  document.results[0].layers[1].Inputs[0].Dimensions = ["1"];
  const written = json(document).replace('"layer_count":3', '"layer_count":3.0');
  const message = refusal(scratchFile("analyze-data.json", written));
  for (const fault of [
    "$.results[0].extra: is not allowed",
    "$.results[0].timing: is required",
    "$.results[0].layer_count: must be an integer",
    "$.results[0].layers[1].Inputs[0].Dimensions[0]: must be a number",
  ]) {
    assert.ok(message.includes(fault), `${fault} in ${message}`);
  }
});

function identityIn(folder, files, parameters) {
  const inside = Object.entries(files).map(([name, contents]) => [join(folder, name), contents]);
  const { identity } = view(join(scratch(Object.fromEntries(inside)), folder), parameters);
  return [identity.name, identity.confidence, ...identity.components];
}

test("a given model name is cleaned, and inference takes over if nothing is left", () => {
  const names = {
    "meta-llama/Llama-3.1-8B-Instruct": "llama-3-1-8b-instruct",
    "org/bert-base/onnx": "bert-base",
    "models\\ResNet50_v2.onnx": "resnet50-v2",
    "Café Model": "cafe",
    sam2_encoder: "sam2",
    t5: "t5",
  };
  const files = engineFiles({ fp16: GOOD });
  for (const [model_name, name] of Object.entries(names)) {
    assert.deepEqual(identityIn("results", files, { model_name }), [name, "high"]);
  }
  for (const model_name of ["v2", "x", "模型"]) {
    assert.deepEqual(identityIn("yolo", files, { model_name }), ["yolo", "medium"]);
  }
});

test("otherwise a config names the model, then the folder, then the files", () => {
  const files = engineFiles({ fp16_qat: GOOD });
  const config = json({ _name_or_path: 7, model_id: "org/Flux", architectures: null });
  const withConfig = { ...files, "model_hub/config.json": config };
  assert.deepEqual(identityIn("flux-vae_decode", withConfig), ["flux", "high", "vae-decoder"]);
  assert.deepEqual(identityIn("whisper/encoder", files), ["whisper", "medium", "encoder"]);
  assert.deepEqual(identityIn("results", engineFiles({ yolov8: GOOD })), ["yolov8", "medium"]);
  assert.deepEqual(identityIn("results", files), [null, "low"]);
});

test("an engine file is listed without being read", () => {
  const folder = scratch({ ...engineFiles({ x: GOOD }), "model.plan": "ftrt" });
  truncateSync(join(folder, "model.plan"), 200e9);
  assert.deepEqual(view(folder).backends[0].engines.engine_files, ["model.plan"]);
});

test("sizes are guessed for a transformer only", () => {
  const ids = tensor("input_ids", [-1, 64]);
  const [narrow, wide] = [tensor("h", [1, 64, 256]), tensor("w", [1, 64, 1024])];
  const layersNamed = (name) => [
    layer(`${name}/up`, "gemm", [ids, narrow, narrow], [wide]),
    layer("input_ids/down", "gemm", [wide], [tensor("out", [1, 64, 256])]),
  ];
  const sizes = ({ model }) => [model.hidden_size, model.intermediate_size, model.num_layers];
  const encoder = backendOf({ layers: layersNamed("encoder.layer.11") });
  assert.deepEqual(sizes(encoder), [256, 1024, 12]);
  assert.deepEqual([encoder.model.sequence_length, encoder.model.dynamic_dims], [64, true]);
  assert.deepEqual(sizes(backendOf({ layers: layersNamed("conv") })), [null, null, null]);
});
