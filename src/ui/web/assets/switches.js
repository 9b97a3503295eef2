// The switches that allow or deny every call of a tool or server. Each shows what holds, whichever rule brings it about.

import { removeRule } from "./changes.js";
import { button, make, tell } from "./dom.js";
import { override } from "./overrides.js";
import { addRule } from "./rule-form.js";
import { ruleLink } from "./rule-search.js";
import { covers, keysOf } from "./scopes.js";

/** @import { Decision } from "./types.js" */
/** @import { Editor, Rule, Scope } from "./policies-types.js" */
/** @import { Entry } from "./scopes.js" */

const EVERY_CALL = { allow: "is allowed", ask: "asks", deny: "is denied" };

/**
 * @param {Entry} entry
 * @param {string} id
 * @param {Rule[]} rules All of the policy's, since a server's or a global switch covers this entry too.
 * @param {Editor} editor
 */
export function switches(entry, id, rules, editor) {
  const { scope, group, name } = entry;
  if (!scope) return [];
  const wide = rules.filter((rule) => isWide(rule) && rule.scopes.some((own) => covers(own, scope, rule.effect)));
  const strictest = ["deny", "ask", "allow"].flatMap((effect) => wide.filter((rule) => rule.effect === effect))[0];

  const toggle = (/** @type {Decision} */ effect, /** @type {string} */ label) => {
    const checked = strictest?.effect === effect;
    const input = make("input", { type: "checkbox", role: "switch", id: `${id}-all-${effect}`, checked });
    Object.assign(input, { ariaLabel: `${label}: ${group}, ${name}`, disabled: !editor.policy.editable });
    // It flips when the lists are drawn again, and so not at all if vetsh refuses.
    input.onclick = async (event) => {
      event.preventDefault();
      if (input.ariaBusy) return;
      input.ariaBusy = "true";
      const change = { policy: editor.policy.name, effect, rule: { ...keysOf(scope), all: true } };
      const flip = async () =>
        checked && strictest
          ? turnOff(strictest, entry, scope, editor)
          : editor.apply({ action: "add-rule", ...change });
      await flip().catch(tell);
      input.ariaBusy = null;
    };
    return make("label", `switch ${effect}`, input, label);
  };

  const add = button("Add pattern", "quiet slim", () => addRule(editor, scope));
  Object.assign(add, { id: `${id}-add`, ariaLabel: `Add pattern: ${group}, ${name}`, hidden: !editor.policy.editable });
  const isPlain = !strictest || (strictest.own && entry.rules.includes(strictest) && strictest.effect !== "ask");
  return [
    make("div", "row switches", toggle("allow", "Allow all"), toggle("deny", "Deny all"), add),
    isPlain ? null : cause(strictest, entry),
  ];
}

/** @param {Rule} rule */
function isWide({ conditions, disabled }) {
  return conditions.all === true && !conditions.argument && !conditions.workspace && !disabled;
}

/**
 * @param {Rule} rule
 * @param {Entry} entry
 */
function cause(rule, entry) {
  const place = entry.rules.includes(rule) ? "" : ", which is for more than this tool";
  const words = [`Every call ${EVERY_CALL[rule.effect]} by `, ruleLink(rule.id), ` of ${rule.origin}${place}.`];
  return make("p", "switch-cause muted small", ...words);
}

/**
 * @param {Rule} rule
 * @param {Entry} entry
 * @param {Scope} scope
 * @param {Editor} editor
 */
function turnOff(rule, entry, scope, editor) {
  const { id, effect, origin, own, inherited, scopes } = rule;
  if (!own && !inherited) throw new Error(`${id} is a ${origin} rule, which no change to this policy lifts.`);
  if (!entry.rules.includes(rule)) {
    const exception = effect === "allow" ? "To leave this one out, turn on Deny all or add an ask rule for it." : "";
    throw new Error(`${id} is for more than this tool, so turn it off where it is listed. ${exception}`);
  }
  if (inherited) return override(editor, rule, "disable");
  if (JSON.stringify(scopes) !== JSON.stringify([scope])) return removeRule(editor, rule);
  return editor.apply({
    action: "remove-pattern",
    policy: editor.policy.name,
    effect,
    rule: { ...keysOf(scope), all: true },
  });
}
