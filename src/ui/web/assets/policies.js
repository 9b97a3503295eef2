// The selector, and the policy that it shows.

import { call, messageOf, oneAtATime, Refusal } from "./api.js";
import * as changes from "./changes.js";
import { inform } from "./dialog.js";
import { button, fill, find, keepingFocus, make, tell } from "./dom.js";
import { addRule, suggestNames } from "./rule-form.js";
import { withRuleLinks } from "./rule-search.js";
import { showRules, showTools } from "./rules.js";
import { tryUnder } from "./trial.js";

/** @import { Change, Editor, PolicyView } from "./policies-types.js" */

const selector = find("policy", HTMLSelectElement);
const directory = find("trial-cwd", HTMLInputElement);
/** The policy that the person chose, or null for the active one. @type {string | null} */
let wanted = null;
/** @type {PolicyView | undefined} */
let shown;

const refresh = oneAtATime(async () => {
  const policy = wanted;
  try {
    const view = await call("policy", { policy, cwd: directory.value.trim() || null });
    // If another has been chosen meanwhile, its own refresh is next.
    if (policy !== wanted) return;
    keepingFocus(
      () => render(view, true),
      () => selector,
    );
  } catch (error) {
    fill(find("policy-about"), fault(messageOf(error)), make("p", "", button("Try again", "", refresh)));
  }
});

export function refreshPolicies() {
  refresh();
  // The log may be long or unreadable, and the rules need not wait for it.
  call("tools", {}).then(
    (called) => {
      showTools(called);
      suggestNames({ called });
    },
    () => {},
  );
}

/** @type {Editor["apply"]} */
async function apply(change, isForetold = false) {
  const before = wanted;
  const { policy, notices, warnings } = await send(change);
  if (wanted === before) wanted = policy;
  await refresh();
  if (isForetold || warnings.length === 0) return tell([...notices, ...warnings].join(" "));
  // A toast would be gone before a warning is read, and would pass for good news.
  const cautions = warnings.map((warning) => make("p", "notice ask", ...withRuleLinks(warning)));
  inform(`Saved, with ${warnings.length > 1 ? "warnings" : "a warning"}`, [
    ...cautions,
    make("p", "muted", notices.join(" ")),
  ]);
}

/** @param {Change} change */
async function send(change) {
  try {
    return await call("change", { ...change, cwd: shown?.cwd ?? "." });
  } catch (error) {
    if (error instanceof Refusal) throw error;
    refresh();
    throw new Error("vetsh did not answer, so this may or may not have been saved. Look before you try again.", {
      cause: error,
    });
  }
}

/** @param {string} text */
const fault = (text) => make("pre", { className: "notice deny", role: "alert" }, text);

/**
 * @param {PolicyView} view
 * @param {boolean} hasRules False while the chosen policy's rules are on their way.
 */
function render(view, hasRules) {
  const { policies, chosen, cwd, project, rules, tools, error } = view;
  const policy = policies.find(({ name }) => name === chosen);
  if (!policy) return;
  shown = view;
  const group = (/** @type {string} */ label, /** @type {boolean} */ isBuiltIn) => {
    const names = policies.filter((listed) => listed.built_in === isBuiltIn).map(({ name }) => name);
    return names.length > 0 && make("optgroup", { label }, ...names.map((name) => new Option(name, name)));
  };
  if (hasRules) fill(selector, group("Yours", false), group("Built in", true));
  selector.value = chosen;
  directory.value ||= cwd;
  const editor = { policy, cwd, project, apply };
  fill(find("policy-about"), ...about(view, editor), error && fault(error), ...workspaceNotices(view, editor));
  find("policy-body").hidden = false;
  find("rules-section").hidden = error !== null;
  offerChanges(
    editor,
    policies.map(({ name }) => name),
  );
  suggestNames({ described: tools });
  showRules(hasRules ? rules : null, editor);
  tryUnder(chosen);
}

/**
 * @param {PolicyView} view
 * @param {Editor} editor
 */
function about({ policies }, { policy }) {
  const builtIn = policy.editable
    ? "Built in: a change goes into a new policy that extends it"
    : "Built in: duplicate it to change its rules";
  const traits = [
    changes.DEFAULTS[policy.default ?? ""],
    policy.built_in && builtIn,
    !policy.active && `Agents use ${policies.find((listed) => listed.active)?.name}`,
  ];
  return [
    policy.description && make("p", "", policy.description),
    make("p", "muted small", traits.filter(Boolean).join(" · ")),
  ];
}

/**
 * @param {PolicyView} view
 * @param {Editor} editor
 */
function workspaceNotices({ workspace: { fault, trust, kept } }, editor) {
  const accept = button("Accept the removal", "", () => changes.acceptRemoval(editor, kept ?? ""));
  return [
    fault && make("p", "notice deny", fault),
    trust && make("p", "notice ask", trust),
    kept && make("div", "notice ask row spread", make("p", "", kept), Object.assign(accept, { id: "accept-removal" })),
  ];
}

/**
 * @param {Editor} editor
 * @param {string[]} names
 */
function offerChanges(editor, names) {
  const { active, editable, built_in: isBuiltIn } = editor.policy;
  /** @type {[string, boolean, () => unknown][]} */
  const offers = [
    ["activate", !active, () => changes.activate(editor)],
    ["create", true, () => changes.create(editor, names)],
    ["duplicate", true, () => changes.duplicate(editor)],
    ["rename", !isBuiltIn, () => changes.rename(editor)],
    ["describe", !isBuiltIn, () => changes.describe(editor)],
    ["remove", !isBuiltIn, () => changes.remove(editor)],
    ["add-rule", editable, () => addRule(editor, { kind: "tool", tool: "shell" })],
  ];
  for (const [id, isOffered, onclick] of offers) Object.assign(find(id), { hidden: !isOffered, onclick });
  find("policy-active").hidden = !active;
}

// From this moment every button is for the new choice, however long its rules take to arrive.
selector.onchange = () => {
  wanted = selector.value;
  if (shown) render({ ...shown, chosen: wanted, error: null }, false);
  refresh();
};
// The workspace's own rules come and go with the directory, and a file may have been edited in another window.
directory.onchange = refresh;
addEventListener("focus", () => find("policies").hidden || refresh());
