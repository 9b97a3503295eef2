// One call of the log: a row that opens to the whole request, and to who decided and why.

import { call, messageOf } from "./api.js";
import { factList, fill, make } from "./dom.js";
import { previewOf } from "./preview.js";
import { now } from "./time.js";

/** @import { LoggedCall } from "./types.js" */

/** @param {LoggedCall} logged */
export function callRow(logged) {
  const time = new Date(logged.time);
  const isToday = time.toDateString() === new Date(now()).toDateString();
  const clock = isToday ? time.toLocaleTimeString() : time.toLocaleDateString([], { month: "short", day: "numeric" });
  const stopped = logged.stops.length > 0 ? `${logged.stops.length} stopped · ` : "";
  const summary = make(
    "summary",
    "call",
    make("time", { className: "muted small", dateTime: time.toISOString() }, clock),
    make("span", `marked small ${logged.standing}`, logged.outcome),
    make("span", "mono clipped", logged.headline),
    make("span", "muted small clipped", `${stopped}${logged.rule}`),
  );
  const request = make("div", "logged-request");
  const details = make("details", "", summary, make("div", "call-details", request, factsOf(logged)));
  details.ontoggle = () => details.open && showRequest(logged.id, request);
  return make("li", "", details);
}

/**
 * @param {string} id
 * @param {HTMLElement} place
 */
async function showRequest(id, place) {
  if (place.querySelector(".preview")) return;
  fill(place, make("p", "muted small", "Fetching the request…"));
  const shown = await call("logged-request", { id }).then(previewOf, (error) =>
    make("p", "notice deny", `${messageOf(error)} Close this row and open it to try again.`),
  );
  fill(place, shown);
}

/** @param {LoggedCall} logged */
function factsOf(logged) {
  // The part of a tool's call is the call itself, which stands above.
  const parts = logged.parts.map(({ kind, text, rule, reason }) => [
    ["Part", kind === "call" ? null : `${kind} ${text} (${rule})`],
    ["Why", reason],
  ]);
  const later = logged.laterAnswer === "deny" ? "denied by you" : "approved by you, for the retry";
  const facts = [
    ...parts.flat(),
    ["Rule", `${logged.rule} in the policy ${logged.policy}`],
    ["Decided by", logged.decidedBy],
    ["Reason", logged.parts.some(({ reason }) => reason === logged.reason) ? null : logged.reason],
    ["Later", logged.laterAnswer && later],
    ["Later", logged.laterMessage && `“${logged.laterMessage}”`],
    ["Confined", logged.confinement === "none" ? null : logged.confinement],
    ...logged.stops.map(({ action, target, rule }) => ["Stopped", `${action} ${target} (${rule})`]),
    ["Exit status", logged.exitStatus?.toString()],
    ["Directory", logged.cwd],
    ["Agent", logged.agent],
    ["Session", logged.session],
    ["Time", new Date(logged.time).toLocaleString()],
  ];
  return factList(facts.flatMap(([label, text]) => (label && text ? [{ label, text }] : [])));
}
