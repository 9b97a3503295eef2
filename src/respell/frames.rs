//! Text that runs the code inside it once.

use super::{double_quoted, escaped, single_quoted};

type Quote = fn(&str) -> String;

/// Code may end in a comment or a here-doc, so a line break follows it.
const LINE: Quote = |code| format!("{code}\n");
const BACKTICKED: Quote = |code| escaped(code, |letter| "\\$`".contains(letter));

pub const COUNT: usize = FRAMES.len();

const FRAMES: [(&str, Quote, &str); 31] = [
    ("true; ", LINE, ""),
    ("# it's fine\n", LINE, "true"),
    ("true && { ", LINE, "}"),
    ("false || { ", LINE, "}"),
    ("( ", LINE, ")"),
    ("! { ", LINE, "}"),
    ("true; time { ", LINE, "}"),
    ("{ ", LINE, "} & wait"),
    ("{ ", LINE, "} 2>&1 | while read -r line; do :; done"),
    ("if true; then ", LINE, "fi"),
    ("if false; then :; elif ", LINE, "then :; fi"),
    ("for round in 1; do ", LINE, "done"),
    ("while true; do ", LINE, "break; done"),
    ("case a in b) ;; a) ", LINE, ";; esac"),
    ("step() { ", LINE, "}; step"),
    (": $( ", LINE, ")"),
    ("result=\"$( ", LINE, ")\""),
    (": \"${no_such_variable:-$( ", LINE, ")}\""),
    ("[[ -n $( ", LINE, ") ]]"),
    ("mapfile lines < <( ", LINE, ")"),
    (": `", BACKTICKED, "`"),
    ("eval ", single_quoted, ""),
    ("eval ", double_quoted, ""),
    ("bash -c ", single_quoted, ""),
    ("env bash --norc -c ", double_quoted, " name"),
    ("bash -c 'eval \"$1\"' name ", single_quoted, ""),
    ("(trap ", single_quoted, " EXIT)"),
    ("code=", single_quoted, "; eval \"$code\""),
    ("bash <<< ", single_quoted, ""),
    ("printf '%s\\n' ", single_quoted, " | bash"),
    ("bash <<'END_OF_CODE'\n", LINE, "END_OF_CODE"),
];

pub fn around(code: &str, position: usize) -> String {
    FRAMES.get(position).map_or(code.into(), |(before, quote, after)| format!("{before}{}{after}", quote(code)))
}
