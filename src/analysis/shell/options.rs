//! Bash's options under which a text would be read or expanded otherwise than vetsh does it.

const WHEN_ON: [&str; 8] =
    ["keyword", "histexpand", "posix", "cdable_vars", "nocaseglob", "nocasematch", "dotglob", "localvar_inherit"];
/// Without the first two, which are one option, an interactive shell runs what follows a `#`.
const WHEN_OFF: [&str; 3] = ["interactive_comments", "interactive-comments", "globskipdots"];

/// Whether turning the option of `set` or `shopt` on, or else off, is such a change.
pub fn reshapes(name: &str, on: bool) -> bool {
    if on { WHEN_ON.contains(&name) || name.starts_with("compat") } else { WHEN_OFF.contains(&name) }
}
