// Searching the timeline, a match at a time.
import { useEffect, useRef } from "preact/hooks";
import { SearchBox } from "../../components/controls";
import { viewPath } from "../../data/paths";
import { useResource } from "../../data/resource";
import { formatCount } from "../../lib/format";
import type { Query } from "../../lib/query";
import { setParams, useParam } from "../../lib/route";
import type { EventReference, SearchResult } from "./documents";

interface FinderProps {
  reportId: string;
  /** The rank and device on view. */
  place: Query;
  /** The URL already says where to look, so the first match must not move the view. */
  startsPlaced: boolean;
  onFound: (hit: EventReference, offset: number) => void;
}

export function Finder({ reportId, place, startsPlaced, onFound }: FinderProps) {
  const [find] = useParam("find");
  const [match] = useParam("match");
  const path = find ? viewPath(reportId, "search", { ...place, find, index: match }) : null;
  const { data, loading } = useResource<SearchResult>(path);
  const placedPath = useRef(startsPlaced ? path : null);
  useEffect(() => {
    if (path !== placedPath.current) placedPath.current = null;
    if (data?.hit && !loading && !placedPath.current) onFound(data.hit, data.offset_ns ?? 0);
  }, [data, loading]);

  const index = data?.index ?? 0;
  const step = (by: number) => setParams({ match: index + by }, { replace: true });
  return (
    <>
      <SearchBox
        label="Find a kernel, operator or line"
        value={find}
        onChange={(text) => setParams({ find: text, match: null }, { replace: true })}
      />
      <button disabled={!data?.count} onClick={() => step(-1)}>
        Previous
      </button>
      <button disabled={!data?.count} onClick={() => step(1)}>
        Next
      </button>
      <span class="muted" role="status">
        {data &&
          (data.count ? `${formatCount(index + 1)} of ${formatCount(data.count)}` : "No match")}
      </span>
    </>
  );
}
