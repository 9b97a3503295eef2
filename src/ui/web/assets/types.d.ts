// What the routes in ../routes/ take and give, gathered from each view's file. Times are milliseconds since the epoch.

import type { ApprovalRoutes } from "./approvals-types.js";
import type { HistoryRoutes } from "./history-types.js";
import type { PolicyRoutes } from "./policies-types.js";
import type { ReportRoutes } from "./report-types.js";

export type * from "./approvals-types.js";
export type * from "./history-types.js";
export type * from "./policies-types.js";
export type * from "./report-types.js";

export type Routes = ApprovalRoutes & HistoryRoutes & PolicyRoutes & ReportRoutes;

export type Decision = "allow" | "ask" | "deny";
export type Ruling = { decision: Decision; rule: string; reason?: string | null };
export type Part = Ruling & { kind: string; text: string };
