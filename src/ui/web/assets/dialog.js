// A form in a modal dialog. It stays open, with all that was typed, until vetsh accepts it.

import { messageOf } from "./api.js";
import { button, make } from "./dom.js";

/** @import { Child } from "./dom.js" */

/**
 * @param {string} title
 * @param {string} verb
 * @param {Child[]} content
 * @param {() => Promise<unknown>} submit
 */
export function ask(title, verb, content, submit) {
  const fault = make("p", { className: "notice deny", role: "alert", hidden: true });
  const cancel = button("Cancel", "quiet", () => dialog.close());
  const actions = make("div", "row end", cancel, make("button", { type: "submit", className: "primary" }, verb));
  const form = make("form", "stack close", make("h2", "", title), ...content, fault, actions);
  const dialog = make("dialog", { className: "panel", ariaLabel: title, onclose: () => dialog.remove() }, form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    await submit().then(
      () => dialog.close(),
      (error) => Object.assign(fault, { hidden: false, textContent: messageOf(error) }),
    );
    form.ariaBusy = null;
  };
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export function field(label, control) {
  return make("label", "field", make("span", "", label), control);
}

/** @param {Partial<HTMLInputElement>} properties */
export function textBox(properties) {
  return make("input", { autocomplete: "off", autocapitalize: "off", spellcheck: false, ...properties });
}

/**
 * @param {Record<string, string>} labels By value.
 * @param {string} [chosen]
 */
export function menu(labels, chosen) {
  const options = Object.entries(labels).map(([value, label]) => new Option(label, value, false, value === chosen));
  return make("select", "", ...options);
}
