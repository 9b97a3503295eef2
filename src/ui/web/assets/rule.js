// One rule in a list.

import { removeRule } from "./changes.js";
import { button, make, tell } from "./dom.js";

/** @import { Editor, Rule, Scope } from "./types.js" */

const PATTERN_KEYS = ["exact", "starts_with", "contains"];
const SCOPE_KEYS = ["server", "tool", "argument"];
const FIXED_ORIGINS = ["guard", "managed", "workspace"];
const MOST_VALUES = 8;
/** A pattern that is shown masked or spelled out cannot be named by what is shown. */
const ALTERED = /\[redacted\]|\\u\{/;

/**
 * @param {Rule} rule
 * @param {Scope | null} scope The one that it is listed under.
 * @param {Editor} editor
 */
export function ruleRow(rule, scope, editor) {
  const unsaid = scope && rule.scopes.length === 1 ? ["tool", "server"] : [];
  const keys = Object.keys(rule.conditions).filter((key) => !unsaid.includes(key));
  const clauses = make("div", "clauses", ...keys.map((key) => clause(rule, key, editor)));
  const name = make("span", "id", rule.own ? rule.id : `${rule.id} · ${rule.origin}`);
  const action = button(rule.own ? "Remove" : "Disable", "quiet slim", () => removeRule(editor, rule));
  action.ariaLabel = `${action.textContent} ${rule.id}`;
  action.hidden = !rule.own && FIXED_ORIGINS.includes(rule.origin);
  return make("li", "rule", clauses, action, make("p", "muted small", name, " ", rule.reason));
}

/**
 * One key of a rule, with its values.
 * @param {Rule} rule
 * @param {string} key
 * @param {Editor} editor
 */
function clause(rule, key, editor) {
  const values = [rule.conditions[key]].flat().filter((value) => value !== true);
  const chips = (/** @type {unknown[]} */ some) => some.map((value) => chip(rule, key, String(value), editor));
  const shown = rule.pack && values.length > MOST_VALUES + 1 ? MOST_VALUES : values.length;
  const name = make("span", "muted small", key === "all" ? "every call" : key.replaceAll("_", " "));
  const element = make("div", "", name, ...chips(values.slice(0, shown)));
  if (shown < values.length) {
    const more = button(`and ${values.length - shown} more`, "quiet slim more", () => {
      more.replaceWith(...chips(values.slice(shown)));
      element.tabIndex = -1;
      element.focus();
    });
    element.append(more);
  }
  return element;
}

/**
 * Where a rule of the policy's own has several patterns, each can be removed alone.
 * @param {Rule} rule
 * @param {string} key
 * @param {string} value
 * @param {Editor} editor
 */
function chip({ conditions, own, effect }, key, value, { policy, apply }) {
  const element = make("code", "chip", value);
  const isOneOfSeveral =
    PATTERN_KEYS.includes(key) && PATTERN_KEYS.flatMap((kind) => conditions[kind] ?? []).length > 1;
  if (own && isOneOfSeveral && !ALTERED.test(value)) {
    const scope = Object.entries(conditions).filter(([name]) => SCOPE_KEYS.includes(name));
    const rule = { ...Object.fromEntries(scope), [key]: value };
    const remove = () => apply({ action: "remove-pattern", policy: policy.name, effect, rule }).catch(tell);
    element.append(Object.assign(button("×", "", remove), { ariaLabel: `Remove ${value}` }));
  }
  return element;
}
