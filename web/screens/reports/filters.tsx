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

const change = (changes: Query, replace = false) =>
  setParams({ ...changes, offset: null }, { replace });

function LabelFilter({ chosen, facets }: { chosen: string[]; facets?: Facets }) {
  const others = (facets?.labels ?? [])
    .map(({ key, value, count }) => ({ name: `${key}:${value}`, count }))
    .filter(({ name }) => !chosen.includes(name));
  const options = optionsOf(chosen.length > 0 ? "Add another" : "Any", others);
  const add = (label: string) => change({ label: [...chosen, label] });
  const remove = (label: string) => change({ label: chosen.filter((other) => other !== label) });
  return (
    <>
      {others.length > 0 && <Select label="Label" value="" options={options} onChange={add} />}
      {chosen.map((label) => (
        <Chip key={label} text={label} onRemove={() => remove(label)} />
      ))}
    </>
  );
}

type FilterName = "q" | "project" | "kind" | "label";

/** `only` leaves out the other controls, for a screen that has no use for them. */
export function ReportFilters({ only }: { only?: FilterName[] }) {
  const filter = useReportFilter();
  const facets = useResource<Facets>("facets").data;
  const shows = (name: FilterName) => only?.includes(name) ?? true;
  const choice = (name: "project" | "kind", label: string, among?: Facet[]) =>
    shows(name) && (
      <Select
        label={label}
        value={filter[name]}
        options={optionsOf("All", among)}
        onChange={(value) => change({ [name]: value })}
      />
    );
  return (
    <div class="row" role="search">
      {shows("q") && (
        <SearchBox label="Search reports" value={filter.q} onChange={(q) => change({ q }, true)} />
      )}
      {choice("project", "Project", facets?.projects)}
      {choice("kind", "Kind", facets?.kinds)}
      {shows("label") && <LabelFilter chosen={filter.label} facets={facets} />}
    </div>
  );
}
