// What changed between two reports: #/compare?base=ID&new=ID.
import { ScreenHeader } from "../../components/layout";

export function CompareScreen() {
  return <ScreenHeader title="Compare" />;
}
