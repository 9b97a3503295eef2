// What happened while the user was away. It is drawn when asked for and never by itself, so no button moves.

import { call, messageOf, oneAtATime, Refusal } from "./api.js";
import { ask } from "./dialog.js";
import { button, counted, fill, find, keepingFocus, make, tell } from "./dom.js";
import { clockOf, fileNames, longList, notesOn, setHome, shortPath } from "./report-lists.js";
import { now } from "./time.js";

/** @import { Child } from "./dom.js" */
/** @import { Report, ReportGroup, ShownReport, Some, Undoable } from "./types.js" */

const HOUR = 3_600_000;
const MOST_ROWS = 5;
const MOST_IN_GROUP = 2;
const MOST_NAMES = 12;

export const refreshReport = oneAtATime(async () => {
  const since = new Date(now() - Number(find("report-range", HTMLSelectElement).value) * HOUR).toISOString();
  find("report-time").textContent = "Reading the log…";
  try {
    const shown = await call("report", { since });
    keepingFocus(
      () => draw(shown),
      () => find("report-title"),
    );
    find("report-time").textContent = `As of ${clockOf(shown.report.until)}`;
    find("report-error").hidden = true;
  } catch (error) {
    find("report-time").textContent = "";
    Object.assign(find("report-error"), { hidden: false, textContent: messageOf(error) });
  }
});

/** @param {ShownReport} shown */
function draw({ report, deleted, overwritten, home }) {
  setHome(home, report.ran.projects);
  const undoRow = (/** @type {Undoable} */ files) => lostRow(files, report.since);
  const sections = [
    section("waiting", "Waiting for you", report.waiting, waitingRow),
    section("refused", "Refused", report.refused, (group) => groupRow(group, "deny")),
    section("stopped", "Stopped while running", report.stopped, (group) => groupRow(group, "deny")),
    section("deleted", "Deleted", deleted, undoRow),
    section("overwritten", "Overwritten", overwritten, undoRow),
    report.totals.ran > 0 ? ranSection(report) : null,
  ];
  const delegated = `${counted(report.totals.delegated, "call")} went to the agent’s own prompt, whose answers vetsh does not hear.`;
  const note = report.totals.delegated > 0 && make("p", "muted small", delegated);
  const isEmpty = !note && !sections.some(Boolean);
  const top = isEmpty ? make("p", "panel padded muted", "Nothing has happened in this period.") : tiles(report);
  fill(find("report-body"), top, ...sections, note);
}

/** @param {Report} report */
function tiles({ totals }) {
  const kinds = /** @type {const} */ ([
    ["ran", "allow"],
    ["waiting", "ask"],
    ["refused", "deny"],
    ["stopped", "deny"],
    ["deleted", ""],
    ["overwritten", ""],
  ]);
  const tile = (/** @type {(typeof kinds)[number]} */ [name, tone]) => {
    const count = make("strong", totals[name] > 0 ? `marked ${tone}` : "", totals[name].toLocaleString());
    const onclick = () => document.getElementById(`report-${name}`)?.scrollIntoView();
    return make("button", { type: "button", disabled: totals[name] === 0, onclick }, count, ` ${name}`);
  };
  return make("div", "tiles", ...kinds.map(tile));
}

/**
 * @template Item
 * @param {string} name
 * @param {string} title
 * @param {Some<Item>} items
 * @param {(item: Item) => HTMLElement} rowOf
 */
function section(name, title, items, rowOf) {
  if (items.length === 0) return null;
  const list = longList(name, "panel list", items, MOST_ROWS, rowOf);
  return make("section", { id: `report-${name}` }, make("h2", "", title), list);
}

/** @param {Report["waiting"]["first"][number]} waiting */
function waitingRow(waiting) {
  const open = button("Answer", "", () => location.assign(`#request=${waiting.id}`));
  open.ariaLabel = `Answer: ${waiting.request}`;
  const about = notesOn(waiting, waiting.agent, waiting.rule);
  return make("li", "with-action", make("div", "entry", make("span", "mono clamped", waiting.request), about), open);
}

