// Sorting rules under native tools, MCP servers and Global.

/** @import { Rule, RuleKeys, Scope } from "./types.js" */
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
    return { key: [rank, group, order, name].join("\0").toLowerCase(), group, name, scope, rules: [] };
  };
  if (!scope) return entry(0, NATIVE, "Tools that no agent has called yet", "2");
  if (scope.kind === "tool") return entry(0, NATIVE, scope.tool, scope.tool === "shell" ? "0" : "1");
  if (scope.kind === "global") return entry(2, "Global", "Every tool");
  return entry(1, `MCP server ${scope.server}`, scope.tool ?? "Every tool", scope.tool ? "1" : "0");
}

/**
 * An entry for each tool that was called or that the user's rules name. The built-in rules know dozens of tools of
 * agents that the user may never run, so those share one entry.
 * @param {Rule[]} rules
 * @param {Scope[]} called
 */
export function entriesOf(rules, called) {
  const named = rules.flatMap((rule) => (rule.pack ? [] : rule.scopes));
  const servers = [...named, ...called].flatMap((scope) => (scope.kind === "server" ? { ...scope, tool: null } : []));
  /** @type {Scope[]} */
  const scopes = [{ kind: "tool", tool: "shell" }, { kind: "global" }, ...named, ...called, ...servers];
  const entries = new Map(scopes.map(entryOf).map((entry) => [entry.key, entry]));
  const others = entryOf(null);
  for (const rule of rules) {
    const homes = new Set(rule.scopes.map((scope) => entries.get(entryOf(scope).key) ?? others));
    for (const home of homes) home.rules.push(rule);
  }
  const all = [...entries.values(), ...(others.rules.length > 0 ? [others] : [])];
  return all.sort((one, other) => (one.key < other.key ? -1 : 1));
}
