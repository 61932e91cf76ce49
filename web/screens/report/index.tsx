// One report: its header, and the tab that the URL names.
import { ScreenHeader, Tabs } from "../../components/layout";
import { Boundary, Loaded } from "../../components/states";
import type { ReportDocument } from "../../data/documents";
import { reportPath } from "../../data/paths";
import { useResource } from "../../data/resource";
import { useRoute } from "../../lib/route";
import { GatePanel } from "../benchmarks/gate-panel";
import { reportHref } from "./links";
import { scopeIn } from "./scope";
import { tabsOf } from "./tabs";

function Report({ report }: { report: ReportDocument }) {
  const { params } = useRoute();
  const tabs = tabsOf(report);
  const tab = tabs.find(({ id }) => id === params.get("tab")) ?? tabs[0];
  const links = tabs.map(({ id, title }) => ({
    id,
    title,
    href: reportHref(report.id, { tab: id }),
  }));
  return (
    <>
      <ScreenHeader title={report.name} />
      <GatePanel report={report} />
      <Tabs label="Report" tabs={links} current={tab?.id} />
      <Boundary key={tab?.id}>
        {tab && <tab.View report={report} scope={scopeIn(params)} />}
      </Boundary>
    </>
  );
}

export function ReportScreen({ id }: { id: string }) {
  const resource = useResource<ReportDocument>(reportPath(id));
  return <Loaded resource={resource}>{(report) => <Report report={report} />}</Loaded>;
}
