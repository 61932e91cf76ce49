// Latest benchmark values and their histories.
import { ScreenHeader } from "../../components/layout";

export function BenchmarksScreen() {
  return <ScreenHeader title="Benchmarks" />;
}
