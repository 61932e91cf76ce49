// The timeline of a trace.
import type { ReportTab } from "../report/tab";

export const timelineTabs: ReportTab[] = [];
