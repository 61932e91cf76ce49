// /api/compare gives what the command gives, from stored reports.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { compare, generated } from "../support/compare.mjs";
import { startServer } from "../support/server.mjs";

const files = [generated(), generated({ seed: 2, slowerKernel: 1.5, hostGapUs: 60 })];
const server = await startServer();
after(() => server.stop());
const base = (await server.upload(files[0], { name: "main" })).id;
const changed = (await server.upload(files[1], { name: "branch" })).id;
const path = `/api/compare?base=${base}&new=${changed}`;

test("stored reports compare as their files do", async () => {
  assert.deepEqual(await server.get(path), compare(...files));
  assert.deepEqual(await server.get(`${path}&stage=extend`), compare(...files, "--stage=extend"));
});

test("Markdown names the reports", async () => {
  const reply = await server.request(`${path}&format=md`);
  assert.match(reply.headers.get("content-type"), /^text\/markdown/);
  assert.match(reply.text, /^## Regression: main → branch\n/);
});

test("limit shortens the table, not the answer", async () => {
  const [whole, short] = [await server.get(path), await server.get(`${path}&limit=2`)];
  assert.deepEqual(short.kernels.rows, whole.kernels.rows.slice(0, 2));
  assert.deepEqual([short.kernels.total, short.causes], [whole.kernels.total, whole.causes]);
});

test("a wrong question is refused with its cause", async () => {
  for (const [query, status, message] of [
    [`/api/compare?base=${base}`, 400, /new/],
    [`/api/compare?base=${base}&new=0123456789abcdef`, 404, /0123456789abcdef/],
    [`${path}&stage=warmup`, 400, /decode/],
  ]) {
    const reply = await server.request(query);
    assert.equal(reply.status, status);
    assert.match(reply.json.error.message, message);
  }
});
