// The tabs of a TensorRT engine report.
import "./engine.css";
import type { ReportTab } from "../report/tab";
import { Efficiency } from "./efficiency";
import { forBackend } from "./frame";
import { Latency } from "./latency";
import { Overview } from "./overview";
import { SideBySide } from "./side-by-side";

export const engineTabs: ReportTab[] = [
  { id: "engine", title: "Engine", tables: ["engine-layers"], View: forBackend(Overview) },
  {
    id: "engine-efficiency",
    title: "Precision and lints",
    tables: ["engine-lints"],
    View: forBackend(Efficiency),
  },
  { id: "engine-latency", title: "Latency", tables: ["engine-latency"], View: forBackend(Latency) },
  { id: "engine-backends", title: "Backends", tables: ["engine-pairs"], View: SideBySide },
];
