// Our tables against what `nsys stats` and `nsys analyze` printed for the same exports.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { corpus, needsCorpus, scratchFile, sum, tableRows } from "../support/cli.mjs";

const STATISTICS = { Avg: "mean", Med: "median", Min: "min", Max: "max" };
const BYTES_PER_MB = 1e6;
const plainExports = new Map();

function plainExport(sample) {
  const unpack = () =>
    scratchFile("export.sqlite", gunzipSync(readFileSync(corpus("nsys", `${sample}.sqlite.gz`))));
  if (!plainExports.has(sample)) plainExports.set(sample, unpack());
  return plainExports.get(sample);
}

function readCsv(path) {
  const bytes = readFileSync(path);
  const lines = String(path.endsWith(".gz") ? gunzipSync(bytes) : bytes)
    .trim()
    .split("\n");
  const cells = (line) =>
    [...`,${line}`.matchAll(/,(?:"((?:[^"]|"")*)"|([^,]*))/g)].map(
      ([, quoted, plain]) => quoted?.replaceAll('""', '"') ?? plain,
    );
  const [titles, ...rows] = lines.map(cells);
  return rows.map((row) => Object.fromEntries(titles.map((title, index) => [title, row[index]])));
}

/** Calls `check(recorded rows, our table, sample)` for each sample that has the report. */
function eachRecorded(report, check) {
  const names = readdirSync(corpus("nsys/expected"), { recursive: true });
  const recorded = names.filter((name) => new RegExp(`/${report}\\.csv(\\.gz)?$`).test(name));
  assert.ok(recorded.length > 0);
  for (const name of recorded) {
    const sample = name.split("/")[0];
    check(
      readCsv(corpus("nsys/expected", name)),
      (table, query) => tableRows(plainExport(sample), table, query),
      sample,
    );
  }
}

/** Pairs of nsys's titles and our keys.  */
function statistics({ title = "", key = "", unit = "ns" } = {}) {
  const suffix = unit === "ns" ? "ns" : "bytes";
  const pairs = Object.entries({ ...STATISTICS, StdDev: "stddev" });
  return Object.fromEntries(
    pairs.map(([theirs, ours]) => [`${title}${theirs} (${unit})`, `${key}${ours}_${suffix}`]),
  );
}

/** Half of the last printed digit, and half a unit for our own rounding to whole ones. */
function agrees(title, printed, value) {
  const scale = title.includes("(MB)") ? BYTES_PER_MB : 1;
  const decimals = printed.split(".")[1]?.length;
  const rounding =
    Number.isInteger(value) && title.includes(" (") && !title.includes("%") ? 0.5 : 0;
  const slack = decimals ? (0.5 * scale) / 10 ** decimals + rounding + 1e-6 : 0;
  return printed === "" ? value === null : Math.abs(printed * scale - value) <= slack;
}

/** Every recorded row has a row of ours of its own, with the same key and figures. */
function assertMatches({ recorded, ours, theirKey, ourKey, columns, sample }) {
  assert.equal(ours.length, recorded.length, sample);
  const byKey = new Map(ours.map((row) => [String(ourKey(row)), []]));
  ours.forEach((row) => byKey.get(String(ourKey(row))).push(row));
  for (const theirs of recorded) {
    const candidates = byKey.get(String(theirKey(theirs))) ?? [];
    const index = candidates.findIndex((row) =>
      Object.entries(columns).every(([title, key]) => agrees(title, theirs[title], row[key])),
    );
    if (index < 0)
      assert.fail(
        `${sample}: ${JSON.stringify(theirs)} is not among ${JSON.stringify(candidates)}`,
      );
    candidates.splice(index, 1);
  }
}

