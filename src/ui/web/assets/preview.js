// A request as a person reads it: a command, or each file's diff under its name. ../../../approval/preview.rs makes it.

import { make } from "./dom.js";

/** @import { Block, Line, Segment } from "./types.js" */

const LINE_TAGS = /** @type {const} */ ({ plain: "div", kept: "div", remark: "div", removed: "del", added: "ins" });

/** @param {Block[]} blocks */
export function previewOf(blocks) {
  return make("div", "preview", ...blocks.map(blockOf));
}

/** @param {Block} block */
function blockOf({ title, note, lines }) {
  const isDiff = lines.some((line) => line.kind !== "plain");
  const body = make("pre", isDiff ? "command diff" : "command");
  for (const [place, line] of lines.entries()) {
    if (isDiff) body.append(diffLine(line));
    else body.append(place > 0 ? "\n" : "", ...line.segments.map(segmentOf));
  }
  if (title === null) return body;
  const caption = make("figcaption", "", titleOf(title), make("span", "small muted", ...summaryOf(note, lines)));
  return make("figure", "block", caption, lines.length > 0 && body);
}

/**
 * The folders in `Edit /home/dev/shop/cart.py` stand back, so that the tool and the file catch the eye.
 * @param {string} title
 */
function titleOf(title) {
  const [, tool, folders, file] = title.match(/^(\S+ )(.*\/)(.+)$/s) ?? [title, title];
  return make("span", "mono title", tool, make("span", "folders", folders), make("span", "file", file));
}

/**
 * @param {string | null} note
 * @param {Line[]} lines
 */
function summaryOf(note, lines) {
  const count = (/** @type {Line["kind"]} */ kind) => lines.filter((line) => line.kind === kind).length;
  const [added, removed] = [count("added"), count("removed")];
  return [
    note,
    added > 0 && make("span", "marked allow", ` +${added}`),
    removed > 0 && make("span", "marked deny", ` −${removed}`),
  ];
}

/** @param {Line} line */
function diffLine({ kind, segments }) {
  return make(LINE_TAGS[kind], kind, ...segments.map(segmentOf));
}

/**
 * A line that broke after the dashes would show `--force` as `--` and `force`.
 * @param {Segment} segment
 */
function segmentOf({ text, marked }) {
  const element = make(marked ? "mark" : "span", "");
  for (const [position, piece] of text.split(/\B(--?\w)/).entries()) {
    element.append(position % 2 ? make("span", "unbroken", piece) : piece);
  }
  return element;
}
