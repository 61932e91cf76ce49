// From the base time to the new one, cause by cause. The axis covers only the way between them.
import type { ComponentChildren } from "preact";
import { Badge, Swatch } from "../../components/layout";
import { categoryColor } from "../../lib/colors";
import { formatDuration, formatSigned } from "../../lib/format";
import type { Cause } from "./documents";

/** An axis at least this share of the base time long keeps noise looking like noise. */
const LEAST_AXIS_SHARE = 0.05;

export const toneOf = (deltaNs: number) => (deltaNs > 0 ? "bad" : "good");

interface Props {
  baseNs: number;
  newNs: number;
  causes: Cause[];
  causeHref: (cause: Cause) => string | undefined;
}

interface RowProps {
  title: ComponentChildren;
  figure: ComponentChildren;
  /** In percent of the axis. */
  from: number;
  to: number;
  color?: string;
}

function Row({ title, figure, from, to, color = "var(--text)" }: RowProps) {
  const style = {
    left: `${Math.min(from, to)}%`,
    width: `${Math.abs(to - from)}%`,
    background: color,
  };
  return (
    <li>
      <div class="waterfall-title">{title}</div>
      <div class="figure">{figure}</div>
      <div class="waterfall-track">
        <span style={style} />
      </div>
    </li>
  );
}

function CauseTitle({ cause, link }: { cause: Cause; link?: string }) {
  const about = [cause.detail, cause.site].filter(Boolean).join(" · ");
  return (
    <>
      <div class="clip" title={cause.name}>
        <Swatch color={categoryColor(cause.category ?? cause.kind)} />
        {link ? <a href={link}>{cause.label}</a> : cause.label}{" "}
        {cause.change && <span class="muted small">{cause.category}</span>}{" "}
        {cause.guess && <Badge tone="warn">paired by guess</Badge>}
      </div>
      <div class="clip muted small" title={about}>
        {about}
      </div>
    </>
  );
}

export function Waterfall({ baseNs, newNs, causes, causeHref }: Props) {
  const levels = [baseNs];
  for (const cause of causes) levels.push(levels[levels.length - 1] + cause.delta_ns);
  const [least, most] = [Math.min(...levels), Math.max(...levels)];
  const length = Math.max(most - least, LEAST_AXIS_SHARE * baseNs, 1);
  const place = (ns: number) => 50 + (100 * (ns - (least + most) / 2)) / length;
  const total = (title: string, ns: number) => (
    <Row
      title={<strong>{title}</strong>}
      figure={<strong>{formatDuration(ns)}</strong>}
      from={place(ns)}
      to={place(ns)}
    />
  );
  return (
    <ol class="waterfall">
      {total("Base", baseNs)}
      {causes.map((cause, index) => (
        <Row
          key={index}
          title={<CauseTitle cause={cause} link={causeHref(cause)} />}
          figure={
            <span class={toneOf(cause.delta_ns)}>
              {formatSigned(cause.delta_ns, formatDuration)}
            </span>
          }
          from={place(levels[index])}
          to={place(levels[index + 1])}
          color={categoryColor(cause.category ?? cause.kind)}
        />
      ))}
      {total("New", newNs)}
    </ol>
  );
}
