// Timeline views of stored traces at every zoom.
import { startServer } from "../support/server.mjs";
import { SEEDS, curlUpload, grownTrace } from "./large-traces.mjs";

const WIDTH = 1600;
const SHORTEST_WINDOW_NS = 10_000;
const ZOOM_FACTOR = 4;
const PLACES = 5;

// Every request looks at another place, as panning does.
async function slowestZoom(bench, server, id) {
  const path = `/api/reports/${id}/timeline?width=${WIDTH}`;
  const { extent } = await server.get(path);
  const whole = extent.to_ns - extent.from_ns;
  let slowest = { ms: 0 };
  let largestBytes = 0;
  for (
    let length = whole;
    length >= SHORTEST_WINDOW_NS;
    length = Math.round(length / ZOOM_FACTOR)
  ) {
    const ms = await bench.time(async (run) => {
      const from = extent.from_ns + run + Math.round(((whole - length) * (run + 1)) / (PLACES + 1));
      const reply = await fetch(`${server.url}${path}&from_ns=${from}&to_ns=${from + length}`);
      if (!reply.ok) throw new Error(await reply.text());
      largestBytes = Math.max(largestBytes, (await reply.arrayBuffer()).byteLength);
    }, PLACES);
    if (ms > slowest.ms) slowest = { ms, length };
  }
  const note = `at ${Number((slowest.length / 1e6).toPrecision(3))} ms wide; at most ${Math.round(largestBytes / 1000)} kB`;
  return { value: slowest.ms, note };
}

export default async function (bench) {
  const inputs = SEEDS.slice(0, 4).map((seed) => [seed, 500]);
  if (!bench.quick) inputs.push([SEEDS[0], 5000]);
  const server = await startServer();
  try {
    for (const [seed, megabytes] of inputs) {
      const { id } = curlUpload(
        server,
        await grownTrace(bench, seed, megabytes),
        "timeline",
      ).report;
      const what = `${megabytes} MB of ${seed}: slowest zoom`;
      bench.row({ what, unit: "ms", goal: 30, ...(await slowestZoom(bench, server, id)) });
      await server.request(`/api/reports/${id}`, { method: "DELETE" });
    }
  } finally {
    await server.stop();
  }
}
