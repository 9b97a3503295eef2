// The queue, with one request in full. That one stays for as long as it is there, whatever arrives.

import { disarm, hold } from "./arming.js";
import { announce, button, fill, find, keepingFocus, make, reconcile, tell } from "./dom.js";
import { notify } from "./notifications.js";
import { refresh } from "./queue.js";
import { deliver } from "./receipts.js";
import { drafts, requestBody, requestPanel, standing } from "./request.js";

/** @import { Answer, Card, Entry, Listing, Wish } from "./types.js" */

const PAGE_SIZE = 20;
/** A request that is asked again after a change of policy is missing for less than this. */
const GAP_MILLISECONDS = 1500;
const place = find("request");
const search = find("queue-search", HTMLInputElement);

let most = PAGE_SIZE;
/** @type {Card[]} */
let listed = [];
/** The listed cards, and the one on the screen if that is still in the queue. */
let present = listed;
/** @type {Card | undefined} */
let shown;
/** The id of a request that a link asks for. @type {string | undefined} */
let wanted;
let latestAsked = 0;
/** How things stand with each answer that is on its way, by the request's id. @type {Map<string, string>} */
const sending = new Map();
/** The ids of those whose result is in, and which the next listing accounts for. @type {string[]} */
const delivered = [];

/** @returns {Wish} */
export function wish() {
  return { search: search.value, most, chosen: wanted ?? shown?.id ?? null, known: present.map((card) => card.key) };
}

/** @param {string} id */
export function want(id) {
  wanted = id;
}

/** @param {Listing} listing */
export function showQueue({ cards, unlisted, more, total }) {
  const known = new Map(present.map((card) => [card.key, card]));
  const inFull = (/** @type {Entry} */ entry) => /** @type {Card} */ ({ ...known.get(entry.key), ...entry });
  listed = cards.map(inFull);
  present = unlisted ? [...listed, inFull(unlisted)] : listed;
  const arrivals = listed.filter((card) => !known.has(card.key) && (card.live || card.asked > latestAsked));
  latestAsked = Math.max(latestAsked, ...listed.map((card) => card.asked));

  const next = nextToShow(arrivals);
  for (const id of delivered.splice(0)) sending.delete(id);
  keepingFocus(() => render(next), heading);
  renderCounts(total, more);
  const [first] = arrivals;
  if (first) announce(`${first.agent ?? "An agent"} asks: ${first.headline}. ${total} in the queue.`);
  notify(arrivals, present, (key) => {
    window.focus();
    find("to-approvals").click();
    choose(key);
  });
}

/** @param {Card[]} arrivals */
function nextToShow(arrivals) {
  if (wanted) {
    const linked = present.find((card) => card.id === wanted);
    wanted = undefined;
    if (linked) return linked;
    tell("The request in that link has been answered, or has expired.");
  }
  if (!shown) return listed[0];
  const { key, id, subject } = shown;
  // A retry, or a change of policy, makes a new card of the same request.
  const current = present.find((card) => card.key === key) ?? present.find((card) => card.subject === subject);
  if (drafts.has(subject)) return current ?? shown;
  if (!current && !sending.has(id)) explainGoing(subject);
  // A caller that waits comes before a pending request, unless the person is at work on that.
  const yields = !current?.live && !document.activeElement?.closest("#request footer");
  return (yields && arrivals.find((card) => card.live)) || current || listed[0];
}

/** @param {string} subject */
function explainGoing(subject) {
  setTimeout(() => {
    if (find("approvals").hidden || present.some((card) => card.subject === subject)) return;
    tell("That request was answered elsewhere, or has gone.");
  }, GAP_MILLISECONDS);
}

const heading = () => place.querySelector("h2");

/** @param {string} key */
function choose(key) {
  render(listed.find((card) => card.key === key) ?? shown);
  heading()?.focus();
  refresh();
}

/** @param {Card | undefined} card */
function render(card) {
  const isWritingOn = card && card.subject === shown?.subject && drafts.has(card.subject);
  if (card && card.key !== shown?.key && isWritingOn) {
    // The field stays as it is, with its caret and a phone's keyboard.
    place.querySelector(".body")?.replaceWith(requestBody(card));
    disarm();
  } else if (card?.key !== shown?.key || !heading()) {
    fill(place, card ? requestPanel(card, desk) : idlePanel());
    // Its answers must not come up where the last one's were, with its start out of sight.
    if (!find("approvals").hidden) scrollTo(0, 0);
    disarm();
  } else if (card && card.live !== shown?.live) {
    place.querySelector(".standing")?.replaceWith(standing(card));
  }
  shown = card;
  renderState();
  renderQueue();
}

/** The line under the answers, which says why they are off or what they would come to. */
function renderState() {
  const line = place.querySelector(".state");
  if (!shown || !line) return;
  const isGone = !present.some((card) => card.key === shown?.key);
  const gone = isGone ? "This has left the queue. Your message stays, in case it is asked again." : undefined;
  const obstacle = sending.get(shown.id) ?? gone;
  const late = shown.live ? "" : "Nothing waits for this now. Your answer is kept for the agent’s retry.";
  if (line.textContent !== (obstacle ?? late)) line.textContent = obstacle ?? late;
  line.className = `state small ${obstacle ? "marked ask" : "muted"}`;
  place.firstElementChild?.classList.toggle("live", shown.live && !isGone);
  place.firstElementChild?.classList.toggle("gone", isGone);
  hold(obstacle !== undefined);
}

function renderQueue() {
  const list = find("queue");
  const row = (/** @type {Card} */ card) => {
    const entry = button("", "entry", () => choose(card.key));
    entry.append(make("span", "mono clipped", card.headline), make("span", "row spread small"));
    return make("li", "", entry);
  };
  reconcile(list, listed, (card) => card.key, row);
  for (const [index, entry] of list.querySelectorAll("button").entries()) {
    const card = listed[index];
    if (!card || !entry.lastElementChild) continue;
    entry.ariaCurrent = card.key === shown?.key ? "true" : null;
    fill(entry.lastElementChild, make("span", "muted", card.agent ?? "An agent"), standing(card));
  }
}

/**
 * @param {number} total
 * @param {number} more
 */
function renderCounts(total, more) {
  document.title = total > 0 ? `(${total}) vetsh` : "vetsh";
  Object.assign(find("count"), { hidden: total === 0, textContent: total > 99 ? "99+" : total });
  find("count").classList.toggle("live", listed[0]?.live === true);
  find("queue-section").hidden = total === 0 && !search.value;
  search.hidden = total <= PAGE_SIZE && !search.value;
  find("queue-none").hidden = !search.value || listed.some((card) => !card.live);
  Object.assign(find("queue-more"), { hidden: more === 0, textContent: `Show more (${more.toLocaleString()} older)` });
}

function idlePanel() {
  const hint = make("p", "muted", "A request appears here as soon as an agent needs you.");
  return make("div", "panel idle", make("h2", { tabIndex: -1 }, "Nothing is waiting"), hint);
}

const desk = {
  /** @param {Answer} answer */
  async send(answer) {
    if (!shown) return;
    const { id, subject } = shown;
    const wasTaken = await deliver(shown, answer, (state) => {
      sending.set(id, state);
      renderState();
    });
    if (wasTaken) drafts.delete(subject);
    delivered.push(id);
    refresh();
  },
  stopWriting() {
    if (!present.some((card) => card.key === shown?.key)) keepingFocus(() => render(listed[0]), heading);
  },
};

search.oninput = () => {
  most = PAGE_SIZE;
  refresh();
};
find("queue-more").onclick = () => {
  most += PAGE_SIZE;
  refresh();
};
