// Small hand-written traces. Times are in microseconds.
import { scratchFile } from "./cli.mjs";

/** Gives the function that writes events of one category on one `{pid, tid}`. */
export const interval =
  (cat, place) =>
  (name, ts, dur, args = {}, more = {}) => ({
    ph: "X",
    cat,
    name,
    ...place,
    ts,
    dur,
    args,
    ...more,
  });

const HOST = { pid: 100, tid: 100 };
const DEVICE = { pid: 0, tid: 7 };

export const kernel = interval("kernel", DEVICE);
export const copy = interval("gpu_memcpy", DEVICE);
export const deviceRange = interval("gpu_user_annotation", DEVICE);
export const call = interval("cuda_runtime", HOST);
export const operator = interval("cpu_op", HOST);
export const frame = interval("python_function", HOST);
export const range = interval("user_annotation", HOST);

let lastCorrelation = 1_000_000;

/** A launch call at `callTs` and its kernel. */
export function launch(name, callTs, ts, dur, callName = "cudaLaunchKernel") {
  const args = { correlation: ++lastCorrelation };
  return [call(callName, callTs, 1, args), kernel(name, ts, dur, args)];
}

export const traceJson = (events, metadata = {}) =>
  JSON.stringify({ ...metadata, traceEvents: events.flat() });

export const traceFile = (events, metadata, name = "trace.json") =>
  scratchFile(name, traceJson(events, metadata));
