// Runs the real binary, and gives tests their files.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = resolve(dirname(fileURLToPath(import.meta.url)), "../..");
export const binary = resolve(process.env.PERFDECK ?? join(root, "build/perfdeck"));

/** The folder of real profiles, which is not part of the project. */
const corpusRoot = process.env.PERFDECK_CORPUS;

/** Options for a test that reads the corpus: `test(name, needsCorpus, ...)`. */
export const needsCorpus = { skip: corpusRoot ? false : "PERFDECK_CORPUS is not set" };

export const corpus = (...parts) => join(corpusRoot, ...parts);
export const fixture = (...parts) => join(root, "fixtures", ...parts);
export const testData = (...parts) => join(root, "tests/data", ...parts);

const scratchRoot = mkdtempSync(join(tmpdir(), "perfdeck-test-"));
process.on("exit", () => rmSync(scratchRoot, { recursive: true, force: true }));

/** A new folder that lasts until the process ends, holding `files` ({relative path: contents}). */
export function scratch(files = {}) {
  const folder = mkdtempSync(join(scratchRoot, "case-"));
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), contents);
  }
  return folder;
}

export const scratchFile = (name, contents) => join(scratch({ [name]: contents }), name);

/** Gives {status, stdout, stderr}. A crash or a sanitizer's report fails the test. */
export function run(args, options = {}) {
  const result = spawnSync(binary, args.map(String), {
    encoding: "utf8",
    maxBuffer: 2 ** 30,
    ...options,
    env: { ...process.env, ...options.env },
  });
  assert.ifError(result.error);
  assert.equal(result.signal, null, `perfdeck ${args.join(" ")} crashed:\n${result.stderr}`);
  assert.doesNotMatch(String(result.stderr), /Sanitizer|runtime error:|-CRITICAL/);
  return result;
}

/** The standard output of a call that must succeed. */
export function output(args, options) {
  const { status, stdout, stderr } = run(args, options);
  assert.equal(status, 0, `perfdeck ${args.join(" ")} failed:\n${stderr}`);
  return stdout;
}

const asOptions = (parameters) =>
  Object.entries(parameters).map(([name, value]) => `--${name}=${value}`);

/** The report document of one input or several; with `table` or `view`, that document. */
export function analyze(inputs, parameters = {}) {
  return JSON.parse(output(["analyze", inputs, "--format=json", asOptions(parameters)].flat()));
}

export const tableRows = (inputs, table, parameters = {}) =>
  analyze(inputs, { table, ...parameters }).rows;

/** The error message of an analysis that must be refused. */
export function refusal(inputs, parameters = {}) {
  const { status, stdout, stderr } = run(["analyze", inputs, asOptions(parameters)].flat());
  assert.equal(status, 2, stdout);
  return stderr;
}

export const sum = (rows, key) => rows.reduce((total, row) => total + row[key], 0);
