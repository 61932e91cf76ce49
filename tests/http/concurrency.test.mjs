// Everything at once. tests/threads/run repeats this under ThreadSanitizer.
import assert from "node:assert/strict";
import { utimesSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { scratch } from "../support/cli.mjs";
import { kernelNs, pagePaths, readDuring, tinyFile, tinyTrace } from "../support/daemon.mjs";
import { serverFor } from "../support/server.mjs";
import { traceText } from "../support/synthetic-trace.mjs";

test("no read fails beside uploads, edits, deletions and indexing", async (t) => {
  const names = ["a", "b", "c", "d"].map((folder) => `${folder}/trace.json`);
  const root = scratch(Object.fromEntries(names.map((name) => [name, tinyTrace()])));
  for (const name of names) utimesSync(join(root, name), 1e9, 1e9);
  const token = "a-token-for-the-tests";
  const args = [root, "--require-token", "--anonymous-read", "--token", token, "--keep-days=9"];
  const server = await serverFor(t, { args, token });
  const content = traceText({ steps: 4, layers: 1 });
  const send = (name) => server.upload({ name, content });
  const [base, next] = await Promise.all(["base.json", "next.json"].map(send));
  const paths = [
    ...pagePaths([base, next]),
    ...base.tables.map((table) => `/api/reports/${base.id}/tables/${table}?format=csv`),
    `/api/reports/${next.id}/export/report.html`,
    `/api/compare?base=${base.id}&new=${next.id}`,
    ...["/api/benchmarks", "/api/rankings/kernels", "/api/index", "/metrics"],
  ];
  const write = async (client) => {
    for (let us = client * 10; us < client * 10 + 4; us++) {
      const { id } = await server.upload(tinyFile({ us }), { wait: us % 2 });
      assert.equal(await kernelNs(server, id), us * 3000);
      const path = `/api/reports/${id}`;
      await server.request(path, { method: "PATCH", json: { notes: "seen" } });
      assert.equal((await server.request(path, { method: "DELETE" })).status, 204);
    }
  };
  const work = () => Promise.all([...[1, 2, 3].map(write), send("large.json"), server.indexed()]);
  const { times, failures } = await readDuring(server, paths, 16, work);
  assert.deepEqual(failures, []);
  assert.ok(times.length >= 16);
  assert.equal((await server.get("/api/reports")).total, names.length + 3);
});
