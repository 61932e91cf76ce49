// One kernel across reports, shown on the Kernel screen. `name` is its canonical name.
import type { FunctionComponent } from "preact";
import type { ReportDocument } from "../../data/documents";

export const KernelHistory: FunctionComponent<{ report: ReportDocument; name: string }> = () =>
  null;
