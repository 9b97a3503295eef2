// The dialogs that change a policy. vetsh checks what they send, as it does on the command line.

import { ask, field, menu, textBox } from "./dialog.js";
import { make } from "./dom.js";
import { keysOf } from "./scopes.js";

/** @import { Decision, Editor, Rule, Scope } from "./types.js" */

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

/**
 * @param {Editor} editor
 * @param {Rule} rule
 */
export function removeRule({ policy, apply }, { id, own, origin, reason }) {
  const verb = own ? "Remove" : "Disable";
  const fate = own
    ? `It is taken out of ${policy.name}, for every tool that it names.`
    : `It comes from ${origin}, and stops counting for every tool that it names. To bring it back, take it out of the disable list in the policy’s file.`;
  const notes = [reason && make("p", "", reason), make("p", "muted", fate)];
  ask(`${verb} ${id}?`, verb, notes, () => apply({ action: "remove-rule", policy: policy.name, id }));
}

/**
 * @param {Editor} editor
 * @param {Scope} scope
 */
export function addRule({ policy, apply }, scope) {
  const effect = menu({ allow: "Allow", ask: "Ask", deny: "Deny" });
  const matcher = menu({ starts_with: "Starts with", exact: "Exact", contains: "Contains", all: "Every call" });
  const [pattern, reason] = [textBox({ className: "mono", autofocus: true }), textBox({})];
  const patternField = field("Pattern", pattern);
  matcher.onchange = () => Object.assign(patternField, { hidden: matcher.value === "all" });
  const [scopeFields, chosenScope] = scopePicker(scope);
  const how = make("div", "row", field("List", effect), field("Match", matcher));
  ask("Add a rule", "Add", [how, patternField, scopeFields, field("Reason (optional)", reason)], () => {
    const rule = { ...keysOf(chosenScope()), [matcher.value]: matcher.value === "all" || pattern.value };
    if (reason.value.trim()) rule.reason = reason.value.trim();
    return apply({ action: "add-rule", policy: policy.name, effect: /** @type {Decision} */ (effect.value), rule });
  });
}

/**
 * @param {Scope} scope
 * @returns {[HTMLElement, () => Scope]}
 */
function scopePicker(scope) {
  const kind = menu({ tool: "Native tool", server: "MCP server", global: "Global" }, scope.kind);
  const server = textBox({ value: "server" in scope ? scope.server : "" });
  const tool = textBox({ value: ("tool" in scope && scope.tool) || "" });
  const [serverField, toolField] = [field("Server", server), field("Tool", tool)];
  const adapt = () => {
    [serverField.hidden, server.required] = [kind.value !== "server", kind.value === "server"];
    [toolField.hidden, tool.required] = [kind.value === "global", kind.value === "tool"];
    tool.placeholder = kind.value === "server" ? "every tool" : "shell";
  };
  kind.onchange = () => {
    tool.value = kind.value === "tool" ? "shell" : "";
    adapt();
  };
  adapt();
  /** @returns {Scope} */
  const chosen = () => {
    if (kind.value === "server")
      return { kind: "server", server: server.value.trim(), tool: tool.value.trim() || null };
    return kind.value === "tool" ? { kind: "tool", tool: tool.value.trim() } : { kind: "global" };
  };
  return [make("div", "row", field("For", kind), serverField, toolField), chosen];
}
