// Requests that are wrong, too large, too slow or cut off, and workers that fail.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { binary, scratch, scratchFile } from "../support/cli.mjs";
import {
  assertNoStrays,
  childrenOf,
  listed,
  rawRequest,
  rawStatus,
  tinyFile,
  tinyTrace,
} from "../support/daemon.mjs";
import { eventually, serverFor, startServer } from "../support/server.mjs";

const putHead = (...fields) =>
  `PUT /upload/t.json HTTP/1.1\nHost: localhost\n${fields.join("\n")}\n\n`;
const pendingCount = (server) => readdirSync(join(server.data, "pending")).length;

async function assertRefused(server, file, status, message) {
  const reply = await server.tryUpload(file);
  assert.equal(reply.status, status, reply.text);
  assert.match(reply.json.error.message, message);
}

async function assertStillWorks(server) {
  assert.equal((await server.tryUpload(tinyFile())).status, 201);
  await assertNoStrays(server);
}

test("wrong paths and methods get the fitting status", async (t) => {
  const server = await serverFor(t);
  const statuses = {
    "GET /nothing": 404,
    "GET /api/reports//tables/kernels": 404,
    "GET /api/reports/..%2F..%2Fcatalogue.db": 404,
    "GET /api/reports/a%00b": 400,
    "GET /api/reports/%ff": 400,
    "GET /api/reports?q=%ff": 400,
    "GET /api/reports?limit=-1": 400,
    "GET /api/reports/": 200,
    "HEAD /healthz": 200,
  };
  for (const [line, status] of Object.entries(statuses)) {
    assert.equal(await rawStatus(server, line), status, line);
  }
  const { status, headers } = await server.request("/api/reports/x", { method: "POST" });
  assert.deepEqual([status, headers.get("allow")], [405, "GET, HEAD, PATCH, DELETE"]);
  const unchanged = { "If-None-Match": (await server.request("/app.js")).headers.get("etag") };
  assert.equal(await rawStatus(server, "GET /app.js", unchanged), 304);
});

test("each limit gives a refusal that names it", async (t) => {
  const limits = { request: "1MB", decompressed: "20MB", string: "100KB", "archive-members": 3 };
  const args = Object.entries(limits).map(([name, value]) => `--max-${name}=${value}`);
  const server = await serverFor(t, { args });
  const events = (text) => ({ name: "t.gz", content: gzipSync(`{"traceEvents":[${text}]}`) });
  const many = [1, 2, 3, 4].map((us) => tinyFile({ us }, `${us}.json`));
  const folder = scratch(Object.fromEntries(many.map(({ name, content }) => [name, content])));
  const archive = { name: "many.tar", content: execFileSync("tar", ["-cC", folder, "."]) };
  await assertRefused(server, tinyFile({ launches: 30_000 }), 413, /--max-request/);
  await assertRefused(server, events(" ".repeat(30e6)), 413, /--max-decompressed/);
  await assertRefused(server, events(`{"name":"${"x".repeat(15e6)}"}`), 413, /--max-string/);
  await assertRefused(server, events(`{"args":${"[".repeat(5000)}`), 413, /--max-nesting/);
  await assertRefused(server, archive, 413, /--max-archive-members/);
  await assertRefused(server, many, 413, /--max-archive-members/);
  const json = { notes: "x".repeat(2e6) };
  assert.equal((await server.request("/api/reports/x", { method: "PATCH", json })).status, 413);

  const announced = putHead("Content-Length: 2000000", "Expect: 100-continue");
  assert.match(await (await rawRequest(server, announced)).reply, /^HTTP\/1.1 413/);
  const endless = await rawRequest(server, `${putHead("Transfer-Encoding: chunked")}fffffff\n`);
  endless.socket.write(" ".repeat(1_100_000));
  await eventually(() => /^HTTP\/1.1 413.*--max-request/s.test(endless.received));
  endless.socket.destroy();
  await assertStillWorks(server);
});

test("an archive's links and climbing names reach nothing outside it", async (t) => {
  const server = await serverFor(t);
  const folder = scratch({ "trace.json": tinyTrace() });
  symlinkSync(scratchFile("private.json", tinyTrace({ us: 500 })), join(folder, "link.json"));
  const climbing = ["-cPC", folder, "--transform=s,^t,../../../t,", "trace.json", "link.json"];
  const report = await server.upload({ name: "a.tar", content: execFileSync("tar", climbing) });
  assert.equal(report.summary.kernel_ns, 30_000);
  assert.ok(!readdirSync(server.data, { recursive: true }).join().includes("trace.json"));
});

