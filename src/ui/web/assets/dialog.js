// Modal dialogs. A form stays open, with all that was typed, until vetsh accepts it.

import { messageOf } from "./api.js";
import { button, make, tell } from "./dom.js";

/** @import { Child } from "./dom.js" */
/** @import { Listed } from "./policies-types.js" */

/** Where the focus can go when the last dialog closes, by id, the nearest first. @type {string[]} */
let refuges = [];

/**
 * @param {string} title
 * @param {string} verb
 * @param {Child[]} content
 * @param {() => Promise<unknown>} submit
 */
export function ask(title, verb, content, submit) {
  const fault = make("p", { className: "notice deny", role: "alert", hidden: true });
  const cancel = button("Cancel", "quiet", () => dialog.close());
  const confirm = make("button", { type: "submit", className: "primary" }, verb);
  const form = make("form", "stack close", make("h2", "", title), ...content, fault);
  form.append(make("div", "row end", cancel, confirm));
  const dialog = open(title, form);
  // A change that has been sent cannot be called back, so nothing may seem to cancel it.
  const showSaving = (/** @type {boolean} */ isSaving) => {
    form.ariaBusy = confirm.ariaDisabled = isSaving ? "true" : null;
    confirm.textContent = isSaving ? "Saving…" : verb;
    cancel.disabled = isSaving;
    dialog.oncancel = isSaving ? (event) => event.preventDefault() : null;
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    fault.hidden = true;
    showSaving(true);
    try {
      await submit();
      dialog.close();
    } catch (error) {
      Object.assign(fault, { hidden: false, textContent: messageOf(error) }).scrollIntoView({ block: "nearest" });
      // Browsers close a dialog on a second Escape, whatever the page says.
      if (!dialog.open) tell(error);
    }
    showSaving(false);
  };
}

/**
 * @param {string} title
 * @param {Child[]} content
 */
export function inform(title, content) {
  const done = button("OK", "primary", () => dialog.close());
  done.autofocus = true;
  const dialog = open(
    title,
    make("div", "stack close", make("h2", "", title), ...content, make("div", "row end", done)),
  );
}

/**
 * @param {string} title
 * @param {HTMLElement} body
 */
function open(title, body) {
  if (!document.querySelector("dialog")) refuges = idsAround(document.activeElement);
  const dialog = make("dialog", { className: "panel editing", ariaLabel: title }, body);
  dialog.onclose = () => {
    dialog.remove();
    // The button that opened it may be gone, as it is once its rule is removed.
    if (document.activeElement !== document.body || document.querySelector("dialog")) return;
    const places = refuges.map((id) => document.getElementById(id));
    places.find((place) => place?.checkVisibility())?.focus();
  };
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * The id of `element`, then those of the headings of the sections that hold it, then that of the policy's selector.
 * @param {Element | null} element
 */
export function idsAround(element) {
  const ids = [element?.id];
  for (let section = element?.closest("details"); section; section = section.parentElement?.closest("details")) {
    ids.push(section.firstElementChild?.id);
  }
  return [...ids, "policy"].flatMap((id) => id || []);
}

/**
 * Names the policy that a change goes to.
 * @param {Listed} policy
 */
export function target({ name, built_in: isBuiltIn }) {
  const policy = make("strong", "", name);
  return make("p", "muted target", isBuiltIn ? "In a new policy that extends " : "In the policy ", policy);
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
