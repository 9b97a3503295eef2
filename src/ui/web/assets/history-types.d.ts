// What the routes of the History view take and give.

import type { Block, Decision, Part } from "./types.js";

export type HistoryRoutes = {
  grants: { takes: HistoryFilter; gives: Grant[] };
  revoke: { takes: { id: string; outcome: Decision }; gives: null };
  history: {
    takes: HistoryFilter & { starts: number[]; after: string | null };
    gives: { bars: Counts[]; calls: LoggedCall[]; newer: number; total: number };
  };
  "logged-request": { takes: { id: string }; gives: Block[] };
};

export type Standing = "allowed" | "approved" | "asked" | "denied";
export type HistoryFilter = { text: string; standing: Standing | null };
export type Counts = Record<Standing, number>;

export type Grant = {
  id: string;
  outcome: Decision;
  scope: "once" | "session" | null;
  headline: string;
  holder: string;
  message: string | null;
  cwd: string;
  created: number;
  expires: number | null;
};

export type LoggedCall = {
  id: string;
  time: number;
  standing: Standing;
  outcome: string;
  headline: string;
  rule: string;
  policy: string;
  parts: Part[];
  agent: string | null;
  session: string | null;
  cwd: string;
  decidedBy: string | null;
  reason: string | null;
  laterAnswer: Decision | null;
  laterMessage: string | null;
  confinement: "none" | "work" | "sealed";
  stops: { action: string; target: string; rule: string }[];
  exitStatus: number | null;
};
