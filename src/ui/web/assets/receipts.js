// Sending an answer, and telling only what is known to have come of it.

import { call, Refusal } from "./api.js";
import { announce, find, make, tell } from "./dom.js";
import { randomText } from "./pairing.js";
import { currentRun } from "./queue.js";

/** @import { Answer, Card, Receipt } from "./types.js" */

const MOST_RECEIPTS = 5;
const PATIENCE_MILLISECONDS = 12_000;
const RETRY_MILLISECONDS = 1000;
const SENDING = "Sending your answer…";
const UNCONFIRMED = "Could not confirm that vetsh got your answer. Still trying…";
const UNKNOWABLE = "Could not confirm that vetsh got your answer. History shows what became of the request.";

/**
 * Says whether vetsh took the answer. It is never sent twice: after a failure the page only asks what came of it.
 * @param {Card} card
 * @param {Answer} answer
 * @param {(state: string) => void} report Is told how things stand while there is no result.
 */
export async function deliver(card, answer, report) {
  const [attempt, run, terms] = [randomText(), currentRun(), { patience: PATIENCE_MILLISECONDS }];
  const write = addReceipt(card);
  const progress = (/** @type {string} */ text, /** @type {string} */ tone) => {
    write(text, tone);
    report(text);
  };
  progress(SENDING, "");
  /** @type {Promise<Receipt | null>} */
  let asking = call("answer", { id: card.id, fingerprint: card.fingerprint, attempt, ...answer }, terms);
  for (let failures = 0; ; failures += 1) {
    try {
      const receipt = await asking;
      const text = receipt?.text ?? UNKNOWABLE;
      const isWarning = receipt?.isWarning ?? true;
      write(text, isWarning ? "ask" : toneOf(card, answer));
      (isWarning ? tell : announce)(text);
      return receipt !== null;
    } catch (error) {
      if (error instanceof Refusal && error.status < 500) {
        // Being locked out says nothing about an answer that was sent before.
        const text = error.isLockout && failures > 0 ? UNKNOWABLE : error.message;
        write(text, "ask");
        tell(new Error(text));
        return false;
      }
    }
    progress(UNCONFIRMED, "ask");
    if (failures > 0) await new Promise((resume) => setTimeout(resume, RETRY_MILLISECONDS));
    asking = call("outcome", { attempt, run }, terms);
  }
}

/**
 * Green is for a call that runs. An approval that waits for a retry has no colour.
 * @param {Card} card
 * @param {Answer} answer
 */
function toneOf(card, { answer }) {
  if (answer === "deny" || answer === "never") return "deny";
  return card.live ? "allow" : "";
}

/**
 * Adds a row to the person's answers, and gives the function that writes in it.
 * @param {Card} card
 */
function addReceipt(card) {
  const line = make("span", "");
  find("receipts").prepend(make("li", "entry", make("span", "mono clipped", card.headline), line));
  find("receipts").children[MOST_RECEIPTS]?.remove();
  find("receipts-section").hidden = false;
  return (/** @type {string} */ text, /** @type {string} */ tone) =>
    Object.assign(line, { textContent: text, className: tone ? `small marked ${tone}` : "small muted" });
}
