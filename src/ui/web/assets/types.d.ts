// What the routes in ../routes/ take and give. Times are milliseconds since the epoch.

export type Decision = "allow" | "ask" | "deny";

export type Routes = {
  queue: { takes: { revision: string | null }; gives: Queue };
  answer: { takes: { id: string; fingerprint: string } & Answer; gives: string };
  grants: { takes: object; gives: Grant[] };
  revoke: { takes: { id: string; outcome: Decision }; gives: null };
  history: {
    takes: { starts: number[]; text: string; verdict: Decision | null };
    gives: { bars: Counts[]; calls: LoggedCall[]; total: number };
  };
  tools: { takes: object; gives: Scope[] };
  policy: { takes: { policy: string | null; cwd: string | null }; gives: PolicyView };
  change: { takes: Change; gives: { policy: string; notices: string[] } };
  check: { takes: { policy: string; cwd: string; command: string }; gives: Ruling & { parts: Part[] } };
};

export type Queue = { revision: string; now: number; settling: number; cards: Card[] };

export type Card = {
  key: string;
  id: string;
  fingerprint: string;
  live: boolean;
  agent: string | null;
  headline: string;
  segments: { text: string; marked: boolean }[];
  facts: { label: string; text: string; weighty: boolean }[];
  hasSession: boolean;
  alwaysHeading: string;
  always: { rules: string } | { unavailable: string };
  asked: number;
  deadline: number;
};

export type Answer = { answer: "once" | "session" | "always" } | { answer: "deny"; message: string | null };

export type Grant = {
  id: string;
  outcome: Decision;
  scope: "once" | "session" | null;
  headline: string;
  cwd: string;
  expires: number | null;
};

export type Counts = Record<Decision, number>;
export type Ruling = { decision: Decision; rule: string; reason?: string | null };
export type Part = Ruling & { kind: string; text: string };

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

export type PolicyView = { policies: Listed[]; chosen: string; cwd: string; rules: Rule[]; error: string | null };

export type Listed = {
  name: string;
  active: boolean;
  built_in: boolean;
  description: string | null;
  default: string | null;
};

export type Scope =
  { kind: "tool"; tool: string } | { kind: "server"; server: string; tool: string | null } | { kind: "global" };

/** The keys of a rule in a policy file. */
export type RuleKeys = Record<string, string | string[] | boolean>;

export type Rule = {
  id: string;
  effect: Decision;
  origin: string;
  pack: string | null;
  own: boolean;
  scopes: Scope[];
  conditions: RuleKeys;
  reason: string | null;
};

export type Change =
  | { action: "create"; name: string; description: string | null; default: string | null; extends: string[] }
  | { action: "duplicate"; policy: string; name: string; default: string | null }
  | { action: "rename"; policy: string; name: string }
  | { action: "describe"; policy: string; description: string }
  | { action: "remove" | "activate"; policy: string }
  | { action: "add-rule" | "remove-pattern"; policy: string; effect: Decision; rule: RuleKeys }
  | { action: "remove-rule"; policy: string; id: string };

/** The policy on the screen, and the way to change it. */
export type Editor = { policy: Listed; apply: (change: Change) => Promise<void> };
