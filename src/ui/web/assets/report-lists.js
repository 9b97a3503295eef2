// The pieces of the report's rows, and lists that show their start until more is asked for.

import { button, make } from "./dom.js";
import { now } from "./time.js";

/** @import { Happening, Report, Some } from "./types.js" */

const MORE_AT_ONCE = 25;
const DAY = 86_400_000;
/** @type {Map<string, number>} How far each list is open, so that it stays so after an undo. */
const opened = new Map();
let home = "";
/** @type {string | undefined} It goes without saying. */
let onlyProject;

/**
 * @param {string} folder
 * @param {Report["ran"]["projects"]} projects
 */
export function setHome(folder, projects) {
  home = folder;
  onlyProject = projects.length === 1 ? projects.first[0]?.name : undefined;
}

/** @param {string} path */
export function shortPath(path) {
  return path.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}

/** @param {string} moment */
export function clockOf(moment) {
  const time = new Date(moment);
  const day = now() - Number(time) < DAY ? {} : /** @type {const} */ ({ month: "short", day: "numeric" });
  return time.toLocaleString([], { ...day, hour: "numeric", minute: "2-digit" });
}

/**
 * When, how often and where.
 * @param {Happening} happening
 * @param {(string | null)[]} more
 */
export function notesOn({ time, count, project }, ...more) {
  const notes = [clockOf(time), count > 1 && `${count} times`, project !== onlyProject && shortPath(project), ...more];
  return make("span", "small muted", notes.filter(Boolean).join(" · "));
}

/**
 * @param {Some<string>} names
 * @param {number} most
 */
export function fileNames(names, most, separator = ", ") {
  const more = names.length > most ? [`and ${(names.length - most).toLocaleString()} more`] : [];
  return [...names.first.slice(0, most), ...more].join(separator);
}

/**
 * @template Item
 * @param {string} name Tells it from the other lists.
 * @param {string} className
 * @param {Some<Item>} items
 * @param {number} most How many show at first.
 * @param {(item: Item) => HTMLElement} rowOf
 */
export function longList(name, className, items, most, rowOf) {
  const list = make("ul", className);
  const end = make("li", "more");
  let shown = 0;
  /** @param {number} count */
  const showUpTo = (count) => {
    const rows = items.first.slice(shown, count).map(rowOf);
    shown += rows.length;
    list.append(...rows, end);
    const rest = `${(items.length - shown).toLocaleString()} more`;
    if (shown === items.length) end.remove();
    else if (shown < items.first.length) end.replaceChildren(button(rest, "quiet", showMore));
    else end.replaceChildren(make("span", "small muted", `“vetsh report --all” lists ${rest}.`));
    return rows;
  };
  const showMore = () => {
    const [first] = showUpTo(shown + MORE_AT_ONCE);
    opened.set(name, shown);
    if (first) Object.assign(first, { tabIndex: -1 }).focus({ preventScroll: true });
  };
  // A row that says "1 more" could as well show that one.
  showUpTo(opened.get(name) ?? (items.length === most + 1 ? items.length : most));
  return list;
}
