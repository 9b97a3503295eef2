// The box that judges a command as it is typed. Nothing is run.

import { call, messageOf, oneAtATime } from "./api.js";
import { fill, find, make } from "./dom.js";
import { ruleLink } from "./rule-search.js";

/** @import { Child } from "./dom.js" */
/** @import { Part } from "./types.js" */

const box = find("trial", HTMLTextAreaElement);
const directory = find("trial-cwd", HTMLInputElement);
let policy = "";

const judge = oneAtATime(async () => {
  try {
    if (box.value.trim() === "")
      return show("", [make("p", "muted small", "Each part is judged. Nothing is run.")], []);
    const trial = { policy, cwd: directory.value.trim() || ".", command: box.value };
    const { decision, rule, reason, parts, notice } = await call("check", trial);
    const link = ruleLink(rule);
    const verdict = make("p", "", make("span", `badge ${decision}`, decision), " ", make("span", "mono", link));
    const rows = parts.map((part) => partRow(part, reason));
    const lines = [verdict, make("p", "muted small", reason), notice && make("p", "notice ask small", notice)];
    show(JSON.stringify([decision, rule, typeof link, reason, notice]), lines, rows);
  } catch (error) {
    show(messageOf(error), [make("p", "notice deny", messageOf(error))], []);
  }
});

/**
 * A screen reader hears the verdict when it changes, not at every key.
 * @param {string} key
 * @param {Child[]} verdict
 * @param {HTMLElement[]} parts
 */
function show(key, verdict, parts) {
  const region = find("verdict");
  if (region.dataset.key !== key) fill(region, ...verdict);
  region.dataset.key = key;
  fill(find("verdict-parts"), ...parts);
}

/**
 * @param {Part} part
 * @param {string | null | undefined} reasonGiven
 */
function partRow({ decision, kind, text, rule, reason }, reasonGiven) {
  return make(
    "li",
    "",
    make("span", `marked small ${decision}`, decision),
    make("span", "mono", text),
    make("span", "muted small", `${kind} · `, ruleLink(rule)),
    decision !== "allow" && reason && reason !== reasonGiven && make("span", "muted small", reason),
  );
}

/** @param {string} name */
export function tryUnder(name) {
  policy = name;
  judge();
}

box.oninput = judge;
directory.oninput = judge;
