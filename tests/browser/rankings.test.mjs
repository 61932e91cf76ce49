// The Rankings screen, a function profile's tabs and a kernel's history.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { columnText, launchBrowser, tableOf, withPage } from "../support/browser.mjs";
import { kernelTrace } from "../support/kernel-trace.mjs";
import { startServer } from "../support/server.mjs";

const MARKUP = "<img src=x onerror=alert(1)>";
let server, browser, profile;

before(async () => {
  [server, browser] = await Promise.all([startServer(), launchBrowser()]);
  for (const [name, us] of [
    ["fast", 10],
    ["slow", 30],
  ]) {
    const content = kernelTrace([
      { name: "attend", us },
      { name: "project", us: 30 },
    ]);
    await server.upload({ name: `${name}.json`, content }, { name, project: "p" });
  }
  profile = await server.upload({ name: "stacks", content: `main;${MARKUP} 3\nmain;rest 1\n` });
});
after(() => Promise.all([browser.close(), server.stop()]));

test("a reference changes the ranking, and a row leads to the kernel's history", () =>
  withPage(browser, `${server.url}/#/rankings`, async (page) => {
    await page.getByText("project ranks first: 62.5% of kernel time over 2 reports.").waitFor();
    await page.getByLabel("Reference").selectOption({ label: "fast" });
    await page.getByText(/attend ranks first: 37.5% .* 3.00× .* would save 16.7%/).waitFor();
    const table = tableOf(page, "kernel-ranking");
    assert.deepEqual(await columnText(table, "Ratio"), ["3.00×", "1.00×"]);
    await table.getByRole("link", { name: "attend" }).click();
    assert.deepEqual(await columnText(tableOf(page, "kernel-history"), "Report"), ["fast", "slow"]);
  }));

test("functions rank across reports, and their names stay text", () =>
  withPage(browser, `${server.url}/#/rankings?tab=functions`, async (page) => {
    const table = tableOf(page, "functions");
    assert.deepEqual(await columnText(table, "Function"), [MARKUP, "rest"]);
    await table.getByRole("link", { name: "rest" }).click();
    await page.getByRole("link", { name: "Flame graph" }).click();
    await page.getByLabel("Flame graph of stacks").waitFor();
    assert.ok(page.url().includes(profile.id));
  }));
