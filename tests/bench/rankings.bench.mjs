// The kernel ranking over a thousand reports, and the ranking of a large folded profile.
import { output } from "../support/cli.mjs";
import { kernelTrace } from "../support/kernel-trace.mjs";
import { startServer } from "../support/server.mjs";
import { seededRandom } from "../support/synthetic-trace-cluster.mjs";
import { writeFoldedProfile } from "./folded-profile.mjs";

const REPORTS = 1000;
const KERNELS_A_REPORT = 200;
const DISTINCT_KERNELS = 5000;
const FOLDED_BYTES = 100e6;

// Half of a report's kernels are in every report; times fall off as they do in real traces.
function kernelsOf(random) {
  return Array.from({ length: KERNELS_A_REPORT }, (_, i) => {
    const variant = i % 2 ? i : Math.floor(random() * DISTINCT_KERNELS);
    return {
      name: `void lib::kernel_${variant % 300}<${variant}, ${"lib::Tile<128, 64>, ".repeat(10)}float>(int)`,
      us: Math.ceil((10_000 / (i + 1)) * (1 + random())),
      grid: [1 + (variant % 8), 1, 1],
    };
  });
}

async function measureRoutes(bench, server) {
  const random = seededRandom(1);
  let reference;
  for (let i = 0; i < REPORTS; i++) {
    const file = { name: `run-${i}.json`, content: kernelTrace(kernelsOf(random)) };
    reference = (await server.upload(file)).id;
  }
  const [{ name }] = (await server.get("/api/rankings/kernels")).rows;
  const questions = [
    ["kernel ranking", "kernels", {}],
    ["by family against one report", "kernels", { by: "family", reference }],
    ["each report against the fastest", "kernels", { by: "report", reference: "best" }],
    ["one kernel's history", "kernels/history", { name }],
  ];
  for (const [title, route, query] of questions) {
    const value = await bench.time(() => server.get(`/api/rankings/${route}`, query));
    bench.row({ what: `1,000 reports of 200 kernels: ${title}`, value, unit: "ms", goal: 100 });
  }
}

export default async function (bench) {
  const profile = await bench.input("100mb.folded", (path) =>
    writeFoldedProfile(path, FOLDED_BYTES),
  );
  const value = await bench.time(() =>
    output(["analyze", profile, "--table=functions", "--min=0"]),
  );
  bench.row({ what: "100 MB of folded stacks: perfdeck analyze", value, unit: "ms", goal: 1000 });
  const server = await startServer();
  try {
    await measureRoutes(bench, server);
  } finally {
    await server.stop();
  }
}
