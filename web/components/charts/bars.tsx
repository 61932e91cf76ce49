// Parts of a whole, drawn with plain elements.
import "./bars.css";
import { formatPercent, percentOf, type Formatter } from "../../lib/format";
import { Swatch } from "../layout";

export interface Part {
  label: string;
  value: number;
  color: string;
  href?: string;
  /** Muted, after the label in a <BarList>. */
  note?: string;
}

interface BarsProps {
  parts: Part[];
  format: Formatter;
}

const sumOf = (parts: Part[]) => parts.reduce((sum, part) => sum + part.value, 0);

function PartLabel({ part }: { part: Part }) {
  return part.href ? <a href={part.href}>{part.label}</a> : <>{part.label}</>;
}

/** One bar and its legend; `small` is the bar alone, for a row of a list. */
export function StackedBar({ parts, format, small }: BarsProps & { small?: boolean }) {
  const shown = parts.filter((part) => part.value > 0);
  const total = sumOf(shown);
  const figures = (part: Part) =>
    `${format(part.value)} · ${formatPercent(percentOf(part.value, total))}`;
  const describe = (part: Part) => `${part.label}: ${figures(part)}`;
  const bar = (
    <div
      class={small ? "stacked-bar thin" : "stacked-bar"}
      role="img"
      aria-label={shown.map(describe).join(", ")}
    >
      {shown.map((part) => (
        <span
          key={part.label}
          title={describe(part)}
          style={{ flexGrow: String(percentOf(part.value, total)), background: part.color }}
        />
      ))}
    </div>
  );
  if (small) return bar;
  return (
    <div class="stack tight">
      {bar}
      <ul class="legend">
        {shown.map((part) => (
          <li key={part.label}>
            <Swatch color={part.color} />
            <PartLabel part={part} /> <span class="muted figure">{figures(part)}</span>
          </li>
        ))}
      </ul>
    </div>
  );
}

/** A labelled bar for each part, with its share of `total` (by default their sum; null for none). */
export function BarList({
  parts,
  format,
  total = sumOf(parts),
}: BarsProps & { total?: number | null }) {
  const longest = parts.reduce((most, part) => Math.max(most, part.value), 0);
  return (
    <ul class="bar-list">
      {parts.map((part, index) => (
        <li key={index}>
          <span class="clip" title={part.label}>
            <PartLabel part={part} /> {part.note && <span class="muted small">{part.note}</span>}
          </span>
          <span
            class="bar-list-bar"
            style={{ width: `${percentOf(part.value, longest) ?? 0}%`, background: part.color }}
          />
          <span class="figure">{format(part.value)}</span>
          <span class="figure muted">
            {total !== null && formatPercent(percentOf(part.value, total))}
          </span>
        </li>
      ))}
    </ul>
  );
}
