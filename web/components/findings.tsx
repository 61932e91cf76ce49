// What to fix, most costly first.
import "./findings.css";
import type { Finding } from "../data/documents";
import { formatDuration } from "../lib/format";
import { Badge } from "./layout";
import { Sentence } from "./states";

interface FindingsProps {
  findings: Finding[];
  /** The link to a finding's rows, if it has any. */
  rowsHref?: (finding: Finding) => string | undefined;
  timelineHref?: (finding: Finding) => string | undefined;
}

function Stake({ finding }: { finding: Finding }) {
  if (finding.capture_problem) return <Badge tone="warn">recording</Badge>;
  if (finding.at_stake_ns === null) return <span class="muted">•</span>;
  return (
    <>
      <strong class="figure">{formatDuration(finding.at_stake_ns)}</strong>
      <div class="muted small">at stake</div>
    </>
  );
}

function FindingItem({
  finding,
  ...links
}: { finding: Finding } & Omit<FindingsProps, "findings">) {
  const rows = links.rowsHref?.(finding);
  const timeline = links.timelineHref?.(finding);
  return (
    <li>
      <div class="finding-stake">
        <Stake finding={finding} />
      </div>
      <div class="finding-text">
        <h3>
          <Sentence text={finding.title} />
        </h3>
        <p>
          <Sentence text={finding.evidence} />
        </p>
        {finding.site && <code class="muted">{finding.site}</code>}
        <p class="muted">
          <Sentence text={finding.next_step ?? ""} /> {rows && <a href={rows}>See the rows</a>}{" "}
          {timeline && <a href={timeline}>Show on the timeline</a>}
        </p>
      </div>
    </li>
  );
}

export function Findings({ findings, ...links }: FindingsProps) {
  return (
    <ol class="findings">
      {findings.map((finding, index) => (
        <FindingItem key={index} finding={finding} {...links} />
      ))}
    </ol>
  );
}
