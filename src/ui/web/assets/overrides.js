// Softening, disabling and restoring an inherited rule. The dialog first says what will then happen to such commands.

import { call, messageOf } from "./api.js";
import { ask, target } from "./dialog.js";
import { make } from "./dom.js";

/** @import { Editor, Override, Rule } from "./policies-types.js" */

export const VERBS = { soften: "Ask instead", disable: "Disable", restore: "Restore" };

/**
 * @param {Editor} editor
 * @param {Rule} rule
 * @param {Override["how"]} how
 */
export function override({ policy, cwd, apply }, rule, how) {
  const id = how === "restore" ? (rule.overridden_by ?? rule.id) : rule.id;
  const change = { policy: policy.name, how, id };
  const forecast = make("p", { className: "notice forecast", role: "status" }, "Working out what this changes…");
  let isForetold = false;
  call("forecast", { ...change, cwd }).then(
    ({ decision, sentence }) => {
      // To let through what a rule stopped is the outcome to look at twice.
      const isLetThrough = decision === "allow" && rule.effect !== "allow";
      forecast.classList.add(isLetThrough ? "deny" : "ask");
      forecast.textContent = sentence;
      isForetold = true;
    },
    (error) => Object.assign(forecast, { className: "notice deny", textContent: messageOf(error) }),
  );
  const wayBack = how === "restore" ? "" : " It stays listed, and Restore takes this back.";
  const note =
    id === rule.id ? `It comes from ${rule.origin}.${wayBack}` : `This restores every rule that ${id} names.`;
  const title = how === "soften" ? `Have ${id} ask instead?` : `${VERBS[how]} ${id}?`;
  const content = [target(policy), rule.reason && make("p", "", rule.reason), forecast, make("p", "muted", note)];
  ask(title, VERBS[how], content, () => apply({ action: "override", ...change }, isForetold && how === "disable"));
}
