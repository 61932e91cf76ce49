// Runs `perfdeck serve` on a free loopback port, with a data folder of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { binary } from "./cli.mjs";

const LOG_TAIL_CHARACTERS = 200_000;

// A test that fails before stop() must neither hang the run nor leave its server behind.
const running = new Set();
process.on("exit", () => running.forEach((child) => child.kill("SIGKILL")));
const handlesOf = (child) => [child, child.stdin, child.stdout, child.stderr];

/** Calls `probe` until it gives something truthy, and returns that. */
export async function eventually(probe, what = "the condition", timeoutMs = 60_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(25)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`gave up waiting for ${what}`);
}

/** A query string from an object; an array repeats its name. */
function queryOf(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) =>
    [value].flat().map((each) => [name, each]),
  );
  return pairs.length > 0 ? `?${new URLSearchParams(pairs)}` : "";
}

/** A file is a path, or {name, content} with an optional multipart `field`. */
function partOf(file) {
  const part =
    typeof file === "string" ? { name: basename(file), content: readFileSync(file) } : file;
  return { ...part, blob: new Blob([part.content]) };
}

class Server {
  /** What it has printed so far. */
  output = "";
  log = "";

  constructor(child, data, ownsData, token) {
    Object.assign(this, { child, data, ownsData, token, closed: once(child, "close") });
    running.add(child);
    child.on("close", () => running.delete(child));
    child.stdout.on("data", (text) => (this.output += text));
    child.stderr.on("data", (text) => (this.log = (this.log + text).slice(-LOG_TAIL_CHARACTERS)));
  }

  /** Gives [status, signal] once the process has ended. */
  get exited() {
    handlesOf(this.child).forEach((handle) => handle.ref());
    return this.closed;
  }

  /** Gives {status, headers, bytes, text, json}. The option `json` is sent as the body. */
  async request(path, { json, headers, ...options } = {}) {
    const reply = await fetch(this.url + path, {
      body: json === undefined ? undefined : JSON.stringify(json),
      headers: { ...(this.token && { authorization: `Bearer ${this.token}` }), ...headers },
      ...options,
    });
    const bytes = Buffer.from(await reply.arrayBuffer());
    const text = bytes.toString();
    const isJson = text && reply.headers.get("content-type")?.startsWith("application/json");
    const parsed = isJson && !reply.headers.has("content-disposition") ? JSON.parse(text) : null;
    return { status: reply.status, headers: reply.headers, bytes, text, json: parsed };
  }

  /** The JSON of a GET that must succeed. */
  async get(path, query = {}) {
    return succeeded(await this.request(path + queryOf(query))).json;
  }

  /** Sends one file as a raw body, or an array as multipart, and gives the reply. */
  async tryUpload(files, query = {}) {
    if (!Array.isArray(files)) {
      const { name, blob } = partOf(files);
      const path = `/upload/${encodeURIComponent(name)}${queryOf(query)}`;
      return this.request(path, { method: "PUT", body: blob });
    }
    const body = new FormData();
    for (const { field, name, blob } of files.map(partOf)) {
      body.append(field ?? "f", blob, name);
    }
    return this.request(`/api/reports${queryOf(query)}`, { method: "POST", body });
  }

  /** The report document of an upload that must succeed. */
  async upload(files, query) {
    return succeeded(await this.tryUpload(files, query)).json;
  }

  /** Waits until the watched folders are read and analysed, and gives the index's state. */
  indexed(timeoutMs) {
    const state = () => this.get("/api/index").then((index) => index.state === "idle" && index);
    return eventually(state, "the index", timeoutMs);
  }

  /** The value of a sample of /metrics, named with its labels. */
  async metric(name) {
    const { text } = succeeded(await this.request("/metrics"));
    const line = text.split("\n").find((each) => each.startsWith(`${name} `));
    return Number(line?.slice(name.length));
  }

  /** Fails unless it exits cleanly, so that a sanitizer's report fails the test. */
  async stop() {
    this.child.kill("SIGTERM");
    const [status, signal] = await this.exited;
    if (this.ownsData) rmSync(this.data, { recursive: true, force: true });
    if (status !== 0 && !this.killed) {
      throw new Error(`perfdeck serve ended with ${status ?? signal}:\n${this.log.slice(-4000)}`);
    }
  }

  async kill() {
    this.killed = true;
    this.child.kill("SIGKILL");
    await this.exited;
  }
}

function succeeded(reply) {
  if (reply.status >= 300) throw new Error(`HTTP ${reply.status}: ${reply.text}`);
  return reply;
}

/**
 * Starts a server; call stop() on it. `args` follow `serve` (folders to watch, options). Without
 * `data` it gets a temporary folder. `token` is sent with every request. `wrapper` is a command
 * that runs the binary.
 */
export async function startServer({ args = [], env = {}, data, token, wrapper = [] } = {}) {
  const folder = data ?? mkdtempSync(join(tmpdir(), "perfdeck-data-"));
  const serve = [binary, "serve", "--listen", "127.0.0.1:0", "--data", folder, ...args];
  const [program, ...rest] = [...wrapper, ...serve];
  const child = spawn(program, rest, { env: { ...process.env, ...env }, stdio: "pipe" });
  const server = new Server(child, folder, data === undefined, token);
  server.url = await new Promise((found, failed) => {
    child.stdout.on("data", () => {
      const match = /listening on (http:\S+)\n/.exec(server.output);
      if (match) found(match[1]);
    });
    server.exited.then(() => failed(new Error(`perfdeck serve did not start:\n${server.log}`)));
  });
  handlesOf(child).forEach((handle) => handle.unref());
  return server;
}

/** A server that stops when the test `t` ends. */
export async function serverFor(t, options) {
  const server = await startServer(options);
  t.after(() => server.stop());
  return server;
}
