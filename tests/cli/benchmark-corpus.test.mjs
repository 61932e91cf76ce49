// Real benchmark results against their expected figures.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { analyze, corpus, needsCorpus, refusal, scratchFile, tableRows } from "../support/cli.mjs";

const pathOf = (...parts) => corpus("benchmarks", ...parts);
const expectedText = (name) => readFileSync(pathOf("expected", name), "utf8");

function expectedRows(name) {
  const [header, ...rows] = expectedText(name)
    .split("\n")
    .filter(Boolean)
    .map((line) => line.split("\t"));
  return rows.map((cells) =>
    Object.fromEntries(header.map((key, index) => [key, cells[index] || null])),
  );
}

const isClose = (value, wanted) => Math.abs(value - wanted) <= 1e-12 * Math.abs(wanted);

/** Each expected row takes a row of its own. */
function checkValues(rows, wantedRows) {
  const left = [...rows];
  for (const wanted of wantedRows) {
    const index = left.findIndex(
      (row) =>
        ["status", "metric", "unit", "better"].every((key) => row[key] === wanted[key]) &&
        (wanted.value === null ? row.value === null : isClose(row.value, Number(wanted.value))),
    );
    assert.notEqual(index, -1, `no row for ${JSON.stringify(wanted)}`);
    left.splice(index, 1);
  }
}

function savedOtherwise(file) {
  let contents = readFileSync(pathOf(file), "utf8");
  if (file.endsWith(".csv")) contents = contents.replaceAll(",", ";");
  const logged = `\ufeff[12:00:00] INFO starting\n${contents}`;
  return scratchFile("saved", logged.replace(/\r?\n/g, "\r\n"));
}

test(
  "every file gives its expected cases and values, also when saved otherwise",
  needsCorpus,
  () => {
    const values = expectedRows("values.tsv");
    for (const { file, format, cases, ...counts } of expectedRows("files.tsv")) {
      if (cases === "0") {
        assert.match(refusal(pathOf(file)), /no usable case in this .*: \w+/, file);
        continue;
      }
      const { files, summary, warnings } = analyze(pathOf(file));
      assert.deepEqual([files[0].format, summary.case_count, warnings], [format, +cases, []], file);
      for (const [status, count] of Object.entries(counts)) {
        assert.equal(summary[`${status}_cases`], +count, `${file}: ${status}`);
      }
      const wanted = values.filter((row) => row.file === file);
      checkValues(tableRows(pathOf(file), "measurements"), wanted);
      checkValues(tableRows(savedOtherwise(file), "measurements"), wanted);
    }
  },
);

function checkComponent(folder, rows, name, wanted) {
  const own = rows.filter((row) => row.case === name);
  const row = own.find((one) => one.metric === wanted.metric) ?? own[0];
  const where = `${folder}: ${name}`;
  assert.deepEqual(
    [row.file, row.status, row.stale, row.message],
    [wanted.file, wanted.status, wanted.stale, wanted.errors.join("; ") || null],
    where,
  );
  if (wanted.gpus) {
    const gpus = tableRows(pathOf("rusty-stack", folder), "gpus");
    assert.deepEqual(
      gpus.map(({ model, integrated }) => ({ model, integrated })),
      wanted.gpus,
      where,
    );
    return;
  }
  const rounded = (value) => (value === null ? null : Number(value.toFixed(2)));
  assert.deepEqual(
    [row.value, row.baseline, row.change_percent].map(rounded),
    [wanted.value, wanted.baseline, wanted.change_percent],
    where,
  );
}

test("every Rusty-Stack folder gives the required results", needsCorpus, () => {
  for (const [folder, { required }] of Object.entries(
    JSON.parse(expectedText("rusty-stack.json")),
  )) {
    const path = pathOf("rusty-stack", folder);
    if (required.runs === 0) {
      assert.match(refusal(path), /no usable case.*cut short/);
      continue;
    }
    assert.equal(analyze(path).summary.run_count, required.runs, folder);
    const rows = tableRows(path, "benchmarks");
    assert.deepEqual(
      new Set(rows.map((row) => row.case)),
      new Set(Object.keys(required.components)),
    );
    for (const [name, wanted] of Object.entries(required.components)) {
      checkComponent(folder, rows, name, wanted);
    }
  }
});

test("a year of real values has its expected change points", needsCorpus, () => {
  const expected = JSON.parse(expectedText("history.json"));
  const [series] = analyze(pathOf(expected.file), { view: "benchmark-charts" }).series;
  assert.deepEqual(series.change_points, expected.change_points);
  assert.deepEqual(
    series.levels.map((level) => level.median),
    expected.segment_medians,
  );
});
