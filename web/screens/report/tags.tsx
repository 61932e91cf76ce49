// A report's project, kinds and labels. Each leads to the reports that share it.
import { Badge } from "../../components/layout";
import type { Tone } from "../../components/states";
import type { ReportEntry } from "../../data/documents";
import { source } from "../../data/source";
import type { Query } from "../../lib/query";
import { href } from "../../lib/route";

function Tag({ text, filter, tone }: { text: string; filter: Query; tone?: Tone }) {
  const badge = <Badge tone={tone}>{text}</Badge>;
  if (!source.live) return badge;
  return (
    <a class="clip" href={href("reports", filter)} title={`Reports with ${text}`}>
      {badge}
    </a>
  );
}

export function Tags({ report }: { report: ReportEntry }) {
  const { project, kinds, labels } = report;
  return (
    <>
      {project && <Tag text={project} filter={{ project }} tone="info" />}
      {kinds?.map((kind) => (
        <Tag key={kind} text={kind} filter={{ kind }} />
      ))}
      {Object.entries(labels ?? {}).map(([key, value]) => (
        <Tag key={key} text={`${key}: ${value}`} filter={{ label: `${key}:${value}` }} />
      ))}
    </>
  );
}
