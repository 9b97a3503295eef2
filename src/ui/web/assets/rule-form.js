// The dialog that adds a rule.

import { ask, field, menu, target, textBox } from "./dialog.js";
import { fill, make } from "./dom.js";
import { keysOf } from "./scopes.js";

/** @import { Decision } from "./types.js" */
/** @import { Editor, Scope } from "./policies-types.js" */

/** The tools that agents have called, and the native ones that vetsh knows. */
const names = { called: /** @type {Scope[]} */ ([]), described: /** @type {string[]} */ ([]) };

/** @param {Partial<typeof names>} known */
export function suggestNames(known) {
  Object.assign(names, known);
}

/**
 * @param {Editor} editor
 * @param {Scope} scope
 */
export function addRule({ policy, project, apply }, scope) {
  const effect = menu({ allow: "Allow", ask: "Ask", deny: "Deny" });
  const matcher = menu({ starts_with: "Starts with", exact: "Exact", contains: "Contains", all: "Every call" });
  const [pattern, reason] = [textBox({ className: "mono", autofocus: true }), textBox({})];
  const patternField = field("Pattern", pattern);
  matcher.onchange = () => Object.assign(patternField, { hidden: matcher.value === "all" });
  const [scopeFields, chosenScope] = scopePicker(scope);
  const here = make("input", { type: "checkbox", role: "switch", ariaLabel: "Only in this project" });
  const content = [
    target(policy),
    make("div", "row", field("List", effect), field("Match", matcher)),
    patternField,
    scopeFields,
    field("Reason (optional)", reason),
    project && make("label", "switch", here, `Only in ${project}`),
  ];
  ask("Add a rule", "Add", content, () => {
    const rule = { ...keysOf(chosenScope()), [matcher.value]: matcher.value === "all" || pattern.value };
    if (reason.value.trim()) rule.reason = reason.value.trim();
    if (project && here.checked) rule.workspace = project;
    return apply({ action: "add-rule", policy: policy.name, effect: /** @type {Decision} */ (effect.value), rule });
  });
}

/**
 * @param {Scope} scope
 * @returns {[HTMLElement, () => Scope]}
 */
function scopePicker(scope) {
  const kind = menu({ tool: "Native tool", server: "MCP server", global: "Global" }, scope.kind);
  const [server, servers] = suggestingBox("server-names", "server" in scope ? scope.server : "");
  const [tool, tools] = suggestingBox("tool-names", ("tool" in scope && scope.tool) || "");
  const [serverField, toolField] = [field("Server", server), field("Tool", tool)];
  const adapt = () => {
    [serverField.hidden, server.required] = [kind.value !== "server", kind.value === "server"];
    [toolField.hidden, tool.required] = [kind.value === "global", kind.value === "tool"];
    tool.placeholder = kind.value === "server" ? "every tool" : "shell";
    offer(
      servers,
      names.called.flatMap((called) => (called.kind === "server" ? called.server : [])),
    );
    offer(tools, kind.value === "server" ? toolsOf(server.value.trim()) : nativeTools());
  };
  kind.onchange = () => {
    tool.value = kind.value === "tool" ? "shell" : "";
    adapt();
  };
  server.onchange = adapt;
  adapt();
  /** @returns {Scope} */
  const chosen = () => {
    if (kind.value === "server")
      return { kind: "server", server: server.value.trim(), tool: tool.value.trim() || null };
    return kind.value === "tool" ? { kind: "tool", tool: tool.value.trim() } : { kind: "global" };
  };
  return [make("div", "row scope-fields", field("For", kind), serverField, toolField, servers, tools), chosen];
}

/** Those that agents have called come first. */
function nativeTools() {
  const called = names.called.flatMap((scope) => (scope.kind === "tool" ? scope.tool : []));
  return ["shell", ...called, ...names.described];
}

/** @param {string} server */
function toolsOf(server) {
  return names.called.flatMap((scope) => (scope.kind === "server" && scope.server === server && scope.tool) || []);
}

/**
 * @param {string} id
 * @param {string} value
 * @returns {[HTMLInputElement, HTMLDataListElement]}
 */
function suggestingBox(id, value) {
  const box = textBox({ value });
  box.setAttribute("list", id);
  return [box, make("datalist", { id })];
}

/**
 * @param {HTMLDataListElement} list
 * @param {string[]} suggestions
 */
function offer(list, suggestions) {
  fill(list, ...[...new Set(suggestions)].map((name) => new Option(name)));
}
