// The frame: the views, and the screen that stands in their place until the browser is paired.

import { showQueue, want, wish } from "./approvals.js";
import { disarm } from "./arming.js";
import { refreshBrowsers } from "./browsers.js";
import { find } from "./dom.js";
import { refreshHistory } from "./history.js";
import { takeLink } from "./pairing.js";
import { refreshPolicies } from "./policies.js";
import { follow, refresh } from "./queue.js";
import { refreshReport } from "./report.js";

const VIEWS = { approvals: enterApprovals, report: refreshReport, policies: refreshPolicies, history: refreshHistory };

function enterApprovals() {
  disarm();
  refreshBrowsers();
}

/** @param {string} chosen A view, or `locked`. */
function show(chosen) {
  find("locked").hidden = chosen !== "locked";
  find("views").hidden = chosen === "locked";
  for (const [name, enter] of Object.entries(VIEWS)) {
    find(name).hidden = name !== chosen;
    find(`to-${name}`).ariaCurrent = name === chosen ? "page" : null;
    if (name === chosen) enter();
  }
  scrollTo(0, 0);
}

/** @param {string} cause */
function lock(cause) {
  find("locked-cause").textContent = cause;
  if (!find("locked").hidden) return;
  show("locked");
  document.querySelector("dialog")?.close();
  document.title = "vetsh";
  find("link").focus();
}

/** @param {import("./types.js").Listing} listing */
function showUnlocked(listing) {
  if (find("views").hidden) show("approvals");
  showQueue(listing);
}

/** The address may hold the link's secret, or name a request, as the link in a push message does. */
function openAddress() {
  const requested = location.hash.match(/^#request=([0-9a-f]+)$/)?.[1];
  if (requested) {
    want(requested);
    if (!find("views").hidden) show("approvals");
  } else {
    takeLink(location.hash);
  }
  history.replaceState(null, "", location.pathname);
  follow({ wish, show: showUnlocked, lock });
}

find("unlock").onsubmit = (event) => {
  event.preventDefault();
  const field = find("link", HTMLInputElement);
  if (takeLink(field.value)) refresh();
  else lock("That is not the whole link: it ends in # and 32 letters and digits.");
  field.value = "";
};
for (const name of Object.keys(VIEWS)) find(`to-${name}`).onclick = () => show(name);
addEventListener("hashchange", openAddress);
openAddress();
