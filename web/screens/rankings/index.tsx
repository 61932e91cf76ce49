// Hot kernels and functions across reports.
import { ScreenHeader } from "../../components/layout";

export function RankingsScreen() {
  return <ScreenHeader title="Rankings" />;
}
