// A policy's allow, ask and deny lists by tool, with the tool-wide switches.

import { addRule, removeRule } from "./changes.js";
import { button, counted, fill, find, make, tell } from "./dom.js";
import { ruleRow } from "./rule.js";
import { entriesOf, keysOf } from "./scopes.js";

/** @import { Entry } from "./scopes.js" */
/** @import { Decision, Editor, Rule, Scope } from "./types.js" */

const EFFECTS = /** @type {const} */ (["allow", "ask", "deny"]);
const MOST_UNFOLDED = 10;
const search = find("rule-search", HTMLInputElement);
const list = find("rules");
/** The sections that the person has opened or closed, by id. @type {Map<string, boolean>} */
const opened = new Map();
/** @type {Rule[]} */
let rules = [];
/** @type {Scope[]} */
let called = [];
/** @type {Editor} */
let editor;
let drawn = "";

/**
 * @param {Rule[]} newRules
 * @param {Editor} newEditor
 */
export function showRules(newRules, newEditor) {
  [rules, editor] = [newRules, newEditor];
  render();
}

/** @param {Scope[]} scopes The tools that agents have called. */
export function showTools(scopes) {
  called = scopes;
  if (editor) render();
}

function render() {
  const wanted = search.value.trim().toLowerCase();
  const state = JSON.stringify([wanted, rules, called, editor.policy]);
  if (state === drawn) return;
  drawn = state;
  const has = (/** @type {unknown[]} */ texts) => texts.flat().join("\n").toLowerCase().includes(wanted);
  // A rule's exceptions are what it is not about.
  const fits = (/** @type {Rule} */ { id, reason, conditions }) =>
    has([id, reason, ...Object.values({ ...conditions, unless: [] })]);
  /** @type {Map<string, HTMLElement>} */
  const groups = new Map();
  const found = new Set();
  for (const entry of entriesOf(rules, called)) {
    const isNamed = !wanted || (entry.scope !== null && has([entry.group, entry.name]));
    const shown = isNamed ? entry.rules : entry.rules.filter(fits);
    if (!isNamed && shown.length === 0) continue;
    for (const rule of shown) found.add(rule);
    groups.set(entry.group, groups.get(entry.group) ?? make("div", "panel list"));
    groups.get(entry.group)?.append(entrySection(entry, shown));
  }
  const focused = list.contains(document.activeElement) ? document.activeElement : null;
  const refuge = focused?.closest("details")?.firstElementChild?.id;
  fill(list, ...[...groups].map(([title, panel]) => make("section", "", make("h3", "", title), panel)));
  if (focused) (document.getElementById(focused.id) ?? document.getElementById(refuge || "") ?? search).focus();
  find("rule-count").textContent = wanted ? `${counted(found.size, "rule")} found.` : "";
}

/**
 * A part that opens and closes, and stays so when the lists are drawn again. A search opens all.
 * @param {string} id
 * @param {string} className
 * @param {boolean} isOpenAtFirst
 * @param {HTMLElement[]} summary
 * @param {(HTMLElement | null)[]} content
 */
function section(id, className, isOpenAtFirst, summary, content) {
  const isSearching = search.value.trim() !== "";
  const open = isSearching || (opened.get(id) ?? isOpenAtFirst);
  const onclick = () => void (isSearching || opened.set(id, !details.open));
  const details = make("details", { className, open }, make("summary", { id, onclick }, ...summary), ...content);
  return details;
}

/**
 * @param {Entry} entry
 * @param {Rule[]} shown
 */
function entrySection(entry, shown) {
  const id = encodeURIComponent(entry.key);
  const lists = EFFECTS.map((effect) => ({ effect, members: shown.filter((rule) => rule.effect === effect) })).filter(
    ({ members }) => members.length > 0,
  );
  const counts = lists.map(({ effect, members }) =>
    make("span", `marked small ${effect}`, `${members.length} ${effect}`),
  );
  const summary = [
    make("strong", "", entry.name),
    ...(counts.length > 0 ? counts : [make("span", "muted small", "no rules")]),
  ];
  const content = lists.map(({ effect, members }) => effectSection(`${id}-${effect}`, effect, members, entry.scope));
  return section(id, "scope", entry.name === "shell", summary, [switches(entry, id), ...content]);
}

/**
 * The rules that people wrote come first, and are never lost among hundreds of built-in ones.
 * @param {string} id
 * @param {Decision} effect
 * @param {Rule[]} members
 * @param {Scope | null} scope
 */
function effectSection(id, effect, members, scope) {
  const rows = (/** @type {Rule[]} */ some) => make("ul", "", ...some.map((rule) => ruleRow(rule, scope, editor)));
  const [written, builtIn] = [members.filter((rule) => !rule.pack), members.filter((rule) => rule.pack)];
  const title = [make("span", `badge ${effect}`, effect), make("span", "muted small", counted(members.length, "rule"))];
  const isLong = builtIn.length > MOST_UNFOLDED;
  const fold = () =>
    section(
      `${id}-built-in`,
      "inherited",
      false,
      [make("span", "muted small", `${builtIn.length} built in`)],
      [rows(builtIn)],
    );
  const rest = isLong && written.length > 0 ? fold() : rows(builtIn);
  return section(id, "effect", written.length > 0 || !isLong, title, [rows(written), rest]);
}

/**
 * @param {Entry} entry
 * @param {string} id
 */
function switches({ scope, rules, group, name }, id) {
  if (!scope) return null;
  const toggle = (/** @type {Decision} */ effect, /** @type {string} */ label) => {
    const wide = rules.find((rule) => rule.effect === effect && rule.conditions.all && !rule.conditions.argument);
    const input = make("input", { type: "checkbox", role: "switch", id: `${id}-all-${effect}`, checked: !!wide });
    input.ariaLabel = `${label}: ${group}, ${name}`;
    // It flips when the lists are drawn again, and so not at all if the conflict guard refuses.
    input.onclick = (event) => {
      event.preventDefault();
      if (wide && (!wide.own || wide.scopes.length > 1)) return removeRule(editor, wide);
      const change = { policy: editor.policy.name, effect, rule: { ...keysOf(scope), all: true } };
      return editor.apply({ action: wide ? "remove-pattern" : "add-rule", ...change }).catch(tell);
    };
    return make("label", `switch ${effect}`, input, label);
  };
  const add = button("Add pattern", "quiet slim", () => addRule(editor, scope));
  Object.assign(add, { id: `${id}-add`, ariaLabel: `Add pattern: ${group}, ${name}` });
  return make("div", "row switches", toggle("allow", "Allow all"), toggle("deny", "Deny all"), add);
}

/** @param {boolean} open */
function openAll(open) {
  for (const details of list.querySelectorAll("details")) {
    details.open = open;
    opened.set(details.firstElementChild?.id ?? "", open);
  }
}

search.oninput = render;
find("expand").onclick = () => openAll(true);
find("collapse").onclick = () => openAll(false);
