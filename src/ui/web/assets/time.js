// Times, by the clock of vetsh's machine: a phone's may differ.

import { make } from "./dom.js";

let offset = 0;

export const now = () => Date.now() + offset;

/** @param {number} serverNow */
export function setClock(serverNow) {
  offset = serverNow - Date.now();
}

/**
 * `1m 32s left` or `5m ago`, kept up to date.
 * @param {number} moment
 * @param {"left" | "ago"} sense
 */
export function ticking(moment, sense) {
  const element = make("span", "ticking");
  Object.assign(element.dataset, { moment, sense });
  tick(element);
  return element;
}

/** @param {Element} element */
function tick(element) {
  const sense = element.getAttribute("data-sense");
  const ahead = Number(element.getAttribute("data-moment")) - now();
  const text = `${roughly(sense === "left" ? ahead : -ahead)} ${sense}`;
  if (element.textContent !== text) element.textContent = text;
}

/** @param {number} milliseconds */
function roughly(milliseconds) {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const minutes = Math.floor(seconds / 60);
  const padded = (/** @type {number} */ count) => String(count % 60).padStart(2, "0");
  if (seconds < 60) return `${seconds}s`;
  if (minutes < 5) return `${minutes}m ${padded(seconds)}s`;
  if (minutes >= 48 * 60) return `${Math.floor(minutes / 24 / 60)} days`;
  return minutes < 60 ? `${minutes}m` : `${Math.floor(minutes / 60)}h ${padded(minutes)}m`;
}

setInterval(() => document.querySelectorAll(".ticking").forEach(tick), 1000);
