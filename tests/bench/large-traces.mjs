// Large traces, and uploads of them with curl, for any benchmark.
import { execFile, execFileSync } from "node:child_process";
import { renameSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { corpus, needsCorpus, root, scratch } from "../support/cli.mjs";
import { writeTrace } from "../support/synthetic-trace.mjs";

export const hasCorpus = !needsCorpus.skip;

/** Real traces with and without stacks. Without the corpus, a generated one stands in. */
export const SEEDS = hasCorpus
  ? [
      "sglang-mi300x-prefill",
      "ddp-a100-nccl",
      "vllm-b200-tp8-eager",
      "sglang-mi300x-decode",
      "vllm-rocm-piecewise",
      "recsys-rank0",
      "resnet50-v100-bare-array",
    ]
  : ["synthetic"];

async function seedFile(seed) {
  if (seed !== "synthetic") return corpus("torch", `${seed}.json.gz`);
  const path = join(scratch(), "synthetic.json");
  await writeTrace(path, { steps: 100 });
  return path;
}

/** The path of `seed` repeated to that many megabytes, gzipped at the default level. */
export function grownTrace(bench, seed, megabytes) {
  return bench.input(`${seed}-${megabytes}mb.json.gz`, async (path) => {
    const script = 'set -o pipefail; python3 "$1" "$2" "$3" 2>/dev/null | gzip > "$4"';
    const grow = join(root, "tests/bench/grow-trace");
    const words = ["-c", script, "-", grow, await seedFile(seed), megabytes, path];
    // Blocking for minutes would hide from fetch() that the server has closed an idle connection.
    await promisify(execFile)("bash", words);
  });
}

/** About 500 MB with 100,000 distinct kernel names. */
export function manyNamesTrace(bench) {
  return bench.input("100000-names.json.gz", async (path) => {
    await writeTrace(`${path}.gz`, { steps: 4300, distinctNames: 100_000 });
    renameSync(`${path}.gz`, path);
  });
}

/** Uploads as a user would. Gives the report, curl's total time, and the worker's peak memory. */
export function curlUpload(server, paths, name) {
  const files = [paths].flat();
  const target =
    files.length === 1
      ? ["-T", files[0], `${server.url}/upload/?name=${name}`]
      : [
          ...files.flatMap((path) => ["-F", `f=@${path}`]),
          `${server.url}/api/reports?name=${name}`,
        ];
  const trailer = "\n%{time_total} %header{server-timing}";
  const reply = execFileSync("curl", ["-sS", "--fail-with-body", "-w", trailer, ...target], {
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  const split = reply.lastIndexOf("\n");
  return {
    report: JSON.parse(reply.slice(0, split)),
    ms: parseFloat(reply.slice(split)) * 1000,
    megabytes: Number(/worker-peak-bytes;desc=(\d+)/.exec(reply.slice(split))[1]) / 1e6,
  };
}
