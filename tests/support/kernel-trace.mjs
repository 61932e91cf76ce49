// The smallest trace that has the given kernels.
import { kernel, traceJson } from "./events.mjs";

/** `kernels` is [{name, us, launches, grid, cat}]; they run one after the other. */
export function kernelTrace(kernels, gpu = "Test GPU") {
  let end = 1000;
  const events = kernels.map(({ name, us, launches = 1, grid, cat = "kernel" }) =>
    Array.from({ length: launches }, () => {
      end += us;
      return kernel(name, end - us, us, { grid, block: grid && [128, 1, 1] }, { cat });
    }),
  );
  return traceJson(events, { deviceProperties: [{ id: 0, name: gpu }] });
}
