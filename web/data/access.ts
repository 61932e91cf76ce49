// What the reader may do.
import { source } from "./source";

/** Whether to offer controls that change something. */
export function useCanWrite(): boolean {
  return source.live;
}