/** Our kernel names lack the parameter list, so both sides are compared by their start. */
const kernelKey = (name) => name.replace(/[(<].*/, "");
const rangeLabel = (domain, text) => `${domain ?? ""}:${text}`;

function copyName(operation) {
  const direction = /memcpy (\w)\w+-to-(\w)/.exec(operation);
  return direction ? `Memcpy ${direction[1]}to${direction[2]}` : "Memset";
}

test("kernels has the figures of cuda_gpu_kern_sum and cuda_gpu_sum", needsCorpus, () => {
  const columns = {
    "Total Time (ns)": "total_ns",
    Instances: "launches",
    ...statistics(),
  };
  eachRecorded("cuda_gpu_kern_sum", (recorded, table, sample) => {
    const ours = table("kernels").filter(({ name }) => !/^(Memcpy |Memset |Graph$)/.test(name));
    assertMatches({
      recorded,
      ours,
      sample,
      columns,
      theirKey: (row) => kernelKey(row.Name),
      ourKey: (row) => kernelKey(row.name),
    });
  });
  eachRecorded("cuda_gpu_sum", (recorded, table, sample) => {
    const total = recorded.reduce((ns, row) => ns + Number(row["Total Time (ns)"]), 0);
    assert.equal(
      sum(
        table("kernels").filter(({ name }) => name !== "Graph"),
        "total_ns",
      ),
      total,
      sample,
    );
  });
});

test("calls has the figures of cuda_api_sum", needsCorpus, () => {
  const columns = {
    "Time (%)": "share",
    "Total Time (ns)": "total_ns",
    "Num Calls": "calls",
    ...statistics(),
  };
  eachRecorded("cuda_api_sum", (recorded, table, sample) =>
    assertMatches({
      recorded,
      ours: table("calls"),
      sample,
      columns,
      theirKey: (row) => row.Name,
      ourKey: (row) => row.name,
    }),
  );
});

test("copies has the figures of both memory summaries", needsCorpus, () => {
  const reports = {
    cuda_gpu_mem_time_sum: {
      "Time (%)": "share",
      "Total Time (ns)": "total_ns",
      Count: "count",
      ...statistics(),
    },
    cuda_gpu_mem_size_sum: { "Total (MB)": "bytes", ...statistics({ unit: "MB" }) },
  };
  for (const [report, columns] of Object.entries(reports)) {
    eachRecorded(report, (recorded, table, sample) =>
      assertMatches({
        recorded,
        ours: table("copies"),
        sample,
        columns,
        theirKey: (row) => copyName(row.Operation),
        ourKey: (row) => row.name,
      }),
    );
  }
});

test("ranges has the figures of nvtx_sum and nvtx_gpu_proj_sum", needsCorpus, () => {
  const keys = {
    theirKey: (row) => [row.Range, row.Style],
    ourKey: (row) => [rangeLabel(row.domain, row.name), row.style],
  };
  eachRecorded("nvtx_sum", (recorded, table, sample) => {
    const columns = {
      "Time (%)": "share",
      "Total Time (ns)": "total_ns",
      Instances: "count",
      ...statistics(),
    };
    assertMatches({ recorded, ours: table("ranges", { by: "text" }), sample, columns, ...keys });
  });
  const columns = {
    "Total Proj Time (ns)": "projected_ns",
    "Total Range Time (ns)": "projected_host_ns",
    "Range Instances": "projected_count",
    "Total GPU Ops": "launches",
    "Avg Range Lvl": "mean_level",
    "Avg Num Child": "mean_children",
    ...statistics({ title: "Proj ", key: "projected_" }),
  };
  eachRecorded("nvtx_gpu_proj_sum", (recorded, table, sample) => {
    const ours = table("ranges", { by: "text" }).filter((row) => row.projected_count > 0);
    assertMatches({ recorded, ours, sample, columns, ...keys });
  });
});

test("range-kernels has the figures of nvtx_kern_sum", needsCorpus, () => {
  const columns = {
    "Kern Inst": "launches",
    "Total Time (ns)": "total_ns",
    ...statistics(),
  };
  const theirKey = (row) => [
    row["NVTX Range"],
    row.Style,
    row.PID,
    row.TID,
    row.Style && row["NVTX Inst"],
    kernelKey(row["Kernel Name"]),
  ];
  const ourKey = (row) => [
    row.style && rangeLabel(row.domain, row.range),
    row.style,
    row.pid,
    row.tid,
    row.instances,
    kernelKey(row.name),
  ];
  eachRecorded("nvtx_kern_sum", (recorded, table, sample) =>
    assertMatches({
      recorded,
      ours: table("range-kernels", { by: "text" }),
      sample,
      columns,
      theirKey,
      ourKey,
    }),
  );
});

test("kernel-timing has the figures of cuda_kern_exec_sum", needsCorpus, () => {
  const parts = Object.entries({ T: "latency_", A: "call_", Q: "queue_", K: "kernel_" });
  const columns = Object.assign(
    { Count: "launches", QCount: "queued" },
    ...parts.map(([title, key]) => statistics({ title, key })),
  );
  const theirKey = (row) => [
    row.PID,
    row.TID,
    row.DevId,
    row["API Name"],
    kernelKey(row["Kernel Name"]),
  ];
  const ourKey = (row) => [row.pid, row.tid, row.device, row.call, kernelKey(row.name)];
  eachRecorded("cuda_kern_exec_sum", (recorded, table, sample) =>
    assertMatches({ recorded, ours: table("kernel-timing"), sample, columns, theirKey, ourKey }),
  );
});

test("blocking has the hits of the rules about calls and copies", needsCorpus, () => {
  const rules = [
    ["cuda_api_sync", "synchronize", "duration_ns"],
    ["cuda_memcpy_async", "pageable_copy", "activity_ns"],
    ["cuda_memcpy_sync", "synchronous_copy", "activity_ns"],
  ];
  for (const [report, rule, key] of rules) {
    eachRecorded(`rule_${report}`, (recorded, table, sample) => {
      const longest = table("blocking", { rule, top: 0, sort: `-${key}`, limit: 50 }).map(
        (row) => row[key],
      );
      assert.deepEqual(
        longest,
        recorded.map((row) => Number(row["Duration (ns)"])),
        `${sample} ${report}`,
      );
    });
  }
});

test("utilization has the hits of gpu_time_util", needsCorpus, () => {
  const columns = { "In-Use (%)": "in_use", "Duration (ns)": "duration_ns" };
  eachRecorded("rule_gpu_time_util", (recorded, table, sample) =>
    assertMatches({
      recorded,
      ours: table("utilization"),
      sample,
      columns,
      theirKey: (row) => [row.PID, row["Device ID"]],
      ourKey: (row) => [row.pid, row.device],
    }),
  );
});

test("where nsys is wrong, we do not agree with it", needsCorpus, () => {
  const saxpy = plainExport("saxpy-mpi");
  const copies = tableRows(saxpy, "calls").filter(({ name }) => name === "cudaMemcpy");
  assert.deepEqual(
    copies.map((row) => [row.calls, row.total_ns]),
    [[15, 374_343_896]],
  );
  assert.equal(sum(tableRows(saxpy, "range-kernels"), "total_ns"), 88_573_480);
  assert.equal(sum(tableRows(saxpy, "kernel-timing"), "launches"), 5);
  const replays = plainExport("transformer-graph-level");
  assert.deepEqual(
    [tableRows(replays, "gaps", { min_ns: 500e6 }), tableRows(replays, "utilization")],
    [[], []],
  );
});
