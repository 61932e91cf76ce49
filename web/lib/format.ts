// Figures in the units that people read. An unknown value is a dash, never 0.
import type { ColumnType } from "../data/documents";

export type Figure = number | null | undefined;
export type Formatter = (value: number) => string;

export const UNKNOWN = "–";

const STEP = 1000;
const wholeNumber = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const fourDigits = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4 });
const threeDigits = new Intl.NumberFormat("en-US", {
  minimumSignificantDigits: 3,
  maximumSignificantDigits: 3,
});

function known(format: Formatter): (value: Figure) => string {
  return (value) => (typeof value === "number" && Number.isFinite(value) ? format(value) : UNKNOWN);
}

/** Three significant digits in the largest unit that fits; the smallest unit is indivisible. */
function inUnits(value: number, units: string[]): string {
  const roundsUpToStep = STEP - 0.5;
  let scaled = value;
  let unit = 0;
  for (; Math.abs(scaled) >= roundsUpToStep && unit < units.length - 1; unit++) scaled /= STEP;
  const isWhole = unit === 0 || Math.abs(scaled) >= roundsUpToStep;
  return `${(isWhole ? wholeNumber : threeDigits).format(scaled)} ${units[unit]}`;
}

export const formatDuration = known((ns) => inUnits(ns, ["ns", "µs", "ms", "s"]));
export const formatBytes = known((bytes) => inUnits(bytes, ["B", "kB", "MB", "GB", "TB"]));
export const formatCount = known((count) => wholeNumber.format(count));

/** An instant from the start of the trace, to the microsecond, so that neighbours differ. */
export const formatTime = known((ns) => {
  const digits = { minimumFractionDigits: 3, maximumFractionDigits: 3 };
  return `${(ns / STEP / STEP).toLocaleString("en-US", digits)} ms`;
});

export const formatPercent = known((percent) => {
  const smallestShown = 0.05;
  if (Math.abs(percent) >= smallestShown) return `${percent.toFixed(1)}%`;
  return percent > 0 ? "<0.1%" : "0.0%";
});

/** Four significant digits, and an exponent only when tiny. */
export const formatNumber = known((value) => {
  const tiny = 1e-4;
  if (value !== 0 && Math.abs(value) < tiny) return value.toExponential(2);
  return (Math.abs(value) >= STEP ? wholeNumber : fourDigits).format(value);
});

/** A change, with its sign: formatSigned(delta, formatDuration) gives "+1.20 ms". */
export function formatSigned(value: Figure, format: Formatter): string {
  return known((change) => {
    const sign = change > 0 ? "+" : "−";
    return change === 0 ? format(0) : sign + format(Math.abs(change));
  })(value);
}

/** "1 kernel", "1,200 kernels". */
export function formatPlural(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : plural}`;
}

/** An RFC 3339 time, in the reader's zone. */
export function formatDate(time: string | number): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

const AGE_UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

/** "3 hours ago" within a week, and the date before that or in the future. */
export function formatAge(time: string, now = Date.now()): string {
  const week = 604_800;
  const clockSlack = 60;
  const seconds = (now - Date.parse(time)) / STEP;
  if (seconds >= week || seconds < -clockSlack) {
    return new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });
  }
  const [unit, length] = AGE_UNITS.find(([, size]) => seconds >= size) ?? [];
  return unit ? `${formatPlural(Math.floor(seconds / length), unit)} ago` : "just now";
}

/** "reduce_topk" and "engine-layers" as words. */
export function formatName(name: string): string {
  const words = name.replace(/[-_]/g, " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** Null unless the whole is positive. */
export function percentOf(part: number, whole: number): number | null {
  return whole > 0 ? (100 * part) / whole : null;
}

const FORMATTERS: Partial<Record<ColumnType, Formatter>> = {
  id: String,
  count: formatCount,
  duration: formatDuration,
  time: formatTime,
  bytes: formatBytes,
  percent: formatPercent,
};

/** The value of a table's cell as text. */
export function formatCell(value: unknown, type: ColumnType): string {
  if (value === null || value === undefined) return UNKNOWN;
  if (typeof value === "number") return (FORMATTERS[type] ?? formatNumber)(value);
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "string") return value;
  if (!Array.isArray(value)) {
    const members = Object.entries(value).filter(([, member]) => member !== null);
    return members
      .map(([key, member]) => `${key}: ${formatCell(member, typeOfKey(key))}`)
      .join(" · ");
  }
  if (value.some(Array.isArray)) return JSON.stringify(value); // Shapes need their brackets.
  return value.map((item) => formatCell(item, type)).join(", ");
}

/** The members of a list's objects have no columns, but their names carry their units. */
function typeOfKey(key: string): ColumnType {
  if (key.endsWith("_ns")) return "duration";
  if (key.endsWith("bytes")) return "bytes";
  return key.endsWith("share") ? "percent" : "number";
}
