// Comparing two stored traces, and how the analysis of a run grows with its ranks.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { startServer } from "../support/server.mjs";
import { writeTraces } from "../support/synthetic-trace.mjs";
import { curlUpload, grownTrace, hasCorpus, manyNamesTrace, SEEDS } from "./large-traces.mjs";

const RANKS = 8;
const STEPS_IN_500_MB = 5300;
const UPLOAD_RUNS = 3;

const remove = (server, report) =>
  server.request(`/api/reports/${report.id}`, { method: "DELETE" });

async function measureComparison(bench, server, name, path) {
  const [base, changed] = ["base", "new"].map((side) => curlUpload(server, path, side).report);
  const ms = await bench.time(() => server.get("/api/compare", { base: base.id, new: changed.id }));
  const note = `${base.summary.activity_count} activities a side`;
  bench.row({ what: `compare two stored, 500 MB ${name}`, value: ms, unit: "ms", goal: 200, note });
  await remove(server, base);
  await remove(server, changed);
}

async function measureRanks(bench, server) {
  const options = { ranks: RANKS, steps: STEPS_IN_500_MB, slowGpu: 1.1 };
  const folder = await bench.input("8-ranks-500mb", (path) => writeTraces(path, options));
  const paths = readdirSync(folder).map((name) => join(folder, name));
  const [one, all] = [[], []];
  let tableMs;
  for (let run = 0; run < UPLOAD_RUNS; run++) {
    one.push(curlUpload(server, paths[0], "one"));
    all.push(curlUpload(server, paths, "all"));
    const table = `/api/reports/${all.at(-1).report.id}/tables/ranks`;
    tableMs = await bench.time((attempt) => server.get(table, { limit: RANKS + attempt }), 3);
    await remove(server, one.at(-1).report);
    await remove(server, all.at(-1).report);
  }
  const [oneMs, allMs] = [one, all].map((uploads) => bench.median(uploads.map(({ ms }) => ms)));
  const note = `${allMs.toFixed(0)} ms against ${oneMs.toFixed(0)} ms`;
  bench.row({
    what: "upload eight 500 MB ranks / one",
    value: allMs / oneMs,
    unit: "x",
    goal: 9,
    note,
  });
  bench.row({ what: "their ranks table", value: tableMs, unit: "ms", goal: 100 });
}

export default async function (bench) {
  const server = await startServer();
  try {
    for (const seed of hasCorpus ? ["ddp-a100-nccl", "sglang-mi300x-decode"] : SEEDS) {
      await measureComparison(bench, server, `of ${seed}`, await grownTrace(bench, seed, 500));
    }
    await measureComparison(bench, server, "with 100,000 names", await manyNamesTrace(bench));
    if (bench.quick) bench.skip("eight 500 MB ranks", "with --quick");
    else await measureRanks(bench, server);
  } finally {
    await server.stop();
  }
}
