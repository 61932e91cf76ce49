// The list of reports.
import { ScreenHeader } from "../../components/layout";

export function ReportsScreen() {
  return <ScreenHeader title="Reports" />;
}
