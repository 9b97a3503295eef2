// What the routes of the Policies view take and give.

import type { Decision, Part, Ruling } from "./types.js";

export type PolicyRoutes = {
  tools: { takes: object; gives: Scope[] };
  policy: { takes: { policy: string | null; cwd: string | null }; gives: PolicyView };
  change: { takes: Change; gives: { policy: string; notices: string[] } };
  check: { takes: { policy: string; cwd: string; command: string }; gives: Ruling & { parts: Part[] } };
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
