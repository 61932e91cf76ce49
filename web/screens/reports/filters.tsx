// Search, and the filters that choose among reports. They live in the URL under the API's names.
import { Chip, SearchBox, Select, type Option } from "../../components/controls";
import { useResource } from "../../data/resource";
import type { Query } from "../../lib/query";
import { setParams, useRoute } from "../../lib/route";

interface Facet {
  name: string;
  count: number;
}

interface Facets {
  projects: Facet[];
  kinds: Facet[];
  labels: { key: string; value: string; count: number }[];
}

export interface ReportFilter extends Query {
  q: string;
  project: string;
  kind: string;
  label: string[];
}

export function useReportFilter(): ReportFilter {
  const { params } = useRoute();
  const one = (name: string) => params.get(name) ?? "";
  return { q: one("q"), project: one("project"), kind: one("kind"), label: params.getAll("label") };
}

function optionsOf(blank: string, facets: Facet[] = []): Option[] {
  const options = facets.map(({ name, count }) => ({ value: name, title: `${name} (${count})` }));
  return [{ value: "", title: blank }, ...options];
}

/** `only` leaves out the other controls, for a screen that has no use for them. */
export function ReportFilters({ only }: { only?: ("q" | "project" | "kind" | "label")[] }) {
  const filter = useReportFilter();
  const facets = useResource<Facets>("facets").data;
  const shows = (name: "q" | "project" | "kind" | "label") => only?.includes(name) ?? true;
  const change = (changes: Query, replace = false) =>
    setParams({ ...changes, offset: null }, { replace });
  const otherLabels = (facets?.labels ?? [])
    .map(({ key, value, count }) => ({ name: `${key}:${value}`, count }))
    .filter(({ name }) => !filter.label.includes(name));
  return (
    <div class="row" role="search">
      {shows("q") && (
        <SearchBox label="Search reports" value={filter.q} onChange={(q) => change({ q }, true)} />
      )}
      {shows("project") && (
        <Select
          label="Project"
          value={filter.project}
          options={optionsOf("All", facets?.projects)}
          onChange={(project) => change({ project })}
        />
      )}
      {shows("kind") && (
        <Select
          label="Kind"
          value={filter.kind}
          options={optionsOf("All", facets?.kinds)}
          onChange={(kind) => change({ kind })}
        />
      )}
      {shows("label") && otherLabels.length > 0 && (
        <Select
          label="Label"
          value=""
          options={optionsOf(filter.label.length > 0 ? "Add another" : "Any", otherLabels)}
          onChange={(label) => change({ label: [...filter.label, label] })}
        />
      )}
      {filter.label.map((label) => (
        <Chip
          key={label}
          text={label}
          onRemove={() => change({ label: filter.label.filter((other) => other !== label) })}
        />
      ))}
    </div>
  );
}
