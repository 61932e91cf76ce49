// The smallest trace that has the given kernels.

/** `kernels` is [{name, us, launches, grid, cat}]. */
export function kernelTrace(kernels, gpu = "Test GPU") {
  let ts = 1000;
  const traceEvents = kernels.flatMap(({ name, us, launches = 1, grid, cat = "kernel" }) =>
    Array.from({ length: launches }, () => {
      const args = { device: 0, stream: 7, grid, block: grid && [128, 1, 1] };
      ts += us;
      return { ph: "X", cat, name, pid: 0, tid: 7, ts: ts - us, dur: us, args };
    }),
  );
  return JSON.stringify({ deviceProperties: [{ id: 0, name: gpu }], traceEvents });
}
