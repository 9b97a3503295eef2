// A policy's allow, ask and deny lists by tool.

import { idsAround } from "./dialog.js";
import { counted, fill, find, make } from "./dom.js";
import { ruleRow } from "./rule.js";
import { findings, searchAmong } from "./rule-search.js";
import { entriesOf, namedBy } from "./scopes.js";
import { switches } from "./switches.js";

/** @import { Entry } from "./scopes.js" */
/** @import { Editor, Rule, Scope } from "./policies-types.js" */

const LISTS = /** @type {const} */ (["allow", "ask", "deny", "disabled"]);
const MOST_UNFOLDED = 10;
const list = find("rules");
/** The sections that the person has opened or closed, by id. @type {Map<string, boolean>} */
const opened = new Map();
/** Null while they are on their way. @type {Rule[] | null} */
let rules = null;
/** @type {Scope[]} */
let called = [];
/** The tools that rules have named since the policy was chosen. One stays in view when its last rule goes. @type {Scope[]} */
let named = [];
/** @type {Editor} */
let editor;
let drawn = "";
let isSearching = false;

/**
 * @param {Rule[] | null} newRules
 * @param {Editor} newEditor
 */
export function showRules(newRules, newEditor) {
  const stillNamed = editor?.policy.name === newEditor.policy.name ? named : [];
  const scopes = [...stillNamed, ...namedBy(newRules ?? [])];
  named = [...new Map(scopes.map((scope) => [JSON.stringify(scope), scope])).values()];
  [rules, editor] = [newRules, newEditor];
  searchAmong(rules ?? [], editor, render);
  render();
}

/** @param {Scope[]} scopes The tools that agents have called. */
export function showTools(scopes) {
  called = scopes;
  if (editor) render();
}

function render() {
  const search = findings();
  const state = JSON.stringify([search, rules, called, editor]);
  if (state === drawn) return;
  [drawn, isSearching] = [state, search.text !== ""];
  if (!rules) {
    find("rule-count").textContent = "";
    return fill(list, make("p", "panel padded muted", `Loading the rules of ${editor.policy.name}…`));
  }
  const [ids, wanted] = [new Set(search.ids), search.text.toLowerCase()];
  /** @type {Map<string, HTMLElement>} */
  const groups = new Map();
  const found = new Set();
  for (const entry of entriesOf(rules, [...named, ...called])) {
    const isNamed = !wanted || (entry.scope !== null && `${entry.group}\n${entry.name}`.toLowerCase().includes(wanted));
    const shown = isNamed ? entry.rules : entry.rules.filter(({ id }) => ids.has(id));
    if (!isNamed && shown.length === 0) continue;
    for (const rule of shown) found.add(rule);
    groups.set(entry.group, groups.get(entry.group) ?? make("div", "panel list"));
    groups.get(entry.group)?.append(entrySection(entry, shown, rules));
  }
  const refuges = list.contains(document.activeElement) ? idsAround(document.activeElement) : [];
  fill(list, ...[...groups].map(([title, panel]) => make("section", "", make("h3", "", title), panel)));
  const places = refuges.map((id) => document.getElementById(id));
  places.find((place) => place?.checkVisibility())?.focus();
  const caveat = search.hasFailed ? " vetsh could not be asked, so these are only those that hold the text." : "";
  const count = search.isPending ? "Searching…" : `${counted(found.size, "rule")} found.${caveat}`;
  find("rule-count").textContent = wanted ? count : "";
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
  const open = isSearching || (opened.get(id) ?? isOpenAtFirst);
  const onclick = () => void (isSearching || opened.set(id, !details.open));
  const details = make("details", { className, open }, make("summary", { id, onclick }, ...summary), ...content);
  return details;
}

/**
 * @param {Entry} entry
 * @param {Rule[]} shown
 * @param {Rule[]} all
 */
function entrySection(entry, shown, all) {
  const id = encodeURIComponent(entry.key);
  const lists = LISTS.map((name) => ({
    name,
    members: shown.filter((rule) => name === (rule.disabled ? "disabled" : rule.effect)),
  })).filter(({ members }) => members.length > 0);
  const counts = lists.map(({ name, members }) => make("span", `marked small ${name}`, `${members.length} ${name}`));
  const summary = [
    make("strong", "", entry.name),
    ...(counts.length > 0 ? counts : [make("span", "muted small", "no rules")]),
  ];
  const content = lists.map(({ name, members }) => listSection(`${id}-${name}`, name, members, entry.scope));
  return section(id, "scope", entry.name === "shell", summary, [...switches(entry, id, all, editor), ...content]);
}

/**
 * The rules that people wrote or changed come first, and are never lost among hundreds of built-in ones.
 * @param {string} id
 * @param {string} name
 * @param {Rule[]} members
 * @param {Scope | null} scope
 */
function listSection(id, name, members, scope) {
  const rows = (/** @type {Rule[]} */ some) => make("ul", "", ...some.map((rule) => ruleRow(rule, scope, editor)));
  const isPersonal = (/** @type {Rule} */ rule) => !rule.pack || rule.overridden_by === rule.id;
  const [personal, builtIn] = [members.filter(isPersonal), members.filter((rule) => !isPersonal(rule))];
  const title = [make("span", `badge ${name}`, name), make("span", "muted small", counted(members.length, "rule"))];
  const isLong = builtIn.length > MOST_UNFOLDED;
  const fold = () =>
    section(
      `${id}-built-in`,
      "inherited",
      false,
      [make("span", "muted small", `${builtIn.length} built in`)],
      [rows(builtIn)],
    );
  const rest = isLong && personal.length > 0 ? fold() : rows(builtIn);
  return section(id, "effect", personal.length > 0 || !isLong, title, [rows(personal), rest]);
}

/** @param {boolean} open */
function openAll(open) {
  for (const details of list.querySelectorAll("details")) {
    details.open = open;
    opened.set(details.firstElementChild?.id ?? "", open);
  }
}

find("expand").onclick = () => openAll(true);
find("collapse").onclick = () => openAll(false);