/**
 * @param {ReportGroup} group
 * @param {string} tone
 */
function groupRow({ what, rule, count, entries }, tone) {
  const rows = longList(`${what} ${rule}`, "entries", entries, MOST_IN_GROUP, (entry) => {
    const isNewReason = entry.reason !== entries.first[entries.first.indexOf(entry) - 1]?.reason;
    return make(
      "li",
      "",
      make("span", "mono clamped", entry.attempt ?? entry.request),
      entry.attempt && make("span", "small muted clamped", "by ", make("span", "mono", entry.request)),
      notesOn(entry),
      isNewReason && entry.reason && make("span", "small reason", entry.reason),
    );
  });
  const title = make("span", `marked ${tone}`, `${count.toLocaleString()} ${what}`);
  return make("li", "group", make("h3", "", title, rule && make("span", "muted small", ` ${rule}`)), rows);
}

/**
 * @param {Undoable} files
 * @param {string} since
 */
function lostRow(files, since) {
  const { deleted, overwritten, request } = files.lost;
  const names = [fileNames(deleted, 3), fileNames(overwritten, 3)].filter(Boolean).join("; overwritten: ");
  const undo = button("Undo", "", () => confirmUndo(files, since));
  undo.ariaLabel = `Undo: ${names}`;
  const entry = make(
    "div",
    "entry",
    make("span", "mono", names),
    make("span", "small muted clipped", "by ", make("span", "mono", request)),
    notesOn(deleted.length > 0 ? { ...files.lost, count: 1 } : files.lost),
  );
  return make("li", "with-action", entry, undo);
}

/**
 * @param {Undoable} files
 * @param {string} since
 */
function confirmUndo({ key, lost }, since) {
  const count = lost.deleted.length + lost.overwritten.length;
  const names = [lost.deleted, lost.overwritten].map((some) => fileNames(some, some.first.length, "\n"));
  const back = `${count === 1 ? "It comes back as it was" : "They come back as they were"} before ${clockOf(lost.time)}`;
  const content = [
    make("pre", "command file-names", names.filter(Boolean).join("\n")),
    make("p", "muted small", `${back}, in ${shortPath(lost.project)}. What is there now is saved first.`),
  ];
  ask(`Restore ${counted(count, "file")}?`, "Restore", content, async () => {
    const undoing = call("undo", { since, project: lost.project, key }).finally(refreshReport);
    const { count, left, wayBack } = await undoing.catch((error) => {
      if (error instanceof Refusal) throw error;
      throw new Error("No reply came, but the files may have been restored. The report lists what is still lost.");
    });
    const outcome = `Restored ${counted(count, "file")}.${wayBack ? ` “vetsh undo ${wayBack}” takes that back.` : ""}`;
    tell(left.length === 0 ? outcome : new Error([outcome, ...left.slice(0, 3)].join("\n")));
  });
}

/** @param {Report} report */
function ranSection({ ran }) {
  /** @type {(label: string, counts: Report["ran"]["programs"]) => Child} */
  const line = (label, counts) => {
    const chip = (/** @type {{name: string, count: number}} */ { name, count }) =>
      make("li", "chip", make("span", "mono", shortPath(name)), make("span", "muted", ` ${count.toLocaleString()}`));
    const chips = longList(label, "chips", counts, MOST_NAMES, chip);
    return counts.length > 0 && make("li", "group", make("h3", "", label), chips);
  };
  const counts = [line("Projects", ran.projects), line("Programs", ran.programs), line("Tools", ran.tools)];
  const list = make("ul", "panel list", ...counts, ...ran.notable.first.map((group) => groupRow(group, "allow")));
  return make("section", { id: "report-ran" }, make("h2", "", "Ran"), list);
}

find("report-range").oninput = refreshReport;
find("report-refresh").onclick = refreshReport;
