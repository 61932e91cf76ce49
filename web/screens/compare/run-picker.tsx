// Chooses the two runs among the latest reports.
import { Select } from "../../components/controls";
import type { ReportEntry, ReportList } from "../../data/documents";
import { reportPath } from "../../data/paths";
import { useResource } from "../../data/resource";
import { formatDate, formatName } from "../../lib/format";
import { withQuery } from "../../lib/query";
import { setParams } from "../../lib/route";
import { SIDES, type RunIds, type Side } from "./documents";

const OFFERED_REPORTS = 200;
/** What was chosen for one pair of runs may not exist in the next. */
const NO_CHOICES = { stage: null, rank: null };

function RunSelect({ side, id, latest }: { side: Side; id: string; latest?: ReportEntry[] }) {
  const isOlder = id !== "" && latest?.every((report) => report.id !== id);
  const older = useResource<ReportEntry>(isOlder ? reportPath(id) : null).data;
  const reports = [...(latest ?? []), ...(older ? [older] : [])];
  const titleOf = (report: ReportEntry) =>
    reports.some((other) => other !== report && other.name === report.name)
      ? `${report.name} (${formatDate(report.created)})`
      : report.name;
  const options = reports.map((report) => ({ value: report.id, title: titleOf(report) }));
  return (
    <Select
      label={formatName(side)}
      value={id}
      options={id ? options : [{ value: "", title: "Choose…" }, ...options]}
      onChange={(chosen) => setParams({ ...NO_CHOICES, [side]: chosen })}
    />
  );
}

export function RunPicker({ ids }: { ids: RunIds }) {
  const list = useResource<ReportList>(withQuery("reports", { limit: OFFERED_REPORTS }));
  return (
    <div class="row run-picker">
      {SIDES.map((side) => (
        <RunSelect key={side} side={side} id={ids[side]} latest={list.data?.reports} />
      ))}
      <button onClick={() => setParams({ base: ids.new, new: ids.base })}>Swap</button>
    </div>
  );
}
