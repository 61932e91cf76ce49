// A TensorRT engine of 5,000 layers: its analysis, its page and its graph.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { launchBrowser, withPage } from "../support/browser.mjs";
import { output, scratch } from "../support/cli.mjs";
import { startServer } from "../support/server.mjs";
import { engineFiles, residualEngine } from "../support/synthetic-engine.mjs";

const BLOCKS = 2500; // Two layers each.
const PAGE_RUNS = 3;
const READY = '.engine-graph canvas[width], [data-table="engine-layers"] [aria-rowindex="2"]';

/** From the start of navigation until both the graph and the table's first row are drawn. */
function timeToUsable(browser, url) {
  return withPage(browser, url, async (page) => {
    const ready = await page.waitForFunction(
      (selector) =>
        globalThis.document.querySelectorAll(selector).length === 2 && performance.now(),
      READY,
    );
    return ready.jsonValue();
  });
}

async function measurePages(bench, folder, files) {
  const packaged = scratch();
  output(["package", folder, "--report-dir", packaged]);
  const contents = Object.entries(files).map(([name, content]) => ({ name, content }));
  const [browser, server] = await Promise.all([launchBrowser(), startServer()]);
  const [served, fromDisk] = [[], []];
  try {
    for (let run = 0; run < PAGE_RUNS; run++) {
      fromDisk.push(await timeToUsable(browser, pathToFileURL(join(packaged, "index.html")).href));
      const report = await server.upload(contents, { name: `run ${run}` });
      served.push(await timeToUsable(browser, report.url));
    }
  } finally {
    await Promise.all([browser.close(), server.stop()]);
  }
  const row = (what, times) =>
    bench.row({ what, value: bench.median(times), unit: "ms", goal: 1000 });
  row("its table and graph, served for the first time", served);
  row("its table and graph, from a packaged folder", fromDisk);
}

export default async function measure(bench) {
  const filesOf = (options) => engineFiles({ big: residualEngine({ blocks: BLOCKS, ...options }) });
  const files = filesOf({});
  const folder = scratch(files);
  const larger = scratch(filesOf({ blocks: 10 * BLOCKS }));
  const quantised = scratch(filesOf({ precision: "int8" }));

  const ms = await bench.time(() => output(["analyze", folder]));
  bench.row({ what: "analyse an engine of 5,000 layers", value: ms, unit: "ms", goal: 300 });
  const largerMs = await bench.time(() => output(["analyze", larger]), 3);
  bench.row({ what: "ten times the layers", value: largerMs / ms, unit: "times", goal: 12 });
  const compareMs = await bench.time(() => output(["compare", folder, quantised]), 3);
  bench.row({
    what: "analyse it and its INT8 build, and compare them",
    value: compareMs,
    unit: "ms",
  });
  await measurePages(bench, folder, files);
}
