// Stacked bars of the calls that were allowed, approved, asked about and denied.

import { fill, make } from "./dom.js";
import { now } from "./time.js";

/** @import { Counts } from "./types.js" */
/** @typedef {{starts: Date[], format: Intl.DateTimeFormatOptions, bar: string}} Period */

const SERIES = /** @type {const} */ (["allowed", "approved", "asked", "denied"]);

/**
 * The bars of a period. They start on the viewer's own round minutes and days.
 * @param {string} name
 * @returns {Period}
 */
export function period(name) {
  const today = new Date(now());
  if (name === "month") {
    const day = (/** @type {number} */ back) => new Date(today.getFullYear(), today.getMonth(), today.getDate() - back);
    return { starts: latest(30, day), format: { month: "short", day: "numeric" }, bar: "a day" };
  }
  const [count, minutes] = name === "hour" ? [30, 2] : [48, 30];
  const last = today.setMinutes(today.getMinutes() - (today.getMinutes() % minutes), 0, 0);
  const starts = latest(count, (back) => new Date(last - back * minutes * 60_000));
  return { starts, format: { timeStyle: "short" }, bar: `${minutes} minutes` };
}

/**
 * @param {number} count
 * @param {(back: number) => Date} startOf
 */
function latest(count, startOf) {
  return Array.from({ length: count }, (_, index) => startOf(count - 1 - index));
}

/**
 * @param {HTMLElement} figure
 * @param {Counts[]} bars
 * @param {Period} period
 */
export function drawChart(figure, bars, { starts, format, bar }) {
  const label = (/** @type {number} */ index) => starts[index]?.toLocaleString([], format);
  const peak = Math.max(0, ...bars.map(({ allowed, approved, asked, denied }) => allowed + approved + asked + denied));
  const columns = bars.map((counts, index) => {
    const title = `${label(index)}: ${SERIES.map((name) => `${counts[name]} ${name}`).join(", ")}`;
    return make("div", { title }, ...SERIES.map((name) => counts[name] > 0 && block(name, counts[name] / peak)));
  });
  const totals = SERIES.map((name) => {
    const total = bars.reduce((sum, counts) => sum + counts[name], 0);
    return make("span", `total ${name}`, make("strong", "", total.toLocaleString()), ` ${name}`);
  });
  const scale = peak > 0 ? `at most ${peak.toLocaleString()} in ${bar}` : "";
  const ticks = [label(0), label(starts.length / 2), "now"].map((text) => make("span", "", text));
  fill(
    figure,
    make("figcaption", "row", ...totals, make("span", "scale muted small", scale)),
    make(
      "div",
      { className: "bars", role: "img", ariaLabel: `Calls since ${label(0)}, ${scale || "none"}` },
      ...columns,
    ),
    make("div", { className: "row spread muted small", ariaHidden: "true" }, ...ticks),
  );
}

/**
 * @param {string} standing
 * @param {number} share
 */
function block(standing, share) {
  const element = make("div", standing);
  element.style.height = `${share * 100}%`;
  return element;
}
