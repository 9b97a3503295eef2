// The dialogs that change a policy. vetsh checks what they send, as it does on the command line.

import { ask, field, menu, target, textBox } from "./dialog.js";
import { make, tell } from "./dom.js";

/** @import { Editor, Rule } from "./policies-types.js" */

/** @type {Record<string, string>} */
export const DEFAULTS = {
  ask: "Asks when no rule matches",
  allow: "Allows when no rule matches",
  deny: "Denies when no rule matches",
  "allow-all": "Allows everything: no rule counts",
  "deny-all": "Denies everything: no rule counts",
};

/**
 * @param {Editor} editor
 * @param {string[]} names
 */
export function create({ apply }, names) {
  const [name, description] = [textBox({ required: true }), textBox({})];
  const parent = menu(Object.fromEntries([...names.map((name) => [name, name]), ["", "nothing"]]), "standard");
  const fallback = menu({ "": "As in what it extends", ...DEFAULTS });
  const fields = [field("Name", name), field("Description", description), field("Extends", parent)];
  ask("New policy", "Create", [...fields, field("Default", fallback)], () =>
    apply({
      action: "create",
      name: name.value.trim(),
      description: description.value.trim() || null,
      default: fallback.value || null,
      extends: parent.value ? [parent.value] : [],
    }),
  );
}

/** @param {Editor} editor */
export function duplicate({ policy, apply }) {
  const [name, fallback] = [textBox({ required: true }), menu({ "": "The same", ...DEFAULTS })];
  ask(`Duplicate ${policy.name}`, "Duplicate", [field("Name of the copy", name), field("Default", fallback)], () =>
    apply({ action: "duplicate", policy: policy.name, name: name.value.trim(), default: fallback.value || null }),
  );
}

/** @param {Editor} editor */
export function rename({ policy, apply }) {
  const name = textBox({ required: true, value: policy.name });
  ask(`Rename ${policy.name}`, "Rename", [field("New name", name)], () =>
    apply({ action: "rename", policy: policy.name, name: name.value.trim() }),
  );
}

/** @param {Editor} editor */
export function describe({ policy, apply }) {
  const description = textBox({ value: policy.description?.replaceAll("\n", " ") ?? "" });
  // The box holds the text as it is shown: on one line, with hidden characters spelled out.
  const shown = description.value;
  ask(`Describe ${policy.name}`, "Save", [field("Description", description)], async () => {
    if (description.value === shown) return;
    await apply({ action: "describe", policy: policy.name, description: description.value.trim() });
  });
}

/** @param {Editor} editor */
export function remove({ policy, apply }) {
  const note = make("p", "muted", "Its file is moved to a backup folder.");
  ask(`Remove ${policy.name}?`, "Remove", [note], () => apply({ action: "remove", policy: policy.name }));
}

/** @param {Editor} editor */
export function activate({ policy, apply }) {
  const change = /** @type {const} */ ({ action: "activate", policy: policy.name });
  if (policy.default !== "allow-all") return void apply(change).catch(tell);
  const warning = "Agents will run every command unasked, even one that destroys your files or turns vetsh off.";
  ask(`Activate ${policy.name}?`, "Allow everything", [make("p", "notice deny", warning)], () => apply(change, true));
}

/**
 * @param {Editor} editor
 * @param {Rule} rule One of the policy's own.
 */
export function removeRule({ policy, apply }, { id, reason, scopes }) {
  const extent = scopes.length > 1 && make("p", "muted", "It is removed for every tool that it names.");
  ask(`Remove ${id}?`, "Remove", [target(policy), reason && make("p", "", reason), extent], () =>
    apply({ action: "remove-rule", policy: policy.name, id }),
  );
}

/**
 * @param {Editor} editor
 * @param {string} kept
 */
export function acceptRemoval({ policy, apply }, kept) {
  const advice = "Accept only if the team meant to remove it, and not because an older commit is checked out.";
  ask("Accept the removal?", "Accept", [make("p", "", kept), make("p", "muted", advice)], () =>
    apply({ action: "accept-removal", policy: policy.name }),
  );
}
