// For the tests of the daemon itself: tiny traces with known figures, raw HTTP, and its data folder.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";

/** A trace of `launches` kernels of `us` microseconds each. */
export function tinyTrace({ us = 10, launches = 3, rank, ranks = 2, name = "gemm" } = {}) {
  const traceEvents = Array.from({ length: launches }, (_, i) => ({
    ph: "X",
    cat: "kernel",
    name: typeof name === "function" ? name(i) : name,
    pid: 0,
    tid: 7,
    ts: 1000 + i * (us + 1),
    dur: us,
    args: { device: 0, stream: 7, correlation: i + 1 },
  }));
  const distributedInfo = rank === undefined ? undefined : { rank, world_size: ranks };
  return JSON.stringify({ schemaVersion: 1, distributedInfo, traceEvents });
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
