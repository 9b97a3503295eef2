// The pause before an answer counts, so that a click which was meant for something else is lost.

import { button, find } from "./dom.js";

const place = find("request");
let settling = 0;
let isHeld = false;
let armedAt = Infinity;
let armingTimer = 0;
let pressedWhileArmed = false;

/** @param {number} milliseconds */
export function setSettling(milliseconds) {
  settling = milliseconds;
}

/** Nothing answers until the request has stood still for a moment. */
export function disarm() {
  const light = (/** @type {boolean} */ isArmed) => {
    armedAt = isArmed ? performance.now() : Infinity;
    for (const answer of place.querySelectorAll(".answer")) answer.ariaDisabled = String(!isArmed);
  };
  pressedWhileArmed = false;
  light(false);
  clearTimeout(armingTimer);
  if (!isHeld) armingTimer = setTimeout(light, settling, true);
}

/**
 * Keeps the answers off, or lets them light up again.
 * @param {boolean} shouldHold
 */
export function hold(shouldHold) {
  if (shouldHold === isHeld) return;
  isHeld = shouldHold;
  disarm();
}

/**
 * @param {string} label
 * @param {string} className
 * @param {() => void} act
 */
export function answerButton(label, className, act) {
  return button(label, `answer ${className}`, (event) => {
    // A screen reader clicks with no press.
    if (event.timeStamp < armedAt || (event.detail > 0 && !pressedWhileArmed)) return;
    act();
    disarm();
  });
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

addEventListener("pointerdown", notePress, true);
addEventListener("keydown", notePress, true);
// The click that brings the window forward is no answer, nor is one aimed at a button that has just moved.
addEventListener("focus", disarm);
document.addEventListener("visibilitychange", disarm);
const moves = new ResizeObserver(disarm);
for (const element of [place, find("offline"), find("stranger")]) moves.observe(element);
