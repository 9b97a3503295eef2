// One rule in a list.

import { removeRule } from "./changes.js";
import { button, make, tell } from "./dom.js";
import { override, VERBS } from "./overrides.js";

/** @import { Editor, Override, Rule, Scope } from "./policies-types.js" */

const PATTERN_KEYS = ["exact", "starts_with", "contains"];
const SCOPE_KEYS = ["server", "tool", "argument", "workspace"];
/** @type {Record<string, string>} */
const LABELS = { all: "every call", workspace: "only in" };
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
  const state = rule.disabled ? `was ${rule.effect}` : rule.softened && "softened";
  const about = make("p", "muted small", name, state && make("span", "state", state), " ", rule.reason);
  const buttons = editor.policy.editable ? actions(rule, editor) : [];
  return make("li", rule.disabled ? "rule disabled" : "rule", clauses, make("div", "actions", ...buttons), about);
}

/**
 * The guard and the layers are not the policy's to change.
 * @param {Rule} rule
 * @param {Editor} editor
 */
function actions(rule, editor) {
  const action = (/** @type {string} */ label, /** @type {() => void} */ act) =>
    Object.assign(button(label, "quiet slim", act), { ariaLabel: `${label}: ${rule.id}` });
  if (rule.own) return [action("Remove", () => removeRule(editor, rule))];
  if (!rule.inherited) return [];
  /** @type {[Override["how"], boolean][]} */
  const offers = [
    ["soften", rule.effect === "deny" && !rule.disabled],
    ["restore", rule.overridden_by !== null],
    ["disable", !rule.disabled],
  ];
  return offers.map(([how, isOffered]) => isOffered && action(VERBS[how], () => override(editor, rule, how)));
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
  const shown = (rule.pack || key === "unless") && values.length > MOST_VALUES + 1 ? MOST_VALUES : values.length;
  const name = make("span", "muted small", LABELS[key] ?? key.replaceAll("_", " "));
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
