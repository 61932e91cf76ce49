// Writes one rank's events in the layout of PyTorch's profiler. Times are integer nanoseconds.

const NS_PER_US = 1000;
const BASE_TIME_NS = "1767225600000000000";
const FIRST_PID = 48210;

function microseconds(ns) {
  return `${Math.floor(ns / NS_PER_US)}.${String(ns % NS_PER_US).padStart(3, "0")}`;
}

function members(object) {
  return JSON.stringify(object).slice(1, -1).replaceAll('":', '": ').replaceAll(',"', ', "');
}

function header(rank, options) {
  const device = (_, id) => ({
    id,
    name: options.gpu,
    totalGlobalMem: 85029158912,
    computeMajor: 9,
    computeMinor: 0,
    warpSize: 32,
    numSms: 132,
  });
  const distributedInfo = {
    backend: "nccl",
    rank,
    world_size: options.ranks,
    pg_count: 1,
    nccl_version: "2.27.3",
  };
  const keys = {
    schemaVersion: 1,
    deviceProperties: Array.from({ length: options.ranks }, device),
    cupti_version: 26,
    cuda_runtime_version: options.cudaVersion,
    cuda_driver_version: options.cudaVersion,
    distributedInfo: options.ranks > 1 ? distributedInfo : undefined,
    with_stack: options.stacks ? 1 : undefined,
    record_shapes: options.shapes ? 1 : undefined,
    profile_memory: options.memory ? 1 : undefined,
    displayTimeUnit: "ms",
  };
  return `{\n  ${members(keys)},\n  "baseTimeNanoseconds": ${BASE_TIME_NS},\n  "traceEvents": [\n`;
}

export class KinetoFile {
  /** `clockNs` is what this rank's clock shows at the simulation's time 0. */
  constructor(rank, clockNs, options) {
    this.rank = rank;
    this.clockNs = clockNs;
    this.hostLane = { pid: FIRST_PID + rank, tid: FIRST_PID + rank };
    this.text = header(rank, options);
  }

  streamLane(stream) {
    return { pid: this.rank, tid: stream };
  }

  #event(fields, timeNs, rest) {
    const ts = microseconds(this.clockNs + timeNs);
    this.text += `  {\n    ${members(fields)},\n    "ts": ${ts}${rest}\n  },\n`;
  }

  #args(args) {
    return `,\n    "args": {\n      ${members(args)}\n    }`;
  }

  interval(cat, name, lane, start, end, args) {
    const rest = `, "dur": ${microseconds(end - start)}${this.#args(args)}`;
    this.#event({ ph: "X", cat, name, ...lane }, start, rest);
  }

  /** One end of the arrow from a call to its device work: `ph` is "s" or "f". */
  flow(ph, id, lane, time) {
    const fields = { ph, id, ...lane, cat: "ac2g", name: "ac2g", bp: ph === "f" ? "e" : undefined };
    this.#event(fields, time, "");
  }

  memory(time, args) {
    const fields = { ph: "i", cat: "cpu_instant_event", s: "t", name: "[memory]" };
    this.#event({ ...fields, ...this.hostLane }, time, this.#args(args));
  }

  /** The text written since the last call. */
  take() {
    const text = this.text;
    this.text = "";
    return text;
  }

  finish(end) {
    const name = (what, lane, args) =>
      this.#event({ name: what, ph: "M", ...lane }, 0, this.#args(args));
    name("process_name", this.hostLane, { name: "python3" });
    name("process_labels", this.hostLane, { labels: "CPU" });
    name("thread_name", this.hostLane, { name: `thread ${this.hostLane.tid} (python3)` });
    name("process_labels", this.streamLane(0), { labels: `GPU ${this.rank}` });
    const window = { pid: "Spans", tid: "PyTorch Profiler" };
    this.interval("Trace", "PyTorch Profiler (0)", window, 0, end, { "Op count": 0 });
    const events = this.take().replace(/,\n$/, "\n");
    return `${events}  ],\n  "traceName": "synthetic-rank${this.rank}.json"\n}\n`;
  }
}
