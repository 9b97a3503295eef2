// The box that judges a command as it is typed. Nothing is run.

import { call, messageOf, oneAtATime } from "./api.js";
import { fill, find, make } from "./dom.js";

/** @import { Part } from "./types.js" */

const box = find("trial", HTMLTextAreaElement);
const directory = find("trial-cwd", HTMLInputElement);
let policy = "";

const judge = oneAtATime(async () => {
  try {
    if (box.value.trim() === "")
      return show("", [make("p", "muted small", "Each part is judged. Nothing is run.")], []);
    const trial = { policy, cwd: directory.value.trim() || ".", command: box.value };
    const { decision, rule, reason, parts } = await call("check", trial);
    const verdict = make("p", "", make("span", `badge ${decision}`, decision), " ", make("span", "mono", rule));
    const rows = parts.map((part) => partRow(part, reason));
    show(`${decision} ${rule} ${reason}`, [verdict, make("p", "muted small", reason)], rows);
  } catch (error) {
    show(messageOf(error), [make("p", "notice deny", messageOf(error))], []);
  }
});

/**
 * A screen reader hears the verdict when it changes, not at every key.
 * @param {string} key
 * @param {HTMLElement[]} verdict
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
    make("span", "muted small", `${kind} · ${rule}`),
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
