// What the routes of the Policies view take and give.

import type { Decision, Part, Ruling } from "./types.js";

export type PolicyRoutes = {
  tools: { takes: object; gives: Scope[] };
  policy: { takes: { policy: string | null; cwd: string | null }; gives: PolicyView };
  change: { takes: Change & { cwd: string }; gives: { policy: string; notices: string[]; warnings: string[] } };
  forecast: { takes: Override & { cwd: string }; gives: { decision: Decision; sentence: string } };
  search: { takes: { policy: string; cwd: string; text: string }; gives: string[] };
  check: {
    takes: { policy: string; cwd: string; command: string };
    gives: Ruling & { parts: Part[]; notice: string | null };
  };
};

export type PolicyView = {
  policies: Listed[];
  chosen: string;
  cwd: string;
  /** The project that `cwd` is in, as a rule's `workspace` names it. */
  project: string | null;
  rules: Rule[];
  /** The native tools that vetsh has a description of. */
  tools: string[];
  /** What there is to say of the project's .vetsh.toml. */
  workspace: { fault: string | null; trust: string | null; kept: string | null };
  error: string | null;
};

export type Listed = {
  name: string;
  active: boolean;
  built_in: boolean;
  /** Whether its rules can be changed, if only through a new policy that extends it. */
  editable: boolean;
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
  inherited: boolean;
  softened: boolean;
  disabled: boolean;
  /** The entry of the policy's own `disable` or `ask_instead` that names it. */
  overridden_by: string | null;
  scopes: Scope[];
  conditions: RuleKeys;
  reason: string | null;
};

export type Override = { policy: string; how: "soften" | "disable" | "restore"; id: string };

export type Change =
  | { action: "create"; name: string; description: string | null; default: string | null; extends: string[] }
  | { action: "duplicate"; policy: string; name: string; default: string | null }
  | { action: "rename"; policy: string; name: string }
  | { action: "describe"; policy: string; description: string }
  | { action: "remove" | "activate" | "accept-removal"; policy: string }
  | { action: "add-rule" | "remove-pattern"; policy: string; effect: Decision; rule: RuleKeys }
  | ({ action: "override" } & Override)
  | { action: "remove-rule"; policy: string; id: string };

/** The policy on the screen, and the way to change it. */
export type Editor = {
  policy: Listed;
  cwd: string;
  project: string | null;
  /** With `isForetold`, the person has seen the change's warnings already. */
  apply: (change: Change, isForetold?: boolean) => Promise<void>;
};
