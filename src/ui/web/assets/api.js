// Calls to vetsh. The secret lives in this module's memory alone, since browsers write every kind of storage to disk.

/** @import { Routes } from "./types.js" */

/** Longer than vetsh holds a call for the queue. A phone that changes networks leaves calls hanging. */
const PATIENCE_MILLISECONDS = 45_000;
let secret = "";

export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.isLockout = status === 401 || status === 403;
  }
}

/**
 * Keeps the secret from a link, and says whether it held one.
 * @param {string} link
 */
export function takeSecret(link) {
  const found = link.match(/(?:^|#)\s*([0-9a-f]{32})\b/)?.[1];
  secret = found ?? secret;
  return found !== undefined;
}

/**
 * @template {keyof Routes} Route
 * @param {Route} route
 * @param {Routes[Route]["takes"]} body
 * @returns {Promise<Routes[Route]["gives"]>}
 */
export async function call(route, body) {
  const response = await fetch(`api/${route}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${secret}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE_MILLISECONDS),
  }).catch((cause) => {
    throw new Error("vetsh does not answer.", { cause });
  });
  if (!response.ok) throw new Refusal(response.status, await response.text());
  return response.json();
}

/**
 * Makes a function that fetches and shows. Its calls run one at a time, and those made meanwhile collapse into one.
 * @param {() => Promise<void>} refresh It handles its own errors.
 */
export function oneAtATime(refresh) {
  let last = Promise.resolve();
  let isQueued = false;
  const run = () => {
    isQueued = false;
    return refresh();
  };
  return () => {
    if (!isQueued) last = last.then(run, run);
    isQueued = true;
    return last;
  };
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
