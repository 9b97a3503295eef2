// The logged calls page by page, their chart, and the stored answers.

import { call, messageOf, oneAtATime } from "./api.js";
import { drawChart, period } from "./chart.js";
import { button, counted, find, keepingFocus, make, reconcile, tell } from "./dom.js";
import { callRow } from "./logged-call.js";
import { ticking } from "./time.js";

/** @import { Grant, Routes, Standing } from "./types.js" */

const REFRESH_MILLISECONDS = 3000;
let charted = "";
/** @type {string[]} The id of the last call on each page before this one. */
let pagesBefore = [];

export const refreshHistory = oneAtATime(async () => {
  const chosen = period(find("filter-range", HTMLSelectElement).value);
  const standing = /** @type {Standing | ""} */ (find("filter-standing", HTMLSelectElement).value) || null;
  const filter = { text: find("filter-text", HTMLInputElement).value, standing };
  const before = pagesBefore;
  try {
    const query = { ...filter, starts: chosen.starts.map(Number), after: before.at(-1) ?? null };
    const [found, grants] = await Promise.all([call("history", query), call("grants", filter)]);
    const state = JSON.stringify([found.bars, chosen]);
    if (state !== charted) drawChart(find("chart"), found.bars, chosen);
    charted = state;
    keepingFocus(
      () => {
        reconcile(find("calls"), found.calls, JSON.stringify, callRow);
        reconcile(find("grants"), grants, JSON.stringify, grantRow);
        find("grants-section").hidden = grants.length === 0;
        showPaging(found, before);
      },
      () => find(grants.length > 0 ? "grants-title" : "calls-title"),
    );
    find("history-error").hidden = true;
  } catch (error) {
    Object.assign(find("history-error"), { hidden: !find("offline").hidden, textContent: messageOf(error) });
  }
});

/**
 * The buttons lead on from the page that is shown, so a second click on a slow link skips none.
 * @param {Routes["history"]["gives"]} found
 * @param {string[]} before
 */
function showPaging({ calls, newer, total }, before) {
  const [from, to] = [newer + 1, newer + calls.length];
  const range = calls.length > 0 && calls.length < total ? `${from.toLocaleString()}–${to.toLocaleString()} of ` : "";
  find("calls-note").textContent = total === 0 ? "Nothing in this period fits." : `${range}${counted(total, "call")}.`;
  Object.assign(find("calls-newer"), { hidden: before.length === 0, onclick: () => turnTo(before.slice(0, -1)) });
  const withThis = [...before, ...calls.slice(-1).map(({ id }) => id)];
  Object.assign(find("calls-older"), { hidden: to >= total, onclick: () => turnTo(withThis) });
}

/** @param {string[]} before */
async function turnTo(before) {
  pagesBefore = before;
  await refreshHistory();
  find("calls-title").scrollIntoView();
  find("calls-title").focus();
}

/** @param {Grant} grant */
function grantRow(grant) {
  const { id, outcome, headline, holder, message, cwd, created, expires } = grant;
  const [verb, done] = outcome === "deny" ? ["Lift", "Lifted the denial."] : ["Revoke", "Revoked the approval."];
  const revoke = button(verb, "", () =>
    call("revoke", { id, outcome })
      .then(() => tell(done), tell)
      .then(refreshHistory),
  );
  Object.assign(revoke, { ariaLabel: `${verb}: ${headline}`, ariaDescription: holder });
  const lasts = expires === null ? "until lifted" : ticking(expires, "left");
  const kind = make("span", `marked ${outcome}`, kindOf(grant));
  const entry = make(
    "div",
    "entry",
    make("span", "mono", headline),
    make("span", "small muted", kind, " · ", lasts, " · given ", ticking(created, "ago"), message && ` · “${message}”`),
    make("span", "small muted", `${holder} · in ${cwd}`),
  );
  return make("li", "with-action", entry, revoke);
}

/** @param {Grant} grant */
function kindOf({ outcome, scope }) {
  const verb = outcome === "deny" ? "denied" : "allowed";
  return scope === null ? verb : `${verb} ${scope === "once" ? "once" : "for the session"}`;
}

find("filter").oninput = () => {
  pagesBefore = [];
  refreshHistory();
};
setInterval(() => {
  // Rows must not move under a pointer that is about to revoke one.
  const isAiming = matchMedia("(hover)").matches && find("grants").matches(":hover");
  if (!find("history").hidden && !document.hidden && !isAiming) refreshHistory();
}, REFRESH_MILLISECONDS);
