// The optional browser notification.

import { find, tell } from "./dom.js";
import { recall, remember } from "./storage.js";

/** @import { Card } from "./types.js" */

/** When many arrive at once, the first few say enough. */
const MOST_AT_ONCE = 3;
const toggle = find("notify", HTMLInputElement);
const isSupported = "Notification" in window && isSecureContext;
/** @type {Map<string, Notification>} */
const shown = new Map();

find("notify-label").hidden = !isSupported;
toggle.checked = isSupported && Notification.permission === "granted" && recall("notify") !== "off";
toggle.onchange = async () => {
  remember("notify", toggle.checked ? "on" : "off");
  if (toggle.checked && (await Notification.requestPermission()) !== "granted") {
    giveUp("The browser’s settings do not let this page notify you.");
  }
};

/** @param {string} cause */
function giveUp(cause) {
  toggle.checked = false;
  tell(new Error(cause));
}

/**
 * Notifies of the arrivals, and takes back the notifications of requests that have gone.
 * @param {Card[]} arrivals
 * @param {Card[]} cards
 * @param {(key: string) => void} open
 */
export function notify(arrivals, cards, open) {
  for (const [key, notification] of shown) {
    if (cards.some((card) => card.key === key)) continue;
    notification.close();
    shown.delete(key);
  }
  if (!toggle.checked || document.hasFocus()) return;
  try {
    for (const { key, agent, headline } of arrivals.slice(0, MOST_AT_ONCE)) {
      // Some desktops read a notification's body as markup, but never its title.
      const notification = new Notification(`${agent ?? "An agent"} asks: ${headline}`, { tag: key });
      notification.onclick = () => open(key);
      shown.set(key, notification);
    }
  } catch {
    giveUp("This browser does not let a page notify you.");
  }
}
