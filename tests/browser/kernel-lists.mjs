// Traces small enough that a test can state every figure.
import { kernel, traceJson } from "../support/events.mjs";

export const MARKUP_NAME = "</script><b>";
export const FORMULA_NAME = "=1+1";

/** One launch after another of [name, microseconds]. */
export function traceOf(launches, rank = 0) {
  let ts = 1000;
  const events = launches.map(([name, dur]) => {
    const event = kernel(name, ts, dur, { device: 0, stream: 7 });
    ts += dur + 10;
    return event;
  });
  return traceJson(events, { distributedInfo: { rank } });
}

export const AWKWARD_TRACE = traceOf([
  ["big_gemm", 300],
  ["big_gemm", 200],
  [MARKUP_NAME, 250],
  [FORMULA_NAME, 150],
  ["small_gemm", 40],
  ["small_gemm", 30],
  ["small_gemm", 30],
]);

/** kernel_0 takes 1 µs, kernel_1 takes 2 µs, and so on. */
export const traceOfManyKernels = (count) =>
  traceOf(Array.from({ length: count }, (_, index) => [`kernel_${index}`, index + 1]));
