// Recent decisions, their chart, and the live grants.

import { call, messageOf, oneAtATime } from "./api.js";
import { drawChart, period } from "./chart.js";
import { button, counted, factList, find, keepingFocus, make, reconcile, tell } from "./dom.js";
import { now, ticking } from "./time.js";

/** @import { Decision, Grant, LoggedCall } from "./types.js" */

const REFRESH_MILLISECONDS = 3000;
let charted = "";

export const refreshHistory = oneAtATime(async () => {
  const chosen = period(find("filter-range", HTMLSelectElement).value);
  const text = find("filter-text", HTMLInputElement).value;
  const verdict = /** @type {Decision | ""} */ (find("filter-verdict", HTMLSelectElement).value) || null;
  try {
    const query = { starts: chosen.starts.map(Number), text, verdict };
    const [{ bars, calls, total }, grants] = await Promise.all([call("history", query), call("grants", {})]);
    const state = JSON.stringify([bars, chosen]);
    if (state !== charted) drawChart(find("chart"), bars, chosen);
    charted = state;
    keepingFocus(
      () => renderLists(calls, grants),
      () => find(grants.length > 0 ? "grants-title" : "calls-title"),
    );
    const cut = total > calls.length ? `The latest ${calls.length} of ` : "";
    find("calls-note").textContent = total === 0 ? "Nothing in this period fits." : `${cut}${counted(total, "call")}.`;
    find("history-error").hidden = true;
  } catch (error) {
    Object.assign(find("history-error"), { hidden: !find("offline").hidden, textContent: messageOf(error) });
  }
});

/**
 * @param {LoggedCall[]} calls
 * @param {Grant[]} grants
 */
function renderLists(calls, grants) {
  reconcile(find("calls"), calls, JSON.stringify, callRow);
  reconcile(find("grants"), grants, JSON.stringify, grantRow);
  find("grants-section").hidden = grants.length === 0;
}

/** @param {LoggedCall} logged */
function callRow(logged) {
  const time = new Date(logged.time);
  const isToday = time.toDateString() === new Date(now()).toDateString();
  const clock = isToday ? time.toLocaleTimeString() : time.toLocaleDateString([], { month: "short", day: "numeric" });
  const stopped = logged.stops.length > 0 ? `${logged.stops.length} stopped · ` : "";
  const summary = make(
    "summary",
    "call",
    make("time", { className: "muted small", dateTime: time.toISOString() }, clock),
    make("span", `marked small ${logged.tone}`, logged.outcome),
    make("span", "mono clipped", logged.headline),
    make("span", "muted small clipped", `${stopped}${logged.rule}`),
  );
  const parts = logged.parts.map(({ kind, text, rule, reason }) => [
    ["Part", `${kind} ${text} (${rule})`],
    ["Why", reason],
  ]);
  const facts = [
    ...parts.flat(),
    ["Rule", `${logged.rule} in the policy ${logged.policy}`],
    ["Decided by", logged.source],
    ["Reason", logged.parts.some(({ reason }) => reason === logged.reason) ? null : logged.reason],
    ["Confinement", logged.confinement === "none" ? null : logged.confinement],
    ...logged.stops.map(({ action, target, rule }) => ["Stopped", `${action} ${target} (${rule})`]),
    ["Exit status", logged.exitStatus?.toString()],
    ["Directory", logged.cwd],
    ["Agent", logged.agent],
    ["Time", time.toLocaleString()],
  ].flatMap(([label, text]) => (label && text ? [{ label, text }] : []));
  return make("li", "", make("details", "", summary, factList(facts)));
}

/** @param {Grant} grant */
function grantRow({ id, outcome, scope, headline, cwd, expires }) {
  const [verb, done] = outcome === "deny" ? ["Lift", "Lifted the denial."] : ["Revoke", "Revoked the approval."];
  const revoke = button(verb, "", () =>
    call("revoke", { id, outcome })
      .then(() => tell(done), tell)
      .then(refreshHistory),
  );
  revoke.ariaLabel = `${verb}: ${headline}`;
  const lasts = expires === null ? "until lifted" : ticking(expires, "left");
  const kind = make("span", `marked ${outcome}`, scope ?? "denied");
  const about = make("span", "small muted clipped", kind, " · ", lasts, ` · in ${cwd}`);
  return make("li", "grant", make("div", "entry", make("span", "mono clipped", headline), about), revoke);
}

find("filter").oninput = refreshHistory;
setInterval(() => {
  // Rows must not move under a pointer that is about to revoke one.
  const isAiming = matchMedia("(hover)").matches && find("grants").matches(":hover");
  if (!find("history").hidden && !document.hidden && !isAiming) refreshHistory();
}, REFRESH_MILLISECONDS);
