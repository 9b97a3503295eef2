// Sorting rules under native tools, MCP servers and Global.

/** @import { Decision } from "./types.js" */
/** @import { Rule, RuleKeys, Scope } from "./policies-types.js" */
/** @typedef {{key: string, group: string, name: string, scope: Scope | null, rules: Rule[]}} Entry */

const NATIVE = "Native tools";

/**
 * The keys that give a rule this scope.
 * @param {Scope} scope
 * @returns {RuleKeys}
 */
export function keysOf(scope) {
  if (scope.kind === "global") return { tool: "*" };
  if (scope.kind === "server") return { server: scope.server, ...(scope.tool && { tool: scope.tool }) };
  return scope.tool === "shell" ? {} : { tool: scope.tool };
}

/**
 * @param {Scope | null} scope
 * @returns {Entry}
 */
function entryOf(scope) {
  const entry = (/** @type {number} */ rank, /** @type {string} */ group, /** @type {string} */ name, order = "") => {
    const key = [rank, group.toLowerCase(), group, order, name.toLowerCase(), name].join("\0");
    return { key, group, name, scope, rules: [] };
  };
  if (!scope) return entry(0, NATIVE, "Tools that no agent has called yet", "2");
  if (scope.kind === "tool") return entry(0, NATIVE, scope.tool, scope.tool === "shell" ? "0" : "1");
  if (scope.kind === "global") return entry(2, "Global", "Every tool");
  return entry(1, `MCP server ${scope.server}`, scope.tool ?? "Every tool", scope.tool ? "1" : "0");
}

/**
 * Whether a rule for `own` is about every call of `scope`. Only an allow rule tells names apart by their case.
 * @param {Scope} own
 * @param {Scope} scope
 * @param {Decision} effect
 */
export function covers(own, scope, effect) {
  const same = (/** @type {string} */ one, /** @type {string | null} */ other) =>
    effect === "allow" ? one === other : one.toLowerCase() === other?.toLowerCase();
  if (own.kind === "global") return true;
  if (own.kind === "tool") return scope.kind === "tool" && same(own.tool, scope.tool);
  return scope.kind === "server" && same(own.server, scope.server) && (!own.tool || same(own.tool, scope.tool));
}

/**
 * The tools that people's rules name.
 * @param {Rule[]} rules
 */
export function namedBy(rules) {
  return rules.flatMap((rule) => (rule.pack ? [] : rule.scopes));
}

/**
 * An entry for each of `known`. The built-in rules know dozens of tools of agents that the user may never run, so
 * those share one entry.
 * @param {Rule[]} rules
 * @param {Scope[]} known
 */
export function entriesOf(rules, known) {
  const servers = known.flatMap((scope) => (scope.kind === "server" ? { ...scope, tool: null } : []));
  /** @type {Scope[]} */
  const scopes = [{ kind: "tool", tool: "shell" }, { kind: "global" }, ...known, ...servers];
  const entries = [...new Map(scopes.map(entryOf).map((entry) => [entry.key, entry])).values()];
  const others = entryOf(null);
  for (const rule of rules) {
    const isSame = (/** @type {Scope} */ own, /** @type {Scope | null} */ scope) =>
      scope !== null && covers(own, scope, rule.effect) && covers(scope, own, rule.effect);
    const homes = rule.scopes.flatMap((own) => {
      const found = entries.filter(({ scope }) => isSame(own, scope));
      return found.length > 0 ? found : others;
    });
    for (const home of new Set(homes)) home.rules.push(rule);
  }
  const all = [...entries, ...(others.rules.length > 0 ? [others] : [])];
  return all.sort((one, other) => (one.key < other.key ? -1 : 1));
}
