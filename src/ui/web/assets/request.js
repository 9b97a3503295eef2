// One request in full, and its answers. They come after the request, so its end has been on the screen.

import { alwaysStep } from "./always.js";
import { answerButton, disarm } from "./arming.js";
import { button, factList, fill, make } from "./dom.js";
import { previewOf } from "./preview.js";
import { ticking } from "./time.js";

/** @import { Answer, Card } from "./types.js" */

/**
 * @typedef {object} Desk
 * @property {(answer: Answer) => void} send Answers the request that is on the screen by then.
 * @property {() => void} stopWriting
 */

/**
 * The messages that are being written, by their request's subject.
 * @type {Map<string, string>}
 */
export const drafts = new Map();

/** @param {Card} card */
export function standing(card) {
  return card.live
    ? make("span", "standing marked ask", ticking(card.deadline, "left"))
    : make("span", "standing muted", "pending, asked ", ticking(card.asked, "ago"));
}

/**
 * @param {Card} card
 * @param {Desk} desk
 */
export function requestPanel(card, desk) {
  const state = make("p", { className: "state small", role: "status" });
  return make("article", "panel request", requestBody(card), answers(card, desk), state);
}

/** @param {Card} card */
export function requestBody(card) {
  const title = make("h2", { tabIndex: -1 }, `${card.agent ?? "An agent"} asks`);
  const header = make("header", "row spread", title, standing(card));
  return make("div", "body stack close", header, previewOf(card.preview), factList(card.facts));
}

/**
 * @param {Card} card
 * @param {Desk} desk
 */
function answers(card, { send, stopWriting }) {
  const footer = make("footer", "");
  const turnTo = (/** @type {HTMLElement} */ step) => {
    fill(footer, step);
    (step.querySelector("textarea") ?? step).focus();
    disarm();
  };
  const back = () =>
    button("Back", "quiet", () => {
      turnTo(choices);
      if (drafts.delete(card.subject)) stopWriting();
    });
  const deny = answerButton("Deny", "deny", () => send({ answer: "deny", message: null }));
  deny.append(" ", make("span", "lasts", card.denialLasts));
  const choices = make(
    "div",
    { className: "choices", role: "group", ariaLabel: "Answers", tabIndex: -1 },
    answerButton("Allow once", "allow", () => send({ answer: "once" })),
    deny,
    card.hasSession && answerButton("Allow for this session", "lesser yes", () => send({ answer: "session" })),
    answerButton("Deny with a message…", "lesser no", () => turnTo(messageStep(card, send, back()))),
    answerButton("Always allow…", "lesser yes", () => turnTo(alwaysStep(card, send, back()))),
    answerButton("Never allow", "lesser no", () => send({ answer: "never", message: null })),
  );
  footer.append(drafts.has(card.subject) ? messageStep(card, send, back()) : choices);
  return footer;
}

/**
 * @param {Card} card
 * @param {(answer: Answer) => void} send
 * @param {HTMLElement} back
 */
function messageStep({ subject, denialLasts }, send, back) {
  const field = make("textarea", {
    ariaLabel: "Message to the agent",
    placeholder: "Tell the agent why, or what to do",
    value: drafts.get(subject) ?? "",
    oninput: () => drafts.set(subject, field.value),
  });
  drafts.set(subject, field.value);
  const deny = answerButton("Deny and send", "deny", () => send({ answer: "deny", message: field.value }));
  const never = answerButton("Never allow", "lesser", () => send({ answer: "never", message: field.value }));
  field.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    deny.click();
  };
  const lasts = make("p", "small muted", `A denial lasts ${denialLasts}, and “never” until you lift it.`);
  return make("div", "stack close", field, make("div", "row", deny, never, back), lasts);
}
