// perfdeck package: its folders, output and exit statuses.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { analyze, fixture, output, run, scratch, scratchFile, tableRows } from "../support/cli.mjs";
import { engineFiles, residualEngine } from "../support/synthetic-engine.mjs";

const ENGINE = fixture("engines", "synthetic-resnet");
const ENCODER = fixture("engines", "synthetic-encoder");
const TIMESTAMP = "--timestamp=20260102_030405";

const listing = (folder) => readdirSync(folder, { recursive: true }).sort();
const read = (...parts) => readFileSync(join(...parts), "utf8");
const folderIn = (stdout) => stdout.match(/^report_dir: (.*)$/m)[1];
const packaged = (...args) => folderIn(output(["package", ...args], { cwd: scratch() }));

test("an engine folder becomes a report folder that imports to the same figures", () => {
  const parent = join(scratch(), "new", "reports");
  const notes = scratchFile("notes.md", "# Mine\r\n");
  const options = ["--output-parent", parent, TIMESTAMP, "--analyze-md", notes];
  const folder = join(parent, "report_synthetic-resnet_20260102_030405");
  assert.deepEqual(output(["package", ENGINE, ...options]).split("\n"), [
    `${folder}/analyze-data.json: PASS`,
    `report_dir: ${folder}`,
    `analyze_data: ${folder}/analyze-data.json`,
    `analyze_md: ${folder}/analyze.md`,
    "",
  ]);
  const files = ["analyze-data.json", "analyze-extras.json", "analyze.md", "index.html"];
  assert.deepEqual(listing(folder), files);
  assert.equal(read(folder, "analyze.md"), "# Mine\r\n");
  assert.ok(files.every((name) => !read(folder, name).includes(ENGINE)));
  assert.equal(JSON.parse(read(folder, "analyze-data.json")).model_name_confidence, "medium");
  for (const table of ["engine-backends", "engine-layers", "engine-latency"]) {
    assert.deepEqual(tableRows(folder, table), tableRows(ENGINE, table));
  }
  assert.deepEqual(analyze(folder).warnings, []);
});

test("a folder with content gets a suffix, and an empty one is reused", () => {
  const name = "report_my-bert_20260102_030405";
  const cwd = scratch({ [`${name}/.hidden`]: "" });
  const call = () => output(["package", ENCODER, TIMESTAMP, "--model-name=org/My_BERT"], { cwd });
  assert.equal(folderIn(call()), join(cwd, `${name}_2`));
  assert.equal(folderIn(call()), join(cwd, `${name}_3`));
  const empty = scratch();
  output(["package", ENCODER, "--report-dir=."], { cwd: empty });
  assert.deepEqual(listing(empty), ["analyze-data.json", "index.html"]);
});

test("only the files directly in an engine folder count, and configs one level down", () => {
  const older = Object.entries(engineFiles({ old: residualEngine() }));
  const top = scratch({
    ...Object.fromEntries(older.map(([name, contents]) => [`results/old/${name}`, contents])),
    "results/layers.json": JSON.stringify(residualEngine().layers),
    "results/README": "Not a report.",
  });
  assert.match(packaged(join(top, "results")), /report_unknown_model_\d{8}_\d{6}$/);
  writeFileSync(join(top, "results/old/config.json"), '{"model_id": "yolo"}');
  const data = JSON.parse(read(packaged(join(top, "results")), "analyze-data.json"));
  assert.deepEqual([data.model_name, data.results.length], ["yolo", 1]);
  assert.match(
    run(["package", top], { cwd: scratch() }).stderr,
    /no layer or profile file directly/,
  );
});

test("--analyze-data puts a new viewer beside the data, and keeps data and notes", () => {
  const data = JSON.stringify(JSON.parse(read(packaged(ENCODER), "analyze-data.json")));
  const folder = scratch({ "analyze-data.json": data, "analyze.md": "Kept.", "index.html": "old" });
  const args = ["--analyze-data", join(folder, "analyze-data.json")];
  assert.equal(packaged(...args), folder);
  assert.ok(read(folder, "index.html").includes("Kept."));
  packaged(...args, "--analyze-md", join(folder, "analyze.md"));
  assert.deepEqual(
    [read(folder, "analyze-data.json"), read(folder, "analyze.md")],
    [data, "Kept."],
  );
  assert.deepEqual(listing(folder), ["analyze-data.json", "analyze.md", "index.html"]);
});

