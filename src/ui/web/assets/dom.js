// Building the page. Text enters it only as text nodes; the content security policy forbids parsing any as markup.

/** @typedef {Node | string | false | null | undefined} Child */

const TOAST_MILLISECONDS = 7000;
let toastTimer = 0;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]> | string} properties Or just the class.
 * @param {Child[]} children
 */
export function make(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => child || []));
}

/**
 * The second half of a double click is ignored: it would land on whatever has taken the button's place.
 * @param {string} label
 * @param {string} className
 * @param {(event: MouseEvent) => unknown} act
 */
export function button(label, className, act) {
  return make(
    "button",
    { type: "button", className, onclick: (event) => void (event.detail > 1 || act(event)) },
    label,
  );
}

/**
 * @template {HTMLElement} [Kind=HTMLElement]
 * @param {string} id
 * @param {new () => Kind} [kind]
 */
export function find(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof (kind ?? HTMLElement))) throw new Error(`the page has no #${id}`);
  return /** @type {Kind} */ (element);
}

/**
 * Makes `list` show `items`. An item whose key is unchanged keeps its element, and so its focus and selection.
 * @template Item
 * @param {HTMLElement} list
 * @param {Item[]} items
 * @param {(item: Item) => string} keyOf
 * @param {(item: Item) => HTMLElement} render
 */
export function reconcile(list, items, keyOf, render) {
  const wanted = new Map(items.map((item) => [keyOf(item), item]));
  const kept = new Map();
  for (const child of [...list.children]) {
    const key = child.getAttribute("data-key") ?? "";
    if (wanted.has(key)) kept.set(key, child);
    else child.remove();
  }
  const focused = document.activeElement;
  let next = list.firstElementChild;
  for (const [key, item] of wanted) {
    const element = kept.get(key) ?? render(item);
    element.dataset.key = key;
    if (element === next) next = element.nextElementSibling;
    else list.insertBefore(element, next);
  }
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/**
 * Runs `update`, and moves the focus to `refuge()` if that removed or hid its holder.
 * @param {() => void} update
 * @param {() => HTMLElement | null | undefined} refuge
 */
export function keepingFocus(update, refuge) {
  const focused = document.activeElement;
  update();
  if (focused && focused !== document.body && focused.getClientRects().length === 0) {
    refuge()?.focus({ preventScroll: true });
  }
}

/**
 * Says something to a screen reader alone.
 * @param {string} text
 */
export function announce(text) {
  fill(find("announcer"), make("p", "", text));
}

/**
 * Shows and says what came of an action. An error stays longer.
 * @param {unknown} outcome
 */
export function tell(outcome) {
  const failed = outcome instanceof Error;
  const toast = find("toast");
  fill(toast, make("p", failed ? "failed" : "", failed ? outcome.message : String(outcome)));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(toast), TOAST_MILLISECONDS * (failed ? 2 : 1));
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {{label: string, text: string, weighty?: boolean}[]} facts */
export function factList(facts) {
  const list = make("dl", "facts");
  for (const [place, { label, text, weighty }] of facts.entries()) {
    if (label !== facts[place - 1]?.label) list.append(make("dt", "", label));
    list.append(make("dd", weighty ? "mono weighty" : "", text));
  }
  return list;
}
