// The part of a trace that the tabs show.

export const SCOPE_KEYS = ["stage", "rank", "device", "step", "range", "from_ns", "to_ns"] as const;

/** Parameters for the API. */
export type Scope = Partial<Record<(typeof SCOPE_KEYS)[number], string>>;

/** What the URL says about the scope. */
export function scopeIn(params: URLSearchParams): Scope {
  const given = SCOPE_KEYS.filter((key) => params.get(key));
  return Object.fromEntries(given.map((key) => [key, params.get(key)]));
}
