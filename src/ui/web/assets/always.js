// The answer "always": how wide, where, and whether confined, with the very rules that it would save.

import { answerButton, disarm } from "./arming.js";
import { fill, make } from "./dom.js";

/** @import { Answer, Card, Offer } from "./types.js" */

const SWITCHES = /** @type {const} */ ([
  ["everywhere", "In every project"],
  ["confined", "Run it confined"],
]);

/**
 * @param {Card} card
 * @param {(answer: Answer) => void} send
 * @param {HTMLElement} back
 */
export function alwaysStep({ always, alwaysHeading }, send, back) {
  const step = make("div", { className: "stack close", role: "group", ariaLabel: "Always allow", tabIndex: -1 });
  const offers = "offers" in always ? always.offers : [];
  const [narrowest] = offers;
  if (!narrowest) {
    fill(step, make("p", "", "unavailable" in always && always.unavailable), make("div", "row", back));
    return step;
  }
  let chosen = narrowest;
  const choose = (/** @type {Partial<Offer>} */ change) => {
    chosen = nearest(offers, { ...chosen, ...change }) ?? chosen;
    update();
    disarm();
  };
  const widths = [...new Map(offers.map((offer) => [offer.width, offer.label]))].map(([width, label]) => {
    const input = make("input", { type: "radio", name: "width", ariaLabel: label, onchange: () => choose({ width }) });
    const covers = make("span", "small muted");
    return { width, input, covers, element: make("label", "width", input, make("strong", "", label), covers) };
  });
  const switches = SWITCHES.map(([key, label]) => {
    const input = make("input", { type: "checkbox", role: "switch", ariaLabel: label });
    input.onchange = () => choose({ [key]: input.checked });
    return { key, input, element: make("label", "switch", input, label) };
  });
  const rules = make("pre", "command rules");
  const update = () => {
    for (const { width, input, covers } of widths) {
      input.checked = width === chosen.width;
      covers.textContent = nearest(offers, { ...chosen, width })?.covers ?? "";
    }
    for (const { key, input, element } of switches) {
      input.checked = chosen[key];
      element.hidden = !offers.some((offer) => offer.width === chosen.width && offer[key] !== chosen[key]);
    }
    rules.textContent = chosen.rules.trim();
  };
  const save = answerButton("Save and allow", "allow", () =>
    send({ answer: "always", width: chosen.width, everywhere: chosen.everywhere, confined: chosen.confined }),
  );
  update();
  fill(
    step,
    make("div", { className: "widths", role: "radiogroup", ariaLabel: "What to allow" }, ...widths.map(elementOf)),
    make("div", "row options", ...switches.map(elementOf)),
    make("p", "small muted", alwaysHeading),
    rules,
    make("div", "row", save, back),
  );
  return step;
}

/** @param {{ element: HTMLElement }} control */
const elementOf = (control) => control.element;

/**
 * The offer of the wanted width that differs least in the switches.
 * @param {Offer[]} offers
 * @param {Offer} wanted
 */
function nearest(offers, wanted) {
  const distance = (/** @type {Offer} */ offer) => SWITCHES.filter(([key]) => offer[key] !== wanted[key]).length;
  return offers
    .filter((offer) => offer.width === wanted.width)
    .sort((one, other) => distance(one) - distance(other))[0];
}
