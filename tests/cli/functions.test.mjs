// Function profiles: the importers, reference sizes, matching and the flame graph.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import {
  analyze,
  corpus,
  fixture,
  needsCorpus,
  refusal,
  scratch,
  scratchFile,
  sum,
  tableRows,
  testData,
} from "../support/cli.mjs";
import { seededRandom } from "../support/synthetic-trace-cluster.mjs";

const WHOLE = { min: 0, top: 0 };
const ranking = (inputs, parameters = WHOLE) => tableRows(inputs, "functions", parameters);
const pick = (rows, ...keys) => rows.map((row) => keys.map((key) => row[key]));
const sourcesOf = (inputs) => analyze(inputs).details.functions.sources;
const data = (name) => testData("functions", name);
const renderer = fixture("functions", "synthetic-renderer");

function expectedRows(name) {
  const [header, ...lines] = readFileSync(corpus("ranking/expected", name), "utf8")
    .trimEnd()
    .split("\n");
  const keys = header.split("\t");
  return lines.map((line) =>
    Object.fromEntries(line.split("\t").map((cell, i) => [keys[i], cell])),
  );
}

/** The size that `reference` gives each name, with the mark of the match. */
function sizesIn(reference, names) {
  const profile = scratchFile("p.tsv", names.map((name) => `1\t0\t0\t${name}\n`).join(""));
  return pick(ranking([profile, reference]), "match", "reference_bytes");
}

test("the score is the share times the ratio of code sizes", () => {
  assert.deepEqual(
    pick(ranking(renderer, { top: 3 }), "score", "share", "ratio", "match", "source", "name"),
    [
      [88, 22, 4, "=", "first-frame", "renderer::layout::measure"],
      [81, 36, 2.25, "~2", "scrolling", "renderer::raster::blend_span<Rgba8>"],
      [46.5, 31, 1.5, "=", "first-frame", "renderer::text::shape_run@88"],
    ],
  );
  const unmatched = ranking(renderer).find((row) => row.name === "renderer::text::kerning");
  assert.deepEqual(pick([unmatched], "score", "ratio", "match"), [[4.5, null, "?"]]);
  assert.deepEqual(pick(sourcesOf(renderer), "matched_share"), [[95.5], [100]]);
  assert.deepEqual(analyze(renderer).warnings, []);
});

test("min cuts by share, not by score, and bad cuts are refused", () => {
  assert.deepEqual(pick(ranking(renderer, { min: 31 }), "share"), [[36], [31]]);
  assert.deepEqual(pick(ranking(renderer, { top: 1, sort: "-bytes" }), "bytes"), [[2560]]);
  assert.match(refusal(renderer, { table: "functions", top: -1 }), /top/);
  assert.match(refusal(renderer, { table: "functions", min: "some" }), /min/);
});

test("sampler rows read the same however they were saved", () => {
  const clean = "30\t1\t80\ta::f<u8, u16>\n10\t0\t20\tg\n";
  const forms = [
    `\ufeff${clean.replaceAll("\n", "\r\n")}`,
    `INFO sampling started\nsamples\ttier\tbytes\tfn\n\n${clean}`,
    "3,000\t1.0\t8E+01\ta::f<u8, u16>\r1 000\t0\t20\tg\r",
    "30;1;80;a::f<u8, u16>\n;;;\n10;0;20;g\n",
    '"30","1","80","a::f<u8, u16>",\n10,0,20,g,',
  ];
  for (const form of [clean, ...forms]) {
    assert.deepEqual(pick(ranking(scratchFile("p", form)), "share", "tier", "bytes", "name"), [
      [75, 1, 80, "a::f<u8, u16>"],
      [25, 0, 20, "g"],
    ]);
  }
});

test("malformed lines are skipped and counted, and a total of 0 gives shares of 0", () => {
  const file = scratchFile("p.tsv", "0\t1\t8\tf\nx\t1\t8\tg\n0\t1\t8\n0\t1\t8\tf\n");
  assert.deepEqual(pick(ranking(file), "share", "name"), [
    [0, "f"],
    [0, "f"],
  ]);
  assert.match(analyze(file).warnings[0].message, /p\.tsv: skipped 2 malformed lines.* line 2/);
});

