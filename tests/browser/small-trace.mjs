// Traces small enough that a test can state every figure.

export const MARKUP_NAME = "</script><b>";
export const FORMULA_NAME = "=1+1";

/** One launch after another of [name, microseconds]. */
export function traceOf(launches, rank = 0) {
  let ts = 1000;
  const traceEvents = launches.map(([name, dur], correlation) => {
    const args = { device: 0, stream: 7, correlation, grid: [4, 1, 1], block: [128, 1, 1] };
    const event = { ph: "X", cat: "kernel", name, pid: 0, tid: 7, ts, dur, args };
    ts += dur + 10;
    return event;
  });
  return JSON.stringify({ distributedInfo: { rank }, traceEvents });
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
