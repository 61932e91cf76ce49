// Traces written an event at a time, for tests whose figures can be worked out on paper. Times are
// microseconds.
import { interval, traceFile } from "./events.mjs";

export const US = 1000;

export class SmallTrace {
  events = [];
  #lastId = 0;

  constructor(header = {}) {
    this.header = header;
  }

  #span(cat, name, ts, dur, { tid = 1, ...args } = {}) {
    this.events.push(interval(cat, { pid: 100, tid })(name, ts, dur, args));
    return this;
  }

  frame = (...span) => this.#span("python_function", ...span);
  op = (...span) => this.#span("cpu_op", ...span);
  range = (...span) => this.#span("user_annotation", ...span);
  overhead = (...span) => this.#span("overhead", ...span);

  /** The activities that are added next belong to this call. */
  call(name, ts, dur, args = {}) {
    return this.#span("cuda_runtime", name, ts, dur, { correlation: ++this.#lastId, ...args });
  }

  activity(name, ts, dur, { stream = 7, device = 0, ...more } = {}) {
    const cat = { Memcpy: "gpu_memcpy", Memset: "gpu_memset" }[name.split(" ")[0]] ?? "kernel";
    const args = { stream, device, correlation: this.#lastId, ...more };
    this.events.push(interval(cat, { pid: device, tid: stream })(name, ts, dur, args));
    return this;
  }

  /** A kernel, and a launch of 2 us at `queued`. */
  kernel(name, queued, ts, dur, args) {
    return this.call("cudaLaunchKernel", queued, 2).activity(name, ts, dur, args);
  }

  memory(ts, bytes, total) {
    const args = { Bytes: bytes, "Total Allocated": total, "Device Type": 1, "Device Id": 0 };
    const event = { ph: "i", cat: "cpu_instant_event", name: "[memory]", pid: 100, tid: 1, ts };
    this.events.push({ ...event, args });
    return this;
  }

  file(name = "trace.json") {
    return traceFile(this.events, this.header, name);
  }
}