test("ELF and Mach-O binaries give the sizes of their listings", () => {
  const names = [
    "geo::scale(int)",
    "geo::scale",
    "fold",
    "geo::twice<float>",
    "geo::Vec::norm2() const",
    "main",
  ];
  const elf = [
    ["=", 4],
    ["~2", 66],
    ["~", 32],
    ["~2", 5],
    ["=", 22],
    ["=", 146],
  ];
  const macho = [
    ["=", 8],
    ["~2", 52],
    ["~", 60],
    ["~2", 8],
    ["=", 16],
    ["=", 140],
  ];
  assert.deepEqual(sizesIn(data("shapes-elf"), names), elf);
  assert.deepEqual(sizesIn(data("shapes-elf.nm"), names), elf);
  assert.deepEqual(sizesIn(data("shapes-macho"), names), macho);
  assert.deepEqual(sizesIn(data("shapes-macho.nm"), names), macho);
});

test("a symbol without a size ends at the next one, or with its section", () => {
  const last = ["float geo::twice<float>(float)", "_mh_execute_header"];
  assert.deepEqual(sizesIn(data("shapes-macho"), last), [
    ["=", 8],
    ["?", null],
  ]);
  assert.deepEqual(sizesIn(data("shapes-macho.nm"), last), [
    ["=", null],
    ["?", null],
  ]);
  assert.deepEqual(sizesIn(data("shapes-elf"), ["frame_dummy", "_fini"]), [
    ["=", 9],
    ["=", 9],
  ]);
});

test("a cut binary is a warning, and the profile still ranks", () => {
  for (const name of ["shapes-elf", "shapes-macho"]) {
    const cut = readFileSync(data(name)).subarray(0, 2000);
    const folder = scratch({ binary: cut, "p.tsv": "1\t0\t8\tmain\n" });
    assert.match(analyze(folder).warnings[0].message, /binary: .*cut short/);
    assert.deepEqual(pick(ranking(folder), "score", "match"), [[100, "?"]]);
  }
});

test("sources.json reaches only the files given with it", () => {
  const outside = scratchFile("secret.tsv", "1\t0\t8\tsecret\n");
  const entries = [
    { label: "absolute", profile: outside },
    { label: "relative", profile: join("../".repeat(20), outside) },
    { kernel: "moved", profile: "/another/machine/p.tsv", native: "gone.nm" },
  ];
  const folder = scratch({ "sources.json": JSON.stringify(entries), "p.tsv": "1\t0\t8\tf\n" });
  assert.deepEqual(pick(ranking(folder), "source", "name"), [["bench:moved", "f"]]);
  assert.deepEqual(pick(analyze(folder).warnings, "code").flat(), Array(3).fill("missing-source"));
});

test("stacks get ratios from a reference profile or from their own binary", () => {
  const entries = [
    { label: "time", profile: "new", native: "old" },
    { label: "size", profile: "new", native: "elf.nm", binary: "macho.nm" },
  ];
  const folder = scratch({
    "sources.json": JSON.stringify(entries),
    new: "main;fold(int) 60\nmain;other 40\n",
    old: "main;fold(int) 20\nmain;other 80\n",
    "elf.nm": readFileSync(data("shapes-elf.nm")),
    "macho.nm": readFileSync(data("shapes-macho.nm")),
  });
  assert.deepEqual(
    pick(ranking(folder, { min: 50 }), "source", "ratio", "recoverable_share", "bytes"),
    [
      ["time", 3, 40, null],
      ["size", 60 / 32, null, 60],
    ],
  );
});

