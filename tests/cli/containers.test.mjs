// Compression, archives, folders and merged files, and the ranks that come of them.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { analyze, binary, refusal, scratch, scratchFile, tableRows } from "../support/cli.mjs";
import { call, kernel, operator, traceFile, traceJson } from "../support/events.mjs";

const ofRank = (rank, dur) => traceJson([kernel("k", 10, dur)], { distributedInfo: { rank } });
const busyByRank = (inputs) => tableRows(inputs, "breakdown").map((row) => [row.rank, row.busy_ns]);

/** The file that a shell command writes, in a folder with two ranks. */
function packed(command) {
  const folder = scratch({
    "run/a.json": ofRank(0, 1),
    "run/b.json": ofRank(1, 2),
    "run/notes.txt": "hello",
  });
  execSync(`(${command}) > packed`, { cwd: folder });
  return join(folder, "packed");
}

for (const tool of ["gzip", "zstd", "xz"]) {
  test(`${tool} is told by content`, () => {
    assert.deepEqual(busyByRank(packed(`${tool} < run/b.json`)), [[1, 2000]]);
  });
}

for (const command of [
  "tar c run",
  "tar cz run",
  "gzip run/*.json; tar c run | zstd",
  "zip -qr - run",
  "zip -qr - run | xz",
]) {
  test(`${command} gives one report with both ranks`, () => {
    const path = packed(command);
    assert.deepEqual(busyByRank(path), [
      [0, 1000],
      [1, 2000],
    ]);
    assert.deepEqual(analyze(path).warnings, []);
  });
}

test("a cut archive keeps its whole members and says so", () => {
  const whole = readFileSync(packed("tar c --format=ustar run/a.json run/b.json"));
  const report = analyze(scratchFile("cut.tar", whole.subarray(0, 1100)));
  assert.equal(report.summary.kernel_ns, 1000);
  assert.match(report.warnings[0].message, /truncated/);
});

test("archives are limited in members and levels, and their links are not followed", () => {
  assert.match(refusal(packed("tar c run"), { max_archive_members: 2 }), /--max-archive-members/);
  assert.match(
    refusal(packed("tar cf inner.tar run; tar c inner.tar")),
    /archive inside an archive/,
  );
  assert.match(refusal(packed("ln -s run/a.json link.json; tar c link.json")), /no files/);
  const climbing = analyze(packed("cd run; tar cP ../run/a.json"));
  assert.equal(climbing.files[0].name, "run/a.json");
});

test("a bad file among good ones is a warning, and a link out of a folder is passed over", () => {
  const folder = scratch({ "a.json": ofRank(0, 1), "b.json": '{"traceEvents": [' });
  symlinkSync(scratchFile("c.json", ofRank(2, 4)), join(folder, "c.json"));
  const { summary, warnings } = analyze(folder);
  assert.equal(summary.kernel_ns, 1000);
  assert.match(warnings[0].message, /b\.json.*truncated/);
});

test("standard input is a file too", () => {
  const command = 'echo "$TRACE" | gzip | "$BINARY" analyze - --format json';
  const report = JSON.parse(
    execSync(command, { env: { ...process.env, TRACE: ofRank(0, 2), BINARY: binary } }),
  );
  assert.equal(report.summary.kernel_ns, 2000);
});

test("without distributedInfo the file's name gives the rank", () => {
  const json = traceJson([kernel("k", 10, 1)]);
  const folder = scratch({
    "7-TP-3.json": json,
    "llama-tp8-rank5.json": json,
    "worker2.json": json,
  });
  assert.deepEqual(analyze(folder).details.trace.ranks, [2, 3, 5]);
});

test("unranked files that ran together are two ranks; stages in turn are one, without the pause", () => {
  const at = (ts) => traceJson([kernel("k", ts, 10)]);
  assert.deepEqual(busyByRank(scratch({ "a.json": at(10), "b.json": at(12) })), [
    [0, 10000],
    [1, 10000],
  ]);
  const staged = scratch({ "TP-0-EXTEND.json": at(10), "TP-0-DECODE.json": at(9000) });
  const { summary, details } = analyze(staged);
  assert.deepEqual(
    [summary.span_ns, details.trace.ranks, details.trace.stages],
    [20000, [0], ["extend", "decode"]],
  );
});

function mergedPart(prefix, op, dur) {
  const ids = { correlation: 5, "External id": 6 };
  return [
    operator(op, 0, 5, ids, { pid: `[${prefix}] 100` }),
    call("cudaLaunchKernel", 1, 1, ids, { pid: `[${prefix}] 100` }),
    kernel("k", 10, dur, ids, { pid: `[${prefix}] 0` }),
  ];
}

test("a merged file is split before ids are joined, and yields to the files that it repeats", () => {
  const events = [mergedPart("TP00-DP01", "aten::b", 2), mergedPart("TP00-DP00", "aten::a", 1)];
  const merged = traceFile(events, { distributedInfo: { rank: 0 } });
  assert.deepEqual(busyByRank(merged), [
    [0, 1000],
    [1, 2000],
  ]);
  assert.equal(tableRows(merged, "kernels", { rank: 1 })[0].op, "aten::b");
  const folder = scratch({ "merged-1.trace.json": traceJson(events), "x-TP-0.json": ofRank(0, 7) });
  assert.deepEqual(busyByRank(folder), [[0, 7000]]);
});

test("base times put files on one clock", () => {
  const based = (rank, base) =>
    traceJson([kernel("k", 10, 1)], { distributedInfo: { rank }, baseTimeNanoseconds: base });
  const folder = scratch({ "a.json": based(0, 1_000_000), "b.json": based(1, 3_000_000) });
  assert.deepEqual(
    tableRows(folder, "breakdown", { from_ns: 2_000_000 }).map((row) => row.rank),
    [1],
  );
});
