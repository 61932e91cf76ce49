// A report's verdict against its baseline, shown under the header of every report.
import type { FunctionComponent } from "preact";
import type { ReportDocument } from "../../data/documents";

export const GatePanel: FunctionComponent<{ report: ReportDocument }> = () => null;