test("folded stacks agree with a plain count, and frames add up", () => {
  const random = seededRandom(7);
  const below = (limit) => Math.floor(random() * limit);
  const stacks = Array.from({ length: 400 }, () => ({
    names: ["main", ...Array.from({ length: below(6) }, () => `f ${below(5)}`)],
    weight: 1 + below(9),
  }));
  const weightOf = (keep) =>
    sum(
      stacks.filter(({ names }) => keep(names)),
      "weight",
    );
  const lines = stacks.map(({ names, weight }) => `${names.join(";")}  ${weight}\r\n`);
  const file = scratchFile("p.gz", gzipSync(`\ufeffrecording on cpu 3\n${lines.join("")}`));
  const rows = ranking(file);
  assert.equal(rows.length, 6);
  for (const { name, self, total } of rows) {
    assert.equal(
      self,
      weightOf((names) => names.at(-1) === name),
    );
    assert.equal(
      total,
      weightOf((names) => names.includes(name)),
    );
  }
  const { names, frames } = analyze(file, { view: "flame" });
  const pathOf = ({ name, parent }) =>
    parent === null ? "" : `${pathOf(frames[parent])}${names[name]};`;
  const prefixes = stacks.flatMap((s) => s.names.map((_, i) => s.names.slice(0, i + 1).join(";")));
  assert.equal(frames.length, 1 + new Set(prefixes).size);
  for (const frame of frames) {
    assert.equal(
      frame.weight,
      weightOf((stack) => `${stack.join(";")};`.startsWith(pathOf(frame))),
    );
  }
});

test("perf reports rank by samples or self time, never by children", () => {
  const [flat] = ranking(data("perf-report-flat.txt"));
  assert.deepEqual(pick([flat], "name", "self"), [["hot::total::<f64>", 112]]);
  const rows = ranking(data("perf-report-children.txt"));
  assert.deepEqual(pick(rows.slice(1, 2), "name", "share", "total_share"), [
    ["hot::largest", 26.08, 26.34],
  ]);
  assert.equal(rows.filter((row) => row.name === "hot::total").length, 2);
  assert.deepEqual(analyze(data("perf-report-children.txt")).warnings, []);
});

test("each perf event is a source, and a cut list keeps its shares", () => {
  const report = [
    "# Samples: 4K of event 'cycles'",
    "# Overhead  Samples  Command  Shared Object  Symbol",
    "\x1b[31m    50.00%\x1b[m     2000  app      app            [.] f<int, long>",
    "# Samples: 10 of event 'cache-misses'",
    "# Overhead  Command  Shared Object  Symbol",
    "    20,50%  app      [kernel]       [k] g",
  ];
  assert.deepEqual(pick(ranking(scratchFile("p", report.join("\n"))), "source", "share", "name"), [
    ["p:cycles", 50, "f<int, long>"],
    ["p:cache-misses", 20.5, "g"],
  ]);
});

test("the corpus gives the required ranking", needsCorpus, () => {
  const written = (value, key) =>
    value === null
      ? ""
      : ["score", "share", "ratio"].includes(key)
        ? value.toFixed(4)
        : String(value);
  const expected = expectedRows("required-min0.tsv");
  const keys = Object.keys(expected[0]);
  const found = ranking(corpus("ranking")).map((row) => keys.map((key) => written(row[key], key)));
  assert.deepEqual(found, pick(expected, ...keys));
});

test("the corpus's stacks, perf reports and listings give their figures", needsCorpus, () => {
  const byFile = (name, key) =>
    Object.entries(
      expectedRows(name).reduce(
        (groups, row) => ({ ...groups, [row[key]]: [...(groups[row[key]] ?? []), row] }),
        {},
      ),
    );
  for (const [file, expected] of byFile("folded-top10.tsv", "file")) {
    const { rows, sources } = analyze(corpus("ranking/profiles", file), {
      table: "functions",
      ...WHOLE,
    });
    const found = rows
      .slice(0, expected.length)
      .map((row) =>
        [sources[0].weight, sources[0].skipped_lines, row.self, row.total, row.name].map(String),
      );
    assert.deepEqual(
      found,
      pick(expected, "file_weight", "skipped_lines", "self", "total", "name"),
    );
  }
  for (const [file, expected] of byFile("perf-report.tsv", "file")) {
    const found = ranking(corpus("ranking/profiles", file)).map((row) => [
      row.name,
      row.share.toFixed(2),
    ]);
    assert.deepEqual(found.sort(), pick(expected, "name", "self_percent").sort());
  }
  for (const [listing, expected] of byFile("symbols.tsv", "listing")) {
    const largest = (name) =>
      Math.max(
        ...expected.filter((row) => row.demangled === name).map((row) => Number(row.bytes)),
      ) || null;
    const names = expected.map((row) => row.demangled);
    const sizes = sizesIn(corpus("ranking/symbols", listing), names).map(([, bytes]) => bytes);
    assert.deepEqual(sizes, names.map(largest));
  }
});
