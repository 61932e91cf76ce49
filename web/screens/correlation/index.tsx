// Layers of several reports, side by side.
import { ScreenHeader } from "../../components/layout";

export function CorrelationScreen() {
  return <ScreenHeader title="Correlation" />;
}
