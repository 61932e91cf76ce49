// perfdeck rank add, show and bench.
import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fixture, output, run, scratch, scratchFile, testData } from "../support/cli.mjs";

const elf = testData("functions", "shapes-elf");
const macho = testData("functions", "shapes-macho");
const listed = (out) => JSON.parse(readFileSync(join(out, "sources.json"), "utf8"));

function shown(out) {
  const { rows } = JSON.parse(output(["rank", "--out", out, "show", "--format=json"]));
  return rows.map((row) => [row.source, row.score, row.name]);
}

test("show prints fixed columns, a legend and how much was matched", () => {
  const out = fixture("functions", "synthetic-renderer");
  const lines = output(["rank", "--out", out, "show", "--min", "4.5"]).split("\n");
  assert.deepEqual(lines.slice(0, 3), [
    "  score  share  ratio      tier   bytes    refB  source             fn",
    "   88.0  22.0%   4.00   =    t0    2560     640  first-frame        renderer::layout::measure",
    "   81.0  36.0%   2.25  ~2    t1     594     264  scrolling          renderer::raster::blend_span<Rgba8>",
  ]);
  assert.ok(
    lines.includes(
      "    4.5   4.5%      ?        t1     176       -  first-frame        renderer::text::kerning",
    ),
  );
  assert.ok(lines.includes("first-frame: 95.5% matched, 95.5% with a ratio of code bytes"));
});

test("adding a label again replaces it, and a lost file does not stop the others", () => {
  const out = join(scratch(), "new folder");
  const profile = scratchFile("p.tsv", "1\t1\t120\tfold(int)\n");
  const lost = scratchFile("p.tsv", "1\t1\t8\tg\n");
  assert.deepEqual(shown(out), []);
  output(["rank", "--out", out, "add", "a", profile, elf]);
  output(["rank", "--out", out, "add", "b", lost]);
  assert.deepEqual(shown(out), [
    ["a", 375, "fold(int)"],
    ["b", 100, "g"],
  ]);
  output(["rank", "--out", out, "add", "a", profile, macho]);
  assert.deepEqual(listed(out), [
    { label: "b", profile: lost, native: null },
    { label: "a", profile, native: macho },
  ]);
  rmSync(lost);
  assert.deepEqual(shown(out), [["a", 200, "fold(int)"]]);
  assert.match(run(["rank", "--out", out, "show"]).stderr, /warning: .*"b"/);
});

test("a wrong file is refused, and a damaged list is left as it is", () => {
  const out = scratch({ "sources.json": "[{" });
  const profile = scratchFile("p.tsv", "1\t1\t8\tf\n");
  const refusals = [
    [["add", "a", elf], /shapes-elf/],
    [["add", "a", profile, "no-such-binary"], /no-such-binary/],
    [["add", "a", profile, scratchFile("notes.txt", "hello")], /notes\.txt/],
    [["add", "a", profile], /sources\.json/],
    [["add", "a"], /LABEL PROFILE/],
    [["bench", "k"], /COMMAND/],
  ];
  for (const [words, message] of refusals) {
    const { status, stderr } = run(["rank", "--out", out, ...words]);
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
  assert.equal(readFileSync(join(out, "sources.json"), "utf8"), "[{");
});

test("bench runs the command once a kernel, without a shell", () => {
  const out = scratch();
  const sampler = [
    "sh",
    "-c",
    'printf "3\\t1\\t64\\tfold(int)\\n1\\t0\\t8\\t%s\\n" "$0" >"$1"',
    "{kernel}",
    "{profile}",
  ];
  output(["rank", "--out", out, "bench", "--native", elf, "sort", "../$(id)", "--", ...sampler]);
  assert.deepEqual(listed(out)[0], {
    label: "bench:sort",
    profile: "bench-sort.tsv",
    native: elf,
    kernel: "sort",
  });
  const expected = [
    ["bench:sort", 150, "fold(int)"],
    ["bench:../$(id)", 150, "fold(int)"],
    ["bench:sort", 25, "sort"],
    ["bench:../$(id)", 25, "../$(id)"],
  ];
  assert.deepEqual(shown(out), expected);

  for (const [command, message] of [
    ["false", /bench:sort: .*1/],
    ["true", /wrote nothing/],
  ]) {
    const { status, stderr } = run(["rank", "--out", out, "bench", "sort", "--", command]);
    assert.equal(status, 2);
    assert.match(stderr, message);
    assert.deepEqual(shown(out), expected, "the earlier profile is kept");
  }
});
