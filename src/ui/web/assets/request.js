// One request in full, and its answers. They come after the command, so its end has been on the screen.

import { button, factList, fill, find, make } from "./dom.js";
import { previewOf } from "./preview.js";
import { ticking } from "./time.js";

/** @import { Answer, Card } from "./types.js" */

const place = find("request");
let settling = 0;
let armedAt = Infinity;
let armingTimer = 0;
let pressedWhileArmed = false;

/** @param {number} milliseconds */
export function setSettling(milliseconds) {
  settling = milliseconds;
}

/** Nothing answers until the request has stood still for a moment, so a click that was meant for something else is lost. */
export function disarm() {
  const light = (/** @type {boolean} */ isArmed) => {
    armedAt = isArmed ? performance.now() : Infinity;
    for (const answer of place.querySelectorAll(".answer")) answer.ariaDisabled = String(!isArmed);
  };
  pressedWhileArmed = false;
  light(false);
  clearTimeout(armingTimer);
  armingTimer = setTimeout(light, settling, true);
}

/**
 * A press counts if it began while the answers were lit. Someone who presses earlier starts the pause again.
 * @param {Event} event
 */
function notePress(event) {
  pressedWhileArmed = event.timeStamp >= armedAt && !(event instanceof KeyboardEvent && event.repeat);
  const isOnAnswer = event.target instanceof Element && event.target.closest(".answer");
  if (!pressedWhileArmed && isOnAnswer) disarm();
}

/**
 * @param {string} label
 * @param {string} className
 * @param {() => void} act
 */
function answerButton(label, className, act) {
  return button(label, `answer ${className}`, (event) => {
    // A screen reader clicks with no press.
    if (event.timeStamp < armedAt || (event.detail > 0 && !pressedWhileArmed)) return;
    act();
    disarm();
  });
}

/** @param {Card} card */
export function standing(card) {
  return card.live
    ? make("span", "standing marked ask", ticking(card.deadline, "left"))
    : make("span", "standing muted", "pending, asked ", ticking(card.asked, "ago"));
}

/**
 * @param {Card} card
 * @param {(answer: Answer) => void} send
 */
export function requestPanel(card, send) {
  const title = make("h2", { tabIndex: -1 }, `${card.agent ?? "An agent"} asks`);
  const late = make("p", "late muted small", "Nothing waits for this now. Your answer is kept for the agent’s retry.");
  const header = make("header", "row spread", title, standing(card));
  const body = make("div", "stack close", header, previewOf(card.preview), factList(card.facts));
  return make("article", `panel request${card.live ? " live" : ""}`, body, answers(card, send), late);
}

/**
 * @param {Card} card
 * @param {(answer: Answer) => void} send
 */
function answers(card, send) {
  const footer = make("footer", "");
  const turnTo = (/** @type {HTMLElement} */ step, /** @type {HTMLElement} */ focus) => {
    fill(footer, step);
    focus.focus();
    disarm();
  };
  const back = () => button("Back", "quiet", () => turnTo(choices, choices));
  const toAlways = () => {
    const step = alwaysStep(card, send, back());
    turnTo(step, step);
  };
  const toMessage = () => {
    const field = make("input", {
      ariaLabel: "Message to the agent",
      placeholder: "Tell the agent why, or what to do",
    });
    const deny = answerButton("Deny and send", "deny", () => send({ answer: "deny", message: field.value }));
    field.onkeydown = (event) => void (event.key === "Enter" && !event.isComposing && deny.click());
    turnTo(make("div", "row", field, deny, back()), field);
  };
  const choices = make(
    "div",
    { className: "choices", role: "group", ariaLabel: "Answers", tabIndex: -1 },
    answerButton("Allow once", "allow", () => send({ answer: "once" })),
    answerButton("Deny", "deny", () => send({ answer: "deny", message: null })),
    card.hasSession && answerButton("Allow for this session", "lesser", () => send({ answer: "session" })),
    answerButton("Always allow…", "lesser", toAlways),
    answerButton("Deny with a message…", "lesser", toMessage),
  );
  footer.append(choices);
  return footer;
}

/**
 * @param {Card} card
 * @param {(answer: Answer) => void} send
 * @param {HTMLElement} back
 */
function alwaysStep({ always, alwaysHeading }, send, back) {
  const step = make("div", { className: "stack close", role: "group", ariaLabel: "Always allow", tabIndex: -1 });
  if ("unavailable" in always) {
    fill(step, make("p", "", always.unavailable), make("div", "row", back));
  } else {
    const save = answerButton("Save and allow", "allow", () => send({ answer: "always" }));
    const rules = make("pre", "command", always.rules.trim());
    fill(step, make("p", "", alwaysHeading), rules, make("div", "row", save, back));
  }
  return step;
}

addEventListener("pointerdown", notePress, true);
addEventListener("keydown", notePress, true);
// The click that brings the window forward is no answer, nor is one aimed at a button that has just moved.
addEventListener("focus", disarm);
document.addEventListener("visibilitychange", disarm);
const moves = new ResizeObserver(disarm);
for (const element of [place, find("offline")]) moves.observe(element);
