// What the routes of the History view take and give.

import type { Decision, Part } from "./types.js";

export type HistoryRoutes = {
  grants: { takes: object; gives: Grant[] };
  revoke: { takes: { id: string; outcome: Decision }; gives: null };
  history: {
    takes: { starts: number[]; text: string; verdict: Decision | null };
    gives: { bars: Counts[]; calls: LoggedCall[]; total: number };
  };
};

export type Grant = {
  id: string;
  outcome: Decision;
  scope: "once" | "session" | null;
  headline: string;
  cwd: string;
  expires: number | null;
};

export type Counts = Record<Decision, number>;

export type LoggedCall = {
  id: string;
  time: number;
  outcome: string;
  tone: Decision;
  headline: string;
  rule: string;
  policy: string;
  parts: Part[];
  agent: string | null;
  cwd: string;
  source: string | null;
  reason: string | null;
  confinement: "none" | "work" | "sealed";
  stops: { action: string; target: string; rule: string }[];
  exitStatus: number | null;
};