test("--template-dir copies another viewer, less its own data and notes", () => {
  const own = { "analyze-data.json": "sample", "analyze.md": "sample" };
  const template = scratch({ ...own, "index.html": "theirs", "assets/app.js": "" });
  const folder = packaged(ENCODER, "--template-dir", template);
  assert.deepEqual(listing(folder), ["analyze-data.json", "assets", "assets/app.js", "index.html"]);
  assert.equal(read(folder, "index.html"), "theirs");
  assert.equal(JSON.parse(read(folder, "analyze-data.json")).schema_version, "1.0");
});

test("any other kind of report is packaged as its page", () => {
  const cwd = scratch();
  const stdout = output(["package", fixture("serving", "synthetic-llama-tp2"), TIMESTAMP], { cwd });
  const folder = join(cwd, "report_synthetic-llama-tp2_20260102_030405");
  assert.equal(stdout, `report_dir: ${folder}\n`);
  assert.deepEqual(listing(folder), ["index.html"]);
});

test("bad arguments give status 2 and one line, and leave nothing behind", () => {
  const dataFile = (contents) => scratchFile("analyze-data.json", contents);
  const cases = [
    [[], /either an input or --analyze-data/],
    [[ENGINE, "--analyze-data", dataFile("{}")], /not both/],
    [["missing"], /missing: No such file/],
    [[scratch()], /no files/],
    [["--analyze-data", scratchFile("data.json", "{}")], /must be called analyze-data.json/],
    [["--analyze-data", dataFile('{"results": [')], /line 1/],
    [[ENGINE, "--timestamp=99999999_999999"], /--timestamp/],
    [[ENGINE, "--timestamp=20260230_000000"], /--timestamp/],
    [[ENGINE, "--report-dir", scratch({ ".hidden": "" })], /not an empty folder/],
    [[ENGINE, "--report-dir", scratchFile("file", "")], /not an empty folder/],
    [[ENGINE, "--template-dir", scratch()], /no index.html/],
    [[ENGINE, "--analyze-md", "missing.md"], /missing.md: No such file/],
  ];
  const cwd = scratch();
  for (const [args, cause] of cases) {
    const { status, stdout, stderr } = run(["package", ...args], { cwd });
    assert.deepEqual([status, stdout], [2, ""], stderr);
    assert.match(stderr, /^error: .*\n$/);
    assert.match(stderr, cause);
  }
  assert.deepEqual(listing(cwd), []);
});

test("a document that breaks the schema gives status 1, a count and 40 paths", () => {
  const data = JSON.parse(read(packaged(ENCODER), "analyze-data.json"));
  for (const record of data.results[0].records) record.tags = null;
  const folder = scratch({ "analyze-data.json": JSON.stringify(data) });
  const file = join(folder, "analyze-data.json");
  const { status, stderr } = run(["package", "--analyze-data", file]);
  const [verdict, ...faults] = stderr.trimEnd().split("\n");
  assert.deepEqual([status, verdict, faults.length], [1, `${file}: FAIL (57 errors)`, 40]);
  assert.equal(faults[0], "- $.results[0].records[0].tags: must be an array");
  assert.deepEqual(listing(folder), ["analyze-data.json"]);
});

test("with no usable backend the errors are printed and nothing is written", () => {
  const cwd = scratch();
  for (const layers of ['{"Layers": [{"Name": "a", "LayerType": "x"}]}', "garbled"]) {
    const { status, stdout, stderr } = run(["package", scratch(engineFiles({ x: { layers } }))], {
      cwd,
    });
    assert.deepEqual([status, stdout], [1, ""]);
    assert.match(stderr, /layers_x.json/);
  }
  assert.deepEqual(listing(cwd), []);
});
