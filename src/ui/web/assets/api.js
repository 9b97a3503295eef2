// Calls to vetsh, which sign in whenever they need to.

import { post, Refusal } from "./http.js";
import { signIn } from "./pairing.js";

export { Refusal, Unreachable } from "./http.js";

/** @import { Routes } from "./types.js" */

/** A phone that changes networks leaves calls hanging. */
const PATIENCE_MILLISECONDS = 45_000;
/** @type {Promise<string> | undefined} */
let pass;

/**
 * @template {keyof Routes} Route
 * @param {Route} route
 * @param {Routes[Route]["takes"]} body
 * @param {{ patience?: number, signal?: AbortSignal }} [terms]
 * @returns {Promise<Routes[Route]["gives"]>}
 */
export async function call(route, body, { patience = PATIENCE_MILLISECONDS, signal } = {}) {
  const attempt = async () => {
    pass ??= signIn(patience).catch((error) => {
      pass = undefined;
      throw error;
    });
    return post(route, body, { patience, signal, pass: await pass });
  };
  const used = pass;
  try {
    return await attempt();
  } catch (error) {
    if (!(used && error instanceof Refusal && error.status === 401)) throw error;
    // A pass ends with the watcher that gave it. A call that was turned away has done nothing.
    if (pass === used) pass = undefined;
    return attempt();
  }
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
