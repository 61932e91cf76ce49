// Packaged folders, opened from disk with the network off.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { columnText, launchBrowser, tableOf, withPage } from "../support/browser.mjs";
import { fixture, output, scratch, tableRows } from "../support/cli.mjs";
import { engineFiles, residualEngine } from "../support/synthetic-engine.mjs";

const ENGINE = fixture("engines", "synthetic-resnet");
const browser = await launchBrowser();
after(() => browser.close());

function withPackage(input, use, options) {
  const folder = scratch();
  output(["package", input, "--report-dir", folder]);
  const url = pathToFileURL(join(folder, "index.html")).href;
  return withPage(browser, url, use, { offline: true, ...options });
}

const panel = (page, name) => page.getByRole("region", { name, exact: true });
const rowCount = (table, count) => table.getByText(`${count} rows`, { exact: true }).waitFor();
const selectedLayer = (page, position) =>
  panel(page, "Selected layer").getByText(`#${position}`, { exact: true }).waitFor();

test("an engine's layers sort and filter, and its backends compare", () =>
  withPackage(ENGINE, async (page) => {
    const layers = tableOf(page, "engine-layers");
    const [slowest] = tableRows(ENGINE, "engine-layers", { backend: "int8" });
    assert.equal((await columnText(layers, "Layer"))[0], slowest.name);
    await page.getByRole("heading", { name: "Reformat overhead" }).waitFor();

    await layers.getByRole("button", { name: "#" }).click();
    assert.deepEqual((await columnText(layers, "#")).slice(0, 3), ["1", "2", "3"]);
    await page.getByRole("group", { name: "Layer types" }).getByText("Reformat").click();
    await rowCount(layers, 9);
    await layers.getByLabel("Filter rows").fill("quantizelinear");
    await rowCount(layers, 8);

    await page.getByRole("link", { name: "Precision and lints" }).click();
    assert.ok((await columnText(tableOf(page, "engine-lints"), "Lint")).includes("unfused-qdq"));
    await page.getByRole("link", { name: "Latency" }).click();
    await page.getByText("Over 200 runs the median latency is").waitFor();
    await page.getByRole("link", { name: "Backends" }).click();
    await page.getByText(/^int8 is 1\.\d\d times as fast as fp16/).waitFor();
    await rowCount(tableOf(page, "engine-pairs"), 33);
    await page.getByLabel("Base", { exact: true }).selectOption("int8");
    await page.getByText("Base is int8 and new is fp16.").waitFor();
  }));

test("the graph pans and zooms, and selects together with the table", () =>
  withPackage(ENGINE, async (page) => {
    const layers = tableOf(page, "engine-layers");
    const graph = page.getByRole("img", { name: /^Graph of 33 layers/ });
    const picture = () => graph.evaluate((canvas) => canvas.toDataURL());

    // A layer that is out of view comes to the middle of the graph, where a click finds it again.
    await layers.getByText("/blocks.5/conv2/Conv").click();
    await selectedLayer(page, 22);
    await panel(page, "Selected layer").getByText("tensor16x8x32").waitFor();
    await graph.press("ArrowDown");
    await selectedLayer(page, 23);
    await graph.click();
    await layers.getByRole("row", { selected: true }).getByText("/blocks.5/conv2/Conv").waitFor();

    const centred = await picture();
    const { x, y, width, height } = await graph.boundingBox();
    await page.mouse.down();
    await page.mouse.move(x + width / 3, y + height / 3);
    await page.mouse.up();
    const panned = await picture();
    await page.getByRole("button", { name: "Zoom out" }).click();
    assert.equal(new Set([centred, panned, await picture()]).size, 3);
    await selectedLayer(page, 22);
  }));

test("errors come first, and notes keep only their formatting", () => {
  const notes = [
    "**Bold** [site](https://example.com) [script](javascript:alert(1))",
    '<script>document.title = "ran"</script><img src="picture.png"><form><input></form>',
    '<p style="position: fixed" onclick="alert(1)">Plain</p>',
  ].join("\n\n");
  const { layers, profile } = residualEngine();
  const backends = { broken: { layers, profile: "[" }, names: { profile } };
  return withPackage(
    scratch({ ...engineFiles(backends), "analyze.md": notes }),
    async (page) => {
      const error = page.getByRole("alert").filter({ hasText: "Backend broken failed validation" });
      assert.match(await error.innerText(), /profile_broken.json: /);
      const top = async (locator) => (await locator.boundingBox()).y;
      assert.ok((await top(error)) < (await top(page.locator(".headline"))));
      await page.getByText("These layers are only names").waitFor();

      await page.getByText("Plain", { exact: true }).waitFor();
      const html = await page.locator(".engine-notes").innerHTML();
      assert.match(html, /<strong>Bold<\/strong> <a href="https:\/\/example.com"[^]*<p>Plain<\/p>/);
      assert.doesNotMatch(html, /javascript:|<script|<img|<form|<input|style=|onclick/);
    },
    // Chromium reports the handler as the sanitiser parses it.
    { expectedErrors: /Content Security Policy/ },
  );
});

test("a packaged trace's kernels can be filtered", () => {
  const trace = fixture("serving", "synthetic-llama-tp2", "synthetic-rank0.pt.trace.json.gz");
  return withPackage(trace, async (page) => {
    await page.getByRole("link", { name: "Kernels", exact: true }).click();
    const kernels = tableOf(page, "kernels");
    await rowCount(kernels, tableRows(trace, "kernels").length);
    await kernels.getByLabel("Filter rows").fill("gemm");
    await rowCount(kernels, tableRows(trace, "kernels", { q: "gemm" }).length);
  });
});
