// For the tests of the daemon itself: tiny traces with known figures, raw HTTP, and its data folder.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { Agent, get } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { kernel, traceJson } from "./events.mjs";

/** A trace of `launches` kernels of `us` microseconds each. */
export function tinyTrace({ us = 10, launches = 3, rank, name = "gemm" } = {}) {
  const events = Array.from({ length: launches }, (_, i) =>
    kernel(typeof name === "function" ? name(i) : name, 1000 + i * (us + 1), us, {
      device: 0,
      stream: 7,
      correlation: i + 1,
    }),
  );
  return traceJson(events, rank === undefined ? {} : { distributedInfo: { rank, world_size: 2 } });
}

/** As a file for upload(). */
export const tinyFile = (options, name = "trace.json") => ({ name, content: tinyTrace(options) });

/** The time of all kernels, worked out from the report's models. */
export async function kernelNs(server, id) {
  const { rows } = await server.get(`/api/reports/${id}/tables/kernels`, { limit: 0 });
  return rows.reduce((total, row) => total + row.total_ns, 0);
}

export const listed = async (server, query) =>
  (await server.get("/api/reports", { limit: 0, ...query })).reports;

/** Fails unless the data folder holds the files of the listed uploads and nothing else. */
export async function assertNoStrays(server, data = server.data) {
  const ids = (await listed(server)).filter((report) => !report.expired).map(({ id }) => id);
  assert.deepEqual(readdirSync(join(data, "originals")).sort(), ids.sort());
  assert.deepEqual(readdirSync(join(data, "pending")), []);
  assert.equal(readdirSync(join(data, "derived")).length, ids.length);
}

/** Opens a connection and sends `head`. `reply` resolves to all that came back before it closed. */
export async function rawRequest(server, head) {
  const socket = connect(new URL(server.url).port, "127.0.0.1");
  await once(socket, "connect");
  const connection = { socket, received: "" };
  socket.on("data", (text) => (connection.received += text)).on("error", () => {});
  connection.reply = new Promise((done) => socket.on("close", () => done(connection.received)));
  socket.write(head.replaceAll("\n", "\r\n"));
  return connection;
}

/** The status of a request whose headers fetch() would not send. */
export async function rawStatus(server, line, headers = {}) {
  const fields = Object.entries({ Host: "localhost", Connection: "close", ...headers });
  const head = `${line} HTTP/1.1\n${fields.map((field) => `${field.join(": ")}\n`).join("")}\n`;
  const { reply } = await rawRequest(server, head);
  return Number((await reply).split(" ")[1]);
}

/** The ids of the processes that `pid` has started. */
export function childrenOf(pid) {
  const ofThread = (thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, "utf8");
  const orNone = (thread) => {
    try {
      return ofThread(thread);
    } catch {
      return ""; // the thread has ended
    }
  };
  return readdirSync(`/proc/${pid}/task`).map(orNone).join(" ").match(/\d+/g)?.map(Number) ?? [];
}

/** Options for a test that needs private mounts or a private network. */
export const needsNamespaces = {
  skip: spawnSync("unshare", ["-rmn", "true"]).status === 0 ? false : "unshare is not permitted",
};

/**
 * Uploads from several clients, and kills the server at a random moment, `kills` times over. Gives
 * the kernel time that each acknowledged report must have, by id.
 */
export async function uploadThroughKills(start, kills, random) {
  const acknowledged = new Map();
  let us = 0;
  const keepUploading = async (server, wait) => {
    while (!server.killed) {
      const own = ++us;
      const reply = await server.tryUpload(tinyFile({ us: own }), { wait }).catch(() => null);
      assert.ok(!reply || reply.status < 300, reply?.text);
      if (reply) acknowledged.set(reply.json.id, own * 3000);
    }
  };
  for (let kill = 0; kill < kills; kill++) {
    const server = await start();
    const clients = [1, 1, 0].map((wait) => keepUploading(server, wait));
    await server.upload(tinyFile({ us: ++us }));
    await new Promise((done) => setTimeout(done, random() * 30));
    await Promise.all([server.kill(), ...clients]);
  }
  return acknowledged;
}

/**
 * Has `count` clients read `paths` in turn, without a pause, until `work` settles. Gives the time of
 * each read in rising order, and the statuses or errors of those that failed.
 */
export async function readDuring(server, paths, count, work) {
  const agent = new Agent({ keepAlive: true });
  const statusOf = (path) =>
    new Promise((done) => {
      const finish = (reply) => reply.on("end", () => done(reply.statusCode)).resume();
      get(server.url + path, { agent }, finish).on("error", (error) => done(error.message));
    });
  const [times, failures] = [[], []];
  let working = true;
  const read = async (_, client) => {
    for (let turn = client; working; turn++) {
      const start = performance.now();
      const status = await statusOf(paths[turn % paths.length]);
      times.push(performance.now() - start);
      if (status !== 200) failures.push(status);
    }
  };
  // The clients are connected by the time that the work starts.
  await Promise.all(Array.from({ length: count }, () => statusOf("/healthz")));
  const readers = Array.from({ length: count }, read);
  await Promise.all([work().finally(() => (working = false)), ...readers]);
  agent.destroy();
  return { times: times.sort((a, b) => a - b), failures };
}

/** What the page asks for as people open these reports. */
export const pagePaths = (reports) =>
  reports.flatMap(({ id }) => [
    "/api/reports?limit=50",
    `/api/reports/${id}`,
    `/api/reports/${id}/tables/kernels?limit=100`,
    `/api/reports/${id}/tables/breakdown`,
    `/api/reports/${id}/timeline?width=1000`,
  ]);
