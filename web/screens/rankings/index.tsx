// Hot kernels and functions across reports.
import { ScreenHeader, Tabs } from "../../components/layout";
import { withQuery } from "../../lib/query";
import { href, useParam } from "../../lib/route";
import { ReportFilters, useReportFilter } from "../reports/filters";
import { FunctionRankingView } from "./functions";
import { KernelRankingView } from "./kernels";

const TABS = [
  { id: "kernels", title: "Kernels" },
  { id: "functions", title: "Functions" },
];

export function RankingsScreen() {
  const [tab] = useParam("tab", "kernels");
  const filter = useReportFilter();
  const tabs = TABS.map((each) => ({
    ...each,
    href: href("rankings", { ...filter, tab: each.id }),
  }));
  return (
    <div class="stack">
      <ScreenHeader title="Rankings">
        <ReportFilters only={["q", "project", "label"]} />
      </ScreenHeader>
      <Tabs label="What to rank" tabs={tabs} current={tab} />
      {tab === "functions" ? (
        <FunctionRankingView path={withQuery("rankings/functions", filter)} />
      ) : (
        <KernelRankingView filter={filter} />
      )}
    </div>
  );
}
