// The search box of the rules, and links to it. vetsh does the searching, since it can tell what a command matches.

import { call, oneAtATime } from "./api.js";
import { button, find } from "./dom.js";

/** @import { Editor, Rule } from "./policies-types.js" */

const box = find("rule-search", HTMLInputElement);
/** @type {Rule[]} */
let rules = [];
/** @type {Editor | undefined} */
let editor;
/** The ids that vetsh found for `text`, or null if it could not be asked. @type {{text: string, ids: string[] | null}} */
let answer = { text: "", ids: [] };
let onChange = () => {};

const search = oneAtATime(async () => {
  const text = box.value.trim();
  if (!editor || text === "") return;
  const ids = await call("search", { policy: editor.policy.name, cwd: editor.cwd, text }).catch(() => null);
  answer = { text, ids };
  onChange();
});

/**
 * @param {Rule[]} newRules
 * @param {Editor} newEditor
 * @param {() => void} redraw
 */
export function searchAmong(newRules, newEditor, redraw) {
  [rules, editor, onChange] = [newRules, newEditor, redraw];
  search();
}

/** What is searched for, and the ids of the rules that fit. Until vetsh answers, those are the ones that hold the text. */
export function findings() {
  const text = box.value.trim();
  const isAnswered = answer.text === text;
  // A rule's exceptions are what it is not about.
  const holdsText = (/** @type {Rule} */ { id, reason, conditions }) =>
    [id, reason, ...Object.values({ ...conditions, unless: [] })]
      .flat()
      .join("\n")
      .toLowerCase()
      .includes(text.toLowerCase());
  const ids = (isAnswered && answer.ids) || rules.filter(holdsText).map(({ id }) => id);
  return { text, ids, isPending: text !== "" && !isAnswered, hasFailed: isAnswered && answer.ids === null };
}

/**
 * A button that shows the rule with this id, or just the id if no rule has it, as with `default-ask`.
 * @param {string} id
 */
export function ruleLink(id) {
  if (!rules.some((rule) => rule.id === id)) return id;
  const link = button(id, "rule-link", () => {
    link.closest("dialog")?.close();
    box.value = id;
    box.dispatchEvent(new Event("input"));
    find("rules-section").scrollIntoView();
    // On a phone, focus in the box would bring up the keyboard over the rule.
    Object.assign(find("rule-count"), { tabIndex: -1 }).focus({ preventScroll: true });
  });
  return link;
}

/**
 * The text, with a link for each id in it. A plain word could be a rule's id by chance, so an id must have a `.` or `-`.
 * @param {string} text
 */
export function withRuleLinks(text) {
  return text.split(/(\w+(?:[.-]\w+)+)/).map((piece, place) => (place % 2 === 1 ? ruleLink(piece) : piece));
}

box.placeholder = "Search by a command or by words";
box.oninput = () => {
  onChange();
  search();
};
