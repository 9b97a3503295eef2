// The frame: unlocking, the three views, and the call that follows the queue.

import { call, messageOf, Refusal, takeSecret } from "./api.js";
import { showQueue } from "./approvals.js";
import { find } from "./dom.js";
import { refreshHistory } from "./history.js";
import { refreshPolicies } from "./policies.js";
import { disarm } from "./request.js";
import { setClock } from "./time.js";

const RETRY_MILLISECONDS = 2000;
const VIEWS = { approvals: disarm, policies: refreshPolicies, history: refreshHistory };
/** Counts the links opened, so that following ends when a newer one takes over. */
let opening = 0;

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
  show("locked");
  document.querySelector("dialog")?.close();
  document.title = "vetsh";
  find("offline").hidden = true;
  find("locked-cause").textContent = cause;
  find("link").focus();
}

async function follow() {
  const own = ++opening;
  let revision = null;
  while (own === opening) {
    try {
      /** @type {import("./types.js").Queue} */
      const queue = await call("queue", { revision });
      if (own !== opening) return;
      revision = queue.revision;
      find("offline").hidden = true;
      if (find("views").hidden) show("approvals");
      setClock(queue.now);
      showQueue(queue);
    } catch (error) {
      if (own !== opening) return;
      if (error instanceof Refusal && error.isLockout) return lock(messageOf(error));
      revision = null;
      find("offline").hidden = false;
      await new Promise((resume) => setTimeout(resume, RETRY_MILLISECONDS));
    }
  }
}

function openAddress() {
  const hasSecret = takeSecret(location.hash);
  history.replaceState(null, "", location.pathname);
  if (hasSecret) follow();
  else if (opening === 0)
    lock("The page keeps the link’s secret in memory alone, so it needs it again after a reload.");
}

find("unlock").onsubmit = (event) => {
  event.preventDefault();
  const field = find("link", HTMLInputElement);
  if (takeSecret(field.value)) follow();
  else lock("That is not the whole link: it ends in # and 32 letters and digits.");
  field.value = "";
};
for (const name of Object.keys(VIEWS)) find(`to-${name}`).onclick = () => show(name);
addEventListener("hashchange", openAddress);
openAddress();
