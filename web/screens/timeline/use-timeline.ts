// The lanes of a window that keeps moving.
import { useEffect, useRef, useState } from "preact/hooks";
import { reportPath } from "../../data/paths";
import { useResource, type Resource } from "../../data/resource";
import { withQuery, type Query } from "../../lib/query";
import type { TimelineDocument, TimeWindow } from "./documents";

const ASK_EVERY_MS = 100;

/** Follows `value`, but changes at most once in `periodMs`. */
function useThrottled<T>(value: T, periodMs: number): T {
  const [held, setHeld] = useState(value);
  const changedAt = useRef(0);
  useEffect(() => {
    if (value === held) return;
    const change = () => {
      changedAt.current = performance.now();
      setHeld(value);
    };
    const timer = setTimeout(change, changedAt.current + periodMs - performance.now());
    return () => clearTimeout(timer);
  }, [value, held]);
  return held;
}

/** With no window, the server fits one to the query's scope. */
export function useTimeline(
  reportId: string,
  query: Query,
  view: TimeWindow | undefined,
  width: number,
): Resource<TimelineDocument> {
  const path = withQuery(`${reportPath(reportId)}/timeline`, { ...query, ...view, width });
  return useResource<TimelineDocument>(useThrottled(width > 0 ? path : null, ASK_EVERY_MS));
}
