// The call that follows the queue, and the warning when it fails.

import { call, messageOf, Refusal, Unreachable } from "./api.js";
import { setSettling } from "./arming.js";
import { find } from "./dom.js";
import { setClock } from "./time.js";

/** @import { Listing, Wish } from "./types.js" */

/**
 * @typedef {object} Follower
 * @property {() => Wish} wish
 * @property {(listing: Listing) => void} show
 * @property {(cause: string) => void} lock
 */

/** How long vetsh holds the call while nothing changes. */
const HELD_MILLISECONDS = 5000;
const RETRY_MILLISECONDS = 1000;
const LEAST_SLACK_MILLISECONDS = 3000;
const MOST_SLACK_MILLISECONDS = 24_000;

/** How late a reply may be. It grows on a slow link, which would otherwise never get one through. */
let slack = LEAST_SLACK_MILLISECONDS;
let following = new AbortController();
/** @type {Follower | undefined} */
let follower;
let run = "";

/** Names the watcher's process. */
export const currentRun = () => run;

/** @param {Follower} newFollower */
export function follow(newFollower) {
  follower = newFollower;
  refresh();
}

/** Asks for the queue at once, in place of the call that is under way. */
export function refresh() {
  following.abort();
  following = new AbortController();
  if (follower) keepAsking(follower, following.signal);
}

/**
 * @param {Follower} follower
 * @param {AbortSignal} signal
 */
async function keepAsking({ wish, show, lock }, signal) {
  /** @type {string | null} */
  let revision = null;
  while (!signal.aborted) {
    const [start, patience] = [performance.now(), slack + (revision ? HELD_MILLISECONDS : 0)];
    const elapsed = () => performance.now() - start;
    try {
      /** @type {import("./types.js").Queue} */
      const queue = await call("queue", { revision, ...wish() }, { patience, signal });
      if (signal.aborted) return;
      if (!revision) setSlack(2 * elapsed());
      ({ revision, run } = queue);
      warn(null);
      setClock(queue.now);
      setSettling(queue.settling);
      if (queue.listing) show(queue.listing);
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof Refusal && error.isLockout) {
        warn(null);
        return lock(messageOf(error));
      }
      warn(error);
      revision = null;
      if (elapsed() >= patience) setSlack(2 * slack);
      else await new Promise((resume) => setTimeout(resume, RETRY_MILLISECONDS));
    }
  }
}

/** @param {number} milliseconds */
function setSlack(milliseconds) {
  slack = Math.min(Math.max(milliseconds, LEAST_SLACK_MILLISECONDS), MOST_SLACK_MILLISECONDS);
}

/** @param {unknown} error */
function warn(error) {
  const isStranger = error instanceof Unreachable && error.isStranger;
  find("connecting").hidden = true;
  find("stranger").hidden = !isStranger;
  find("offline").hidden = !error || isStranger;
}

// A phone that has slept or changed networks still holds a call that will never end.
addEventListener("focus", refresh);
addEventListener("online", refresh);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
