// Compares runs through the command line.
import assert from "node:assert/strict";
import { output, scratch, scratchFile, sum } from "./cli.mjs";
import { traceText, traceTexts } from "./synthetic-trace.mjs";

/** Files of ranks, as a folder. */
export const rankFolder = (texts) =>
  scratch(Object.fromEntries(texts.map((text, rank) => [`rank${rank}.json`, text])));

/** A generated run: a file, or a folder if it has several ranks. */
export const generated = (options = {}) =>
  options.ranks > 1
    ? rankFolder(traceTexts(options))
    : scratchFile("trace.json", traceText(options));

/** The comparison document. Its causes must add up, and be sorted. */
export function compare(base, changed, ...options) {
  const document = JSON.parse(output(["compare", base, changed, "--format=json", ...options]));
  const sizes = document.causes.map((cause) => Math.abs(cause.delta_ns));
  assert.equal(sum(document.causes, "delta_ns"), document.delta_ns ?? 0);
  assert.deepEqual(
    sizes,
    [...sizes].sort((a, b) => b - a),
  );
  return document;
}

export function assertWithin(actual, expected, share, what = "") {
  const message = `${actual} is not within ${100 * share}% of ${expected}: ${what}`;
  assert.ok(Math.abs(actual - expected) <= share * Math.abs(expected), message);
}

/** Asserts a regression whose first cause is the planted one, to within 5%. */
export function assertPlanted(document, kind, name, us) {
  const [first] = document.causes;
  assert.equal(document.verdict, "regression", document.headline);
  assert.equal(first.kind, kind, document.headline);
  assert.match(first.name, name);
  assertWithin(first.delta_ns, us * 1000, 0.05, document.headline);
  return first;
}
