// The queue, with one request in full. That one stays for as long as it is there, whatever arrives.

import { call, messageOf } from "./api.js";
import { announce, button, fill, find, keepingFocus, make, reconcile, tell } from "./dom.js";
import { notify } from "./notifications.js";
import { disarm, requestPanel, setSettling, standing } from "./request.js";

/** @import { Answer, Card, Queue } from "./types.js" */

const MOST_RECEIPTS = 5;
const place = find("request");
/** @type {Card[]} */
let cards = [];
/** @type {Card | undefined} */
let shown;
/** The request that this page last answered. Its going needs no explanation. */
let answered = "";

/** @param {Queue} queue */
export function showQueue(queue) {
  const arrivals = queue.cards.filter((card) => !cards.some((known) => known.key === card.key));
  const current = queue.cards.find((card) => card.key === shown?.key);
  if (shown && !current && shown.key !== answered && !find("approvals").hidden) {
    tell("That request was answered elsewhere, or has gone.");
  }
  cards = queue.cards;
  setSettling(queue.settling);
  // A caller that waits comes before a pending request, unless the person is at work on that.
  const yields = !current?.live && !document.activeElement?.closest("#request footer");
  keepingFocus(() => render((yields && arrivals.find((card) => card.live)) || current || cards[0]), heading);
  const [first] = arrivals;
  if (first) announce(`${first.agent ?? "An agent"} asks: ${first.headline}. ${cards.length} in the queue.`);
  notify(arrivals, cards, (key) => {
    window.focus();
    find("to-approvals").click();
    choose(key);
  });
}

const heading = () => place.querySelector("h2");

/** @param {string} key */
function choose(key) {
  render(cards.find((card) => card.key === key) ?? shown);
  heading()?.focus();
}

/** @param {Card | undefined} card */
function render(card) {
  if (card?.key !== shown?.key || !heading()) {
    fill(place, card ? requestPanel(card, (answer) => send(card, answer)) : idlePanel());
    // Its answers must not come up where the last one's were, with its start out of sight.
    if (!find("approvals").hidden) scrollTo(0, 0);
    disarm();
  } else if (card && card.live !== shown?.live) {
    place.querySelector(".standing")?.replaceWith(standing(card));
    place.firstElementChild?.classList.toggle("live", card.live);
  }
  shown = card;
  renderQueue();
  document.title = cards.length > 0 ? `(${cards.length}) vetsh` : "vetsh";
  Object.assign(find("count"), { hidden: cards.length === 0, textContent: cards.length });
  find("count").classList.toggle("live", cards[0]?.live === true);
}

function renderQueue() {
  const list = find("queue");
  const row = (/** @type {Card} */ card) => {
    const entry = button("", "entry", () => choose(card.key));
    entry.append(make("span", "mono clipped", card.headline), make("span", "row spread small"));
    return make("li", "", entry);
  };
  find("queue-section").hidden = cards.length === 0;
  reconcile(list, cards, (card) => card.key, row);
  for (const [index, entry] of list.querySelectorAll("button").entries()) {
    const card = cards[index];
    if (!card || !entry.lastElementChild) continue;
    entry.ariaCurrent = card === shown ? "true" : null;
    fill(entry.lastElementChild, make("span", "muted", card.agent ?? "An agent"), standing(card));
  }
}

function idlePanel() {
  const hint = make("p", "muted", "A request appears here as soon as an agent needs you.");
  return make("div", "panel idle", make("h2", { tabIndex: -1 }, "Nothing is waiting"), hint);
}

/**
 * @param {Card} card
 * @param {Answer} answer
 */
async function send(card, answer) {
  answered = card.key;
  try {
    const receipt = await call("answer", { id: card.id, fingerprint: card.fingerprint, ...answer });
    const tone = answer.answer === "deny" ? "deny" : "allow";
    const lines = [make("span", "mono clipped", card.headline), make("span", `small marked ${tone}`, receipt)];
    find("receipts").prepend(make("li", "entry", ...lines));
    find("receipts").children[MOST_RECEIPTS]?.remove();
    find("receipts-section").hidden = false;
    announce(receipt);
  } catch (error) {
    tell(new Error(`Not answered: ${messageOf(error)}`));
  }
}
