//! How much of a request vetsh reads. Past a limit the rest is an unknown part, so the answer is never allow.

#[derive(Debug, PartialEq)]
pub struct Limit {
    pub most: usize,
    what: &'static str,
}

pub const SIZE: Limit = Limit { most: 16 << 20, what: "bytes in a command" };
/// Here-docs and quoted text cost little, so syntax has a tighter limit than size.
pub const SYNTAX: Limit = Limit { most: 200_000, what: "commands, words and expansions" };
pub const NESTING: Limit = Limit { most: 100, what: "levels of nesting" };
pub const PARTS: Limit = Limit { most: 20_000, what: "parts" };
pub const WORDS: Limit = Limit { most: 20_000, what: "words or options for one program" };
/// This and the next are twice what Linux takes.
pub const ARGUMENTS: Limit = Limit { most: 4 << 20, what: "bytes of arguments for one program" };
pub const PATH: Limit = Limit { most: 8 << 10, what: "bytes in a path" };
/// Bounds the characters handled, and so the depth of recursion too.
pub const BRACES: Limit = Limit { most: 1 << 18, what: "steps of brace expansion in one word" };
/// Counts every word each time that a loop, function or variable repeats it.
pub const EXPANSION: Limit = Limit { most: 64 << 20, what: "bytes of expansion" };
pub const SCRIPT_SIZE: Limit = Limit { most: 1 << 20, what: "bytes in a script that a command names" };
pub const RECIPE_SIZE: Limit = Limit { most: 1 << 20, what: "bytes in a file of recipes" };
pub const RECIPE_FILES: Limit = Limit { most: 2_000, what: "files of recipes for one task" };
pub const INCLUDED: Limit = Limit { most: 1_000, what: "files for one pattern in a Makefile's `include`" };
/// Counts for all of a request's recursive reads together.
pub const WALKED: Limit = Limit { most: 250_000, what: "files and folders to look through for protected files" };
/// A search is taken to find something in a larger one.
pub const SEARCHED_SIZE: Limit = Limit { most: 4 << 20, what: "bytes in a protected file that a search is tried on" };
/// For a pattern or a folder whose files undo must find.
pub const LISTED: Limit = Limit { most: 250_000, what: "files and folders to look through for undo" };
/// Past either of these two, saving on a guess is slow enough to ask git which files need it.
pub const GUESSED_FILES: Limit = Limit { most: 2_000, what: "files that a computed path could be" };
pub const GUESSED_BYTES: Limit = Limit { most: 32 << 20, what: "bytes in the files that a computed path could be" };
/// Each costs far more memory than its text.
pub const VALUES: Limit = Limit { most: 100_000, what: "JSON values in a hook's input" };

/// What the smallest step counts against [`EXPANSION`], so that many empty words count too.
pub const STEP: usize = 64;

impl Limit {
    pub fn exceeded(&self) -> String {
        format!("this is past vetsh's limit of {} {}", self.most, self.what)
    }
}
