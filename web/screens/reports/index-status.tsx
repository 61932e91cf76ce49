// How far the index of the watched folders has come, and what it could not read.
import { Facts } from "../../components/layout";
import { Notice } from "../../components/states";
import { useResource } from "../../data/resource";
import { formatCount, formatPlural } from "../../lib/format";

export interface IndexState {
  state: "idle" | "indexing";
  roots: { path: string; available: boolean }[];
  folders: number;
  folders_waiting: number;
  reports: number;
  reports_waiting: number;
  problem_count: number;
  problems: { path: string; reason: string }[];
}

export const BUSY_REFRESH_MS = 1000;
export const IDLE_REFRESH_MS = 4000;

export function useIndexState(): IndexState | undefined {
  return useResource<IndexState>("index", {
    refreshMs({ state, roots }) {
      if (roots.length === 0) return undefined;
      return state === "indexing" ? BUSY_REFRESH_MS : IDLE_REFRESH_MS;
    },
  }).data;
}

function Progress({ index }: { index: IndexState }) {
  const { folders_waiting: folders, reports_waiting: reports } = index;
  return (
    <Notice>
      <span class="row" role="status">
        <progress aria-label="Indexing" />
        Indexing: {formatPlural(index.reports, "report")} found
        {reports > 0 && `, ${formatCount(reports)} to analyse`}
        {folders > 0 && `, ${formatPlural(folders, "folder")} to look through`}.
      </span>
    </Notice>
  );
}

function Problems({ index }: { index: IndexState }) {
  const unlisted = index.problem_count - index.problems.length;
  return (
    <Notice tone="warn">
      <details>
        <summary>{formatPlural(index.problem_count, "file")} could not be read</summary>
        <div class="index-problems">
          <Facts facts={index.problems.map(({ path, reason }) => [path, reason])} />
          {unlisted > 0 && <p class="muted">And {formatCount(unlisted)} more.</p>}
        </div>
      </details>
    </Notice>
  );
}

export function IndexStatus({ index }: { index: IndexState }) {
  const missing = index.roots.filter((root) => !root.available);
  return (
    <>
      {index.state === "indexing" && <Progress index={index} />}
      {missing.map(({ path }) => (
        <Notice key={path} tone="warn">
          The watched folder <code>{path}</code> is missing. Its reports keep their labels and notes
          until it is back.
        </Notice>
      ))}
      {index.problem_count > 0 && <Problems index={index} />}
    </>
  );
}
