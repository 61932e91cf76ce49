// A large Nsight Systems export against `nsys stats`, and lining up two long kernel sequences.
import { execFileSync, spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { binary, corpus, fixture, root } from "../support/cli.mjs";
import { startServer } from "../support/server.mjs";
import { Program, SyntheticExport } from "../support/synthetic-nsys.mjs";
import { seededRandom } from "../support/synthetic-trace-cluster.mjs";
import { curlUpload, hasCorpus } from "./large-traces.mjs";

const RUNS = 5;
const BYTES_PER_MB = 1e6;
const SEQUENCE_LENGTH = 50_000;
const DIFFERING_SHARE = 0.01;
const DISTINCT_KERNELS = 300;

const nsys = process.env.PERFDECK_NSYS ?? "nsys";
const hasNsys = spawnSync(nsys, ["--version"]).status === 0;

/** [name, export, copies that make about 200 MB]: one of mostly kernels, one of mostly ranges. */
function seeds() {
  if (!hasCorpus)
    return [["synthetic", fixture("nsight/synthetic-layer-benchmark.sqlite.gz"), 1540]];
  return [
    ["transformer", corpus("nsys/transformer-nvtx.sqlite.gz"), 191],
    ["fsdp", corpus("nsys/fsdp-blocks-2gpu.sqlite.gz"), 84],
  ];
}

// The two take turns, so that a busy moment of the machine weighs on both.
async function measureExport(bench, server, name, path) {
  const [uploads, summaries, layers] = [[], [], []];
  const summarise = () => execFileSync(nsys, ["stats", "-r", "cuda_gpu_kern_sum", path]);
  for (let run = 0; run < RUNS; run++) {
    uploads.push(curlUpload(server, path, `run-${run}`));
    const report = `/api/reports/${uploads.at(-1).report.id}`;
    layers.push(await bench.time(() => server.get(`${report}/tables/layers`), 1));
    await server.request(report, { method: "DELETE" });
    if (hasNsys && hasCorpus) summaries.push(await bench.time(summarise, 1));
  }
  const ms = bench.median(uploads.map((upload) => upload.ms));
  const what = `${name}: upload / nsys stats -r cuda_gpu_kern_sum`;
  if (summaries.length > 0) {
    const note = `${ms.toFixed(0)} ms against ${bench.median(summaries).toFixed(0)} ms`;
    bench.row({ what, value: ms / bench.median(summaries), unit: "x", goal: 2, note });
  } else {
    bench.skip(what, "it needs nsys (on the PATH or in PERFDECK_NSYS) and PERFDECK_CORPUS");
    bench.row({ what: `${name}: upload`, value: ms, unit: "ms" });
  }
  const megabytes = Math.max(...uploads.map((upload) => upload.megabytes));
  const goal = statSync(path).size / BYTES_PER_MB;
  bench.row({
    what: `${name}: worker's memory, against the file's size`,
    value: megabytes,
    unit: "MB",
    goal,
  });
  bench.row({
    what: `${name}: layer table, with the search for a family`,
    value: bench.median(layers),
    unit: "ms",
  });
}

/** Two processes that run the same kernels, but for a few. */
function writeSequences(path) {
  const random = seededRandom(1);
  const kernel = () => `kernel_${Math.floor(random() * DISTINCT_KERNELS)}`;
  const first = Array.from({ length: SEQUENCE_LENGTH }, kernel);
  const second = first.map((name) => (random() < DIFFERING_SHARE ? kernel() : name));
  const capture = new SyntheticExport();
  for (const [index, names] of [first, second].entries()) {
    const program = new Program(capture, { pid: index + 1 });
    program.range("step", () => names.forEach((name) => program.kernel(name, 5000)));
  }
  capture.write(path);
}

async function measureMerge(bench) {
  const path = await bench.input("two-sequences.sqlite", writeSequences);
  const command = [binary, "analyze", path, "--family=step", "--export=layers.csv"];
  const timed = () =>
    spawnSync("/usr/bin/time", ["-f", "%M", ...command], { stdio: ["ignore", "ignore", "pipe"] });
  const what = "merging two sequences of 50,000 kernels, 1% different";
  const note = "with reading the export and writing the CSV";
  const value = await bench.time(() => execFileSync(binary, command.slice(1), { stdio: "ignore" }));
  bench.row({ what, value, unit: "ms", goal: 1000, note });
  const { stderr, error } = timed();
  if (error) bench.skip("its memory", "it needs GNU time");
  else
    bench.row({
      what: "its memory",
      value: (Number(stderr) * 1024) / BYTES_PER_MB,
      unit: "MB",
      goal: 100,
    });
}

export default async function (bench) {
  await measureMerge(bench);
  const server = await startServer();
  try {
    for (const [name, seed, copies] of seeds()) {
      const grow = (path) =>
        execFileSync("python3", [join(root, "tests/bench/grow-nsys"), seed, String(copies), path]);
      await measureExport(bench, server, name, await bench.input(`${name}.sqlite`, grow));
    }
  } finally {
    await server.stop();
  }
}
