// The selector, and the policy that it shows.

import { call, messageOf, oneAtATime } from "./api.js";
import * as changes from "./changes.js";
import { fill, find, keepingFocus, make, tell } from "./dom.js";
import { showRules, showTools } from "./rules.js";
import { tryUnder } from "./trial.js";

/** @import { Change, Editor, PolicyView } from "./types.js" */

const selector = find("policy", HTMLSelectElement);
const directory = find("trial-cwd", HTMLInputElement);
/** @type {string | null} */
let wanted = null;

const refresh = oneAtATime(async () => {
  try {
    const view = await call("policy", { policy: wanted, cwd: directory.value.trim() || null });
    keepingFocus(
      () => render(view),
      () => selector,
    );
  } catch (error) {
    fill(find("policy-about"), fault(messageOf(error)));
  }
});

export function refreshPolicies() {
  refresh();
  // The log may be long or unreadable, and the rules need not wait for it.
  call("tools", {}).then(showTools, () => {});
}

/** @param {Change} change */
async function apply(change) {
  const changed = await call("change", change);
  wanted = changed.policy;
  await refresh();
  tell(changed.notices.join(" "));
}

/** @param {string} text */
const fault = (text) => make("pre", { className: "notice deny", role: "alert" }, text);

/** @param {PolicyView} view */
function render({ policies, chosen, cwd, rules, error }) {
  const policy = policies.find(({ name }) => name === chosen);
  if (!policy) return;
  const group = (/** @type {string} */ label, /** @type {boolean} */ isBuiltIn) => {
    const names = policies.filter((listed) => listed.built_in === isBuiltIn).map(({ name }) => name);
    return names.length > 0 && make("optgroup", { label }, ...names.map((name) => new Option(name, name)));
  };
  fill(selector, group("Yours", false), group("Built in", true));
  selector.value = chosen;
  directory.value ||= cwd;
  const active = policies.find((listed) => listed.active)?.name;
  const traits = [
    changes.DEFAULTS[policy.default ?? ""],
    policy.built_in && (policy.active ? "Built in: a change goes into a new policy that extends it" : "Built in"),
    !policy.active && `Agents use ${active}`,
  ];
  const about = make("p", "muted small", traits.filter(Boolean).join(" · "));
  fill(find("policy-about"), policy.description && make("p", "", policy.description), about, error && fault(error));
  find("policy-body").hidden = false;
  find("rules-section").hidden = error !== null;
  const editor = { policy, apply };
  offerChanges(
    editor,
    Array.from(selector.options, (option) => option.value),
  );
  showRules(rules, editor);
  tryUnder(chosen);
}

/**
 * @param {Editor} editor
 * @param {string[]} names
 */
function offerChanges(editor, names) {
  const { name, active, built_in: isBuiltIn } = editor.policy;
  /** @type {[string, boolean, () => unknown][]} */
  const offers = [
    ["activate", !active, () => apply({ action: "activate", policy: name }).catch(tell)],
    ["create", true, () => changes.create(editor, names)],
    ["duplicate", true, () => changes.duplicate(editor)],
    ["rename", !isBuiltIn, () => changes.rename(editor)],
    ["describe", !isBuiltIn, () => changes.describe(editor)],
    ["remove", !isBuiltIn, () => changes.remove(editor)],
    ["add-rule", true, () => changes.addRule(editor, { kind: "tool", tool: "shell" })],
  ];
  for (const [id, isOffered, onclick] of offers) Object.assign(find(id), { hidden: !isOffered, onclick });
  find("policy-active").hidden = !active;
}

selector.onchange = () => {
  wanted = selector.value;
  refresh();
};
// The workspace's own rules come and go with the directory, and a file may have been edited in another window.
directory.onchange = refresh;
addEventListener("focus", () => find("policies").hidden || refresh());
