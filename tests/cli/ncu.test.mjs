// Nsight Compute: its two CSV pages, its reports, and their place beside a trace.
import assert from "node:assert/strict";
import { chmodSync, readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";
import {
  analyze,
  corpus,
  needsCorpus,
  output,
  refusal,
  run,
  scratch,
  scratchFile,
  tableRows,
} from "../support/cli.mjs";
import { kernel, traceJson } from "../support/events.mjs";
import { detailsPage, rawPage } from "../support/synthetic-ncu.mjs";

const saved = (text) => scratchFile("profile.csv", text);
const countersOf = (text) => tableRows(saved(text), "counters");
const codes = (path) => analyze(path).warnings.map((warning) => warning.code);
const REPORT = Buffer.from("NVR\0\x02\0\0\0");

test("both pages give the same figures, however they were saved", () => {
  const launches = [{ us: 1200.5 }, { us: 2399.5, memory: 55 }, { name: "other()", us: 400 }];
  const details = detailsPage(launches);
  const rows = countersOf(details);
  const [{ launches: count, duration_ns, share, memory_percent, grid, limiter }] = rows;
  assert.deepEqual(
    [count, duration_ns, share, Math.round(memory_percent), grid, limiter],
    [2, 1.8e6, 90, 65, "64×1×1", "registers"],
  );
  const german = details.replace(/(?<=")[\d,.]+(?=",$)/gm, (number) =>
    number.replace(/[.,]/g, (mark) => (mark === "." ? "," : ".")),
  );
  const forms = [
    rawPage(launches),
    `==PROF== Connected\n12, "loss\n${details.replace('\n"1",', '\n3 steps done\n"1",')}bye`,
    details.trimEnd().replaceAll("\n", "\r\n"),
    details.replaceAll('","', '";"').replaceAll(",\n", ";\n"),
    details.replace(/^/gm, "0: "),
    german,
    `${details}"GPU ID","GPU Name"\n"0","Acme 9000"\n\n`,
  ];
  for (const form of forms)
    assert.deepEqual([countersOf(form), codes(saved(form))], [rows, []], form);
});

/** A page as a spreadsheet saves it after `change`, which gets and gives its rows of cells. */
function resaved(page, change) {
  const rows = page.trimEnd().split(/(?<=",?)\n/);
  const cells = rows.map((row) => [...row.matchAll(/"([^"]*)"/g)].map((match) => match[1]));
  const padded = cells.map((row) => cells[0].map((_, column) => row[column] ?? ""));
  const quoted = (cell) => (/[,\n]/.test(cell) ? `"${cell}"` : cell);
  const changed = change(padded).map((row) => `${row.map(quoted).join(",")}\r\n`);
  return saved(changed.join(""));
}

test("a page may come back from a spreadsheet with other columns, but not sorted anew", () => {
  const rules = [["Stall", "Warps wait.\nLoad more, and earlier.", "global", 30]];
  const launches = [
    { us: 1200.5, rules },
    { us: 2399.5, compute: 55, memory: 55 },
    { name: "other()" },
  ];
  const tablesOf = (path) => [
    tableRows(path, "counters"),
    tableRows(path, "counter-rules"),
    codes(path),
  ];
  const changes = [
    (rows) => rows,
    (rows) => rows.map((row, index) => [index ? index - 1 : "", ...row]),
    (rows) => rows.map((row) => row.reverse()),
    (rows) => rows.map(([id, ...rest]) => [id, ...rest.reverse()]),
    (rows) => rows.map((row) => [row[3], ...row.filter((_, column) => column !== 3)]),
    ...[9, 10, 11].map(
      (moved) => (rows) =>
        rows.map((row) => [row[0], row[moved], ...row.filter((_, at) => at && at !== moved)]),
    ),
  ];
  for (const page of [detailsPage(launches), rawPage(launches)]) {
    const expected = tablesOf(saved(page));
    for (const change of changes)
      assert.deepEqual(tablesOf(resaved(page, change)), expected, String(change));
  }
  const byMetric = ([header, ...rows]) => [
    header,
    ...rows.sort((a, b) => a[8].localeCompare(b[8])),
  ];
  assert.match(
    refusal(resaved(detailsPage(launches), byMetric)),
    /line \d+ goes back to launch 0, .* sort them by Process ID and ID/,
  );
});

test("the bound follows ncu's own thresholds, and tied limiters are all named", () => {
  const cases = [
    [{ compute: 80, memory: 79 }, "compute", true],
    [{ compute: 82, memory: 90 }, "memory", true],
    [{ compute: 59, memory: 59, waves: 1 }, "latency", false],
    [{ compute: 59, memory: 59, waves: 0.9 }, "small grid", false],
    [{ compute: 59, memory: 59, waves: "n/a" }, "latency or small grid", false],
    [{ compute: 61, memory: 70 }, "balanced", false],
    [{ compute: 60, memory: 70 }, "memory", false],
    [{ compute: 75, memory: 10, byShared: 4 }, "compute", false],
  ];
  const rows = tableRows(saved(rawPage(cases.map(([launch]) => launch))), "counter-launches");
  assert.deepEqual(
    rows.map((row) => [row.bound, row.saturated]),
    cases.map(([, ...expected]) => expected),
  );
  assert.equal(rows.at(-1).limiter, "registers, shared memory");
});

test("rules rank by the time that they might save, never by a local gain", () => {
  const rules = [
    ["Local", "a", "local", 90],
    ["Small", 'two\nlines, "quoted"', "global", 5],
    ["Large", "c", "global", 25],
  ];
  const path = saved(
    detailsPage([{ rules }, { name: "short()", us: 100, rules: [["Half", "d", "global", 50]] }]),
  );
  const rows = tableRows(path, "counter-rules");
  assert.deepEqual(
    rows.map((row) => [row.rule, row.saving_ns]),
    [
      ["Large", 300e3],
      ["Small", 60e3],
      ["Half", 50e3],
      ["Local", null],
    ],
  );
  assert.equal(rows[1].description, rules[1][1]);
  const [{ title, evidence, at_stake_ns }] = analyze(path).findings;
  assert.deepEqual([title, at_stake_ns], ["scale is bound by memory", 300e3]);
  assert.match(evidence, /85% of peak memory.*limited to 50% by registers/);
});

test("two pages of one report count each launch once, and two runs count apart", () => {
  const launches = [{ rules: [["Rule", "a", "global", 5]] }];
  const pages = scratch({ "a.raw.csv": rawPage(launches), "b.details.csv": detailsPage(launches) });
  assert.deepEqual(
    tableRows(pages, "counters").map((row) => [row.launches, row.rule]),
    [[1, "Rule"]],
  );
  const runs = scratch({ "a.csv": rawPage([{}]), "b.csv": rawPage([{ us: 900 }]) });
  assert.equal(tableRows(runs, "counters")[0].launches, 2);
});

test("a cut file warns and invents no figure, and a failed run gives ncu's words", () => {
  const page = detailsPage([{}, { name: "last()", us: 631 }]);
  const cut = saved(page.slice(0, page.indexOf('"631"') + 3));
  assert.deepEqual([codes(cut), tableRows(cut, "counters").length], [["truncated"], 1]);
  assert.deepEqual(codes(saved(rawPage([{}, {}]).slice(0, -9))), ["truncated"]);
  assert.deepEqual(codes(saved(page.replace('"631"', '"6x1"'))), ["skipped-lines"]);
  const denied = "==PROF== Connected to process 7\n==ERROR== ERR_NVGPUCTRPERM - no permission\n";
  assert.match(refusal(saved(denied)), /ncu failed: ERR_NVGPUCTRPERM/);
  assert.match(
    refusal(saved("k()\n    Section: GPU Speed Of Light Throughput\n")),
    /run ncu with --csv/,
  );
});

function standIn(script) {
  const path = scratchFile("ncu", `#!/bin/sh\ntest -r "$2" || exit 9\n${script}\n`);
  chmodSync(path, 0o755);
  return path;
}

test("a report goes through ncu, unless its CSV is beside it, and leaves nothing behind", () => {
  const ncu = standIn(`cat '${saved(detailsPage([{ us: 5 }]))}'`);
  const [report, temporary] = [scratchFile("-o $(x).ncu-rep", REPORT), scratch()];
  const { stdout } = run(["analyze", report, `--ncu=${ncu}`, "--format=json"], {
    env: { TMPDIR: temporary },
  });
  assert.deepEqual([JSON.parse(stdout).summary.profiled_ns, readdirSync(temporary)], [5000, []]);
  const both = scratch({ "k.ncu-rep": REPORT, "k.csv": detailsPage([{ us: 7 }]) });
  assert.equal(analyze(both, { ncu }).summary.profiled_ns, 7000);
  const failing = standIn("echo '==ERROR== Failed to load'; exit 1");
  assert.match(refusal(report, { ncu: failing }), /ncu could not convert it.*Failed to load/);
});

test("a dot inside a name does not make a CSV the export of another report", () => {
  const ncu = standIn(`cat '${saved(detailsPage([{ us: 5 }]))}'`);
  const csv = detailsPage([{ us: 7 }]);
  const apart = scratch({ "llama3.1.ncu-rep": REPORT, "llama3.2.csv": csv });
  assert.equal(analyze(apart, { ncu }).summary.profiled_ns, 12000);
  const together = scratch({ "llama3.1.ncu-rep": REPORT, "llama3.1.details.csv": csv });
  assert.equal(analyze(together, { ncu }).summary.profiled_ns, 7000);
});

test("without ncu the report is kept and names the command", () => {
  const { headline, warnings } = analyze(scratchFile("my run.ncu-rep", REPORT), {
    ncu: "/nonexistent",
  });
  assert.match(headline, /ncu --import 'my run.ncu-rep' --csv .* > 'my run.csv'/);
  assert.equal(warnings[0].code, "ncu-missing");
});

test("two reports compare by time per launch, across a rename or another grid", () => {
  const compare = (base, changed) =>
    JSON.parse(output(["compare", saved(rawPage(base)), saved(rawPage(changed)), "--format=json"]));
  const slower = compare([{}, {}], [{ us: 1500, grid: "(32, 1, 1)", memory: 40 }]);
  assert.deepEqual([slower.verdict, slower.change_percent], ["regression", 25]);
  assert.deepEqual(
    [slower.counters.rows[0].base_bound, slower.counters.rows[0].new_bound],
    ["memory", "latency"],
  );
  const renamed = compare([{}], [{ name: "scale_v2(float *)", us: 600 }]);
  assert.deepEqual([renamed.verdict, renamed.differences[0].new], ["improvement", "scale_v2"]);
  assert.equal(compare([{}], [{ us: 1230 }]).verdict, "unchanged");
  assert.equal(compare([{}], [{}, { name: "added()" }]).verdict, "inconclusive");
});

test("a trace's kernel finds its counters under ncu's spelling, and gives its command", () => {
  const fill =
    "void at::native::vectorized_kernel<4, at::native::(anonymous namespace)::FillFunctor<float>, true, std::array<char*, 1ul> >(int)";
  const shape = { grid: [64, 1, 1], block: [256, 1, 1], "registers per thread": 32 };
  const names = [fill, "void cutlass::Kernel<gemm_a>(P)", "void tile<Spelt>(P)", "plain"];
  const folder = scratch({
    "trace.json": traceJson(names.map((name, index) => kernel(name, 10 * (index + 1), 5, shape))),
    "ncu.csv": rawPage(
      [
        "void vectorized_kernel<(int)4, <unnamed>::FillFunctor<float>, (bool)1, array<char *, 1>>(int)",
        "void Kernel<b>(P)",
        "void Kernel<c>(P)",
        "void tile<Otherwise>(P)",
      ].map((name) => ({ name })),
    ),
  });
  const views = tableRows(folder, "kernels").map(({ name }) => [
    name,
    analyze(folder, { view: "kernel-counters", name }),
  ]);
  const viewOf = (word) => views.find(([name]) => name.includes(word))[1];
  assert.deepEqual(
    ["Fill", "cutlass", "tile", "plain"].map((word) => viewOf(word).match),
    ["name", "ambiguous", "shape", null],
  );
  assert.equal(viewOf("Fill").counters.rows[0].bound, "memory");
  assert.match(viewOf("Fill").command, /-k 'regex:vectorized_kernel<\.\*FillFunctor' /);
  assert.equal(viewOf("plain").command, "ncu --set full -k plain -c 5 -o kernel PROGRAM");
  assert.ok(
    analyze(folder).findings.every(
      (one) => one.code !== "kernel-bound" || one.at_stake_ns === null,
    ),
  );
});

test("the corpus's pages give their expected figures", needsCorpus, () => {
  const expected = JSON.parse(readFileSync(corpus("other-profilers/expected.json"), "utf8"));
  const keys = {
    duration_ns: "duration_ns",
    sm_pct: "compute_percent",
    memory_pct: "memory_percent",
    dram_pct: "dram_percent",
    dram_read_bytes: "dram_read_bytes",
    dram_write_bytes: "dram_write_bytes",
    registers: "registers",
    achieved_occupancy_pct: "occupancy_percent",
    theoretical_occupancy_pct: "theoretical_occupancy_percent",
  };
  const files = Object.entries(expected).filter(([name]) => name.startsWith("ncu/"));
  assert.equal(files.length, 3);
  for (const [name, { launches, kernel_ns, top_kernel }] of files) {
    const path = corpus("other-profilers", name);
    const rows = tableRows(path, "counter-launches");
    assert.deepEqual(
      [analyze(path).summary.kernel_ns, codes(path), analyze(path).summary.kernel_count],
      [kernel_ns, [], launches.length],
    );
    for (const [index, launch] of launches.entries()) {
      for (const [theirs, ours] of Object.entries(keys))
        assert.equal(rows[index][ours], launch[theirs], `${name} ${theirs}`);
      assert.equal(
        rows[index].limiter,
        launch.limiter.join(", ").replace("shared_mem", "shared memory"),
      );
    }
    const [top] = tableRows(path, "counters");
    const { rules, best_global_speedup } = launches.at(-1);
    assert.deepEqual(
      [top.name, top.rule, top.gain],
      [top_kernel, ...(best_global_speedup ?? [null, null])],
    );
    assert.equal(tableRows(path, "counter-rules").length, rules);
  }
});

test("findings tell the grids of one kernel apart, and a header may be respelled", () => {
  const page = detailsPage([{ grid: "(64, 1, 1)" }, { grid: "(8, 1, 1)", us: 900 }]);
  const respelled = page.replace(/^.*/, (header) => header.toLowerCase().replaceAll('",', ' ", '));
  for (const text of [page, respelled]) {
    const { summary, findings } = analyze(scratchFile("out.csv", text));
    assert.deepEqual([summary.kernel_count, summary.kernel_ns], [2, 2_100_000]);
    assert.deepEqual(
      findings.map(({ title }) => /grid (\d+)/.exec(title)[1]),
      ["64", "8"],
    );
  }
});
