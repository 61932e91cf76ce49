// Writes made-up Nsight Systems exports, through the sqlite3 command.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";

export const KERNELS = "CUPTI_ACTIVITY_KIND_KERNEL";
export const CALLS = "CUPTI_ACTIVITY_KIND_RUNTIME";
export const RANGES = "NVTX_EVENTS";
export const PID = 4242;

const ID_BITS = 24n;
const PUSH_POP = 59;
const CALL_NS = 4000;
const TEXT_COLUMNS = new Set(["text", "name", "value"]);

// The other columns that nsys writes, so that a grown export holds as many rows a megabyte as a real one.
const CALL_COLUMNS = { eventClass: 0, returnValue: 0, callchainId: null };
const KERNEL_COLUMNS = {
  contextId: 1,
  greenContextId: null,
  launchType: 1,
  cacheConfig: 0,
  registersPerThread: 64,
  gridX: 132,
  gridY: 1,
  gridZ: 1,
  blockX: 256,
  blockY: 1,
  blockZ: 1,
  staticSharedMemory: 0,
  dynamicSharedMemory: 0,
  localMemoryPerThread: 0,
  localMemoryTotal: 200_000_000,
  sharedMemoryExecuted: 65_536,
  graphNodeId: null,
  sharedMemoryLimitConfig: 0,
};

export const globalId = (pid, tid = 0) => (BigInt(pid) << ID_BITS) | BigInt(tid);

export function sqlite(path, sql) {
  const { status, stderr } = spawnSync("sqlite3", ["-bail", path], {
    input: sql,
    encoding: "utf8",
  });
  assert.equal(status, 0, stderr);
  return path;
}

function literal(value) {
  if (typeof value === "string") return `'${value.replaceAll("'", "''")}'`;
  return String(value ?? "NULL");
}

function tableSql(name, rows) {
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const typed = columns.map((key) => `"${key}" ${TEXT_COLUMNS.has(key) ? "TEXT" : "INTEGER"}`);
  const values = rows.map((row) => `(${columns.map((key) => literal(row[key]))})`);
  return `CREATE TABLE ${name} (${typed}); INSERT INTO ${name} VALUES ${values.join(",\n")};`;
}

/** An export under construction. As in a real one, a table without rows is not created. */
export class SyntheticExport {
  #tables = new Map();
  #stringIds = new Map();

  constructor() {
    this.string("");
    this.add("META_DATA_EXPORT", { name: "EXPORT_PRODUCT_VERSION", value: "2025.5.1.0" });
    this.add("TARGET_INFO_GPU", { id: 0, cuDevice: 0, name: "Synthetic GPU" });
  }

  add(table, row) {
    if (!this.#tables.has(table)) this.#tables.set(table, []);
    this.#tables.get(table).push(row);
    return row;
  }

  string(value) {
    if (!this.#stringIds.has(value)) {
      this.#stringIds.set(value, this.add("StringIds", { id: this.#stringIds.size, value }).id);
    }
    return this.#stringIds.get(value);
  }

  write(path) {
    rmSync(path, { force: true });
    const tables = [...this.#tables].map(([name, rows]) => tableSql(name, rows));
    return sqlite(path, `BEGIN; ${tables.join("\n")} COMMIT;`);
  }
}

/** One process that makes calls in order. Its GPU runs each stream's work in order, behind it. */
export class Program {
  now = 1000;
  #correlation = 0;
  #streamEnds = new Map();
  #recorded = null;
  #nodeCount = 0;

  constructor(capture = new SyntheticExport(), { pid = PID, device = 0 } = {}) {
    Object.assign(this, { capture, pid, tid: pid, device });
  }

  get thread() {
    return globalId(this.pid, this.tid);
  }

  call(name, duration = CALL_NS) {
    const start = this.now;
    this.now += duration + 1;
    const correlationId = ++this.#correlation;
    const nameId = this.capture.string(name);
    return this.capture.add(CALLS, {
      ...CALL_COLUMNS,
      start,
      end: start + duration,
      globalTid: this.thread,
      correlationId,
      nameId,
    });
  }

  range(text, body = () => {}, columns = {}) {
    const row = { start: this.now++, end: null, eventType: PUSH_POP, text, globalTid: this.thread };
    this.capture.add(RANGES, row);
    body();
    return Object.assign(row, { end: this.now++ }, columns);
  }

  /** Device work for `call`. Without `start`, it runs as soon as its stream is free. */
  operation(table, call, duration, { stream = 7, gap = 0, start, ...columns } = {}) {
    start ??= Math.max(call.end, this.#streamEnds.get(stream) ?? 0) + gap;
    this.#streamEnds.set(stream, start + duration);
    return this.capture.add(table, {
      start,
      end: start + duration,
      deviceId: this.device,
      streamId: stream,
      correlationId: call.correlationId,
      globalPid: globalId(this.pid),
      ...columns,
    });
  }

  /** `duration` may be a function, for a time that differs from launch to launch. */
  kernel(name, duration, options = {}) {
    const id = this.capture.string(name);
    const columns = {
      ...KERNEL_COLUMNS,
      demangledName: id,
      shortName: id,
      mangledName: id,
      ...options,
    };
    const launch = (call, node) =>
      this.operation(KERNELS, call, duration.call?.() ?? duration, {
        ...columns,
        gridId: call.correlationId,
        ...node,
      });
    if (this.#recorded) return this.#recordNode(launch);
    return launch(this.call("cudaLaunchKernel_v7000"));
  }

  copy(bytes, duration, { call = "cudaMemcpyAsync_v3020", ...options } = {}) {
    const columns = { bytes, copyKind: 1, srcKind: 0, dstKind: 2, ...options };
    return this.operation("CUPTI_ACTIVITY_KIND_MEMCPY", this.call(call), duration, columns);
  }

  synchronize() {
    const remaining = Math.max(0, ...this.#streamEnds.values()) - this.now;
    this.call("cudaDeviceSynchronize_v3020", Math.max(remaining, CALL_NS));
  }

  /** Instantiating a graph clones each node, and the replays name the clones. */
  #recordNode(launch) {
    const original = ++this.#nodeCount;
    const clone = ++this.#nodeCount;
    const event = { start: this.now++, globalTid: this.thread };
    this.capture.add("CUDA_GRAPH_NODE_EVENTS", { ...event, graphNodeId: original });
    this.capture.add("CUDA_GRAPH_NODE_EVENTS", {
      ...event,
      graphNodeId: clone,
      originalGraphNodeId: original,
    });
    this.#recorded.push((call) => launch(call, { graphNodeId: clone }));
  }

  /** Records the kernels of `body` as a graph, and returns the function that replays it. */
  recordGraph(body) {
    const nodes = (this.#recorded = []);
    this.call("cudaStreamBeginCapture_v10000");
    body();
    this.#recorded = null;
    return () => {
      const call = this.call("cudaGraphLaunch_v10000");
      nodes.forEach((launch) => launch(call));
    };
  }

  repeat(count, body) {
    for (let index = 0; index < count; index++) body(index);
    return this;
  }
}