test("an aborted upload, or a form that is cut short, leaves nothing", async (t) => {
  const server = await serverFor(t);
  const { socket } = await rawRequest(server, putHead("Content-Length: 100000") + tinyTrace());
  await eventually(() => pendingCount(server) === 1);
  socket.destroy();
  await eventually(() => pendingCount(server) === 0);
  const { status } = await server.request("/api/reports", {
    method: "POST",
    headers: { "content-type": "multipart/form-data; boundary=edge" },
    body: `--edge\r\nContent-Disposition: form-data; name="f"; filename="t"\r\n\r\n${tinyTrace()}`,
  });
  assert.equal(status, 400);
  assert.deepEqual(await listed(server), []);
  await assertStillWorks(server);
});

test("stalled and trickling clients are cut off, and hold nobody up", async (t) => {
  const server = await serverFor(t, { args: ["--client-timeout", "1"] });
  const upload = putHead("Content-Length: 100000");
  const heads = ["", `${upload}{`, upload, "GET / HTTP/1.1\nX-Slow: "];
  const clients = await Promise.all(heads.map((head) => rawRequest(server, head)));
  const trickle = setInterval(() => clients.slice(2).map(({ socket }) => socket.write("x")), 100);
  t.after(() => clearInterval(trickle));
  assert.equal((await server.request("/api/reports")).status, 200);
  for (const { reply } of clients) assert.match(await reply, /^HTTP\/1.1 408.*--client-timeout/s);
  await eventually(() => pendingCount(server) === 0);
  await assertStillWorks(server);
});

// A converter that never ends keeps an analysis running for as long as a test needs.
const CAPTURE = { name: "run.nsys-rep", content: "NVIDIA Tegra Profiler Report 2024.5\n" };
function endlessConverter() {
  const path = scratchFile("nsys", "#!/bin/sh\nexec sleep 100\n");
  execFileSync("chmod", ["+x", path]);
  return ["--nsys", path];
}

test("a worker that crashes or is killed fails that upload alone", async (t) => {
  const server = await serverFor(t, { args: endlessConverter() });
  const busyWorker = () => childrenOf(server.child.pid).find((pid) => childrenOf(pid).length > 0);
  const victims = [
    [(worker) => childrenOf(worker)[0], "SIGABRT", /run.nsys-rep: the analysis crashed/],
    [(worker) => childrenOf(worker)[0], "SIGKILL", /killed.*memory/],
  ];
  for (const [pick, signal, message] of victims) {
    const refused = assertRefused(server, CAPTURE, 500, message);
    process.kill(pick(await eventually(busyWorker)), signal);
    await refused;
  }
  const [idle] = childrenOf(server.child.pid);
  process.kill(idle, "SIGKILL");
  await eventually(() => /\) Z /.test(readFileSync(`/proc/${idle}/stat`, "utf8")));
  await assertStillWorks(server);
});

test("a worker that runs too long is ended", async (t) => {
  const server = await serverFor(t, { args: [...endlessConverter(), "--max-worker-seconds=1"] });
  await assertRefused(server, CAPTURE, 413, /--max-worker-seconds/);
  await assertNoStrays(server);
});

test("a question that takes too long is a 503, and stopping ends the analysis", async (t) => {
  const server = await serverFor(t, { args: [...endlessConverter(), "--query-timeout=1"] });
  const { id } = await server.upload(CAPTURE, { wait: 0 });
  const { status, text, headers } = await server.request(`/api/reports/${id}/tables/kernels`);
  assert.deepEqual([status, headers.has("retry-after")], [503, true]);
  assert.match(text, /--query-timeout/);
  assert.equal((await server.get(`/api/reports/${id}`)).status, "analysing");
});

test("a capture that came without nsys is tried again once there is one", async (t) => {
  const without = await startServer({ data: scratch(), args: ["--nsys", "/no/such/nsys"] });
  const { id, warnings } = await without.upload(CAPTURE);
  await without.stop();
  assert.equal(warnings[0].code, "nsys-missing");
  const server = await serverFor(t, { data: without.data, args: ["--nsys", "/bin/false"] });
  const error = await eventually(async () => (await server.get(`/api/reports/${id}`)).error);
  assert.match(error.message, /run\.nsys-rep/);
});

const sanitized = /lib[at]san/.test(execFileSync("ldd", [binary]));
test("a worker that needs too much memory is ended", { skip: sanitized }, async (t) => {
  const server = await serverFor(t, { args: ["--max-worker-memory=64MB"] });
  const name = (i) => `${i}${"k".repeat(10e6)}`;
  await assertRefused(server, tinyFile({ launches: 4, name }), 413, /--max-worker-memory/);
  await assertStillWorks(server);
});
