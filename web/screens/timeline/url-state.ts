// What the timeline tab keeps in the URL: the window, a marked interval and the selection.
import { useEffect, useMemo, useState } from "preact/hooks";
import { setParams, useParam } from "../../lib/route";
import type { EventId, LaneKind, TimeWindow } from "./documents";
import { zoomed } from "./time-window";

const WRITE_AFTER_MS = 200; // Browsers refuse many changes of the URL in a row.
const AROUND_THE_MARK = 1.6;

function windowOf(from = "", to = ""): TimeWindow | undefined {
  const [from_ns, to_ns] = [parseInt(from), parseInt(to)];
  return to_ns >= from_ns ? { from_ns, to_ns: Math.max(to_ns, from_ns + 1) } : undefined;
}

/** Other screens link here with `view_from` and `view_to`: that interval is marked and framed. */
export function useView() {
  const [[from], [to], [written]] = [
    useParam("view_from"),
    useParam("view_to"),
    useParam("window"),
  ];
  const marked = useMemo(() => windowOf(from, to), [from, to]);
  const [moved, setMoved] = useState<TimeWindow>();
  useEffect(() => {
    if (!moved) return;
    const timer = setTimeout(() => {
      setParams({ window: `${moved.from_ns}_${moved.to_ns}` }, { replace: true });
      setMoved((latest) => (latest === moved ? undefined : latest));
    }, WRITE_AFTER_MS);
    return () => clearTimeout(timer);
  }, [moved]);
  function fit() {
    setMoved(undefined);
    setParams({ window: null, view_from: null, view_to: null }, { replace: true });
  }
  const view =
    moved ?? windowOf(...written.split("_")) ?? (marked && zoomed(marked, AROUND_THE_MARK));
  return { view, marked, setView: setMoved, fit };
}

export function useSelection(): [EventId | null, (event: EventId | null) => void] {
  const [written, write] = useParam("event");
  const [kind, event] = written.split("_");
  return [
    written ? { kind: kind as LaneKind, event: Number(event) } : null,
    (next) => write(next && `${next.kind}_${next.event}`, { replace: true }),
  ];
}
