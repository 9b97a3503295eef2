//! What a git command throws away, as far as its words say.

use super::command::{GitCommand, is_named};
use crate::model::parts::{Action, Invocation, Part};
use crate::model::text::Text;

pub struct Discard<'a> {
    pub kind: Kind<'a>,
    /// Its pathspecs. With none, it takes the whole repository; `git clean` takes its directory.
    pub paths: Vec<&'a Text>,
    /// All of its options are known here. If not, it may reach any file, and is never taken to lose nothing.
    pub is_understood: bool,
}

pub enum Kind<'a> {
    /// It overwrites files from the index, which keeps what is staged: `git restore`.
    FromIndex,
    /// The same, if its one operand is no branch: `git checkout README.md`.
    BranchOrPath,
    /// It overwrites files from a commit, and with `with_index` what is staged too.
    FromCommit {
        revision: &'a Text,
        with_index: bool,
    },
    /// `git checkout a b`, where `a` is a commit or one more path.
    FromCommitOrIndex {
        first: &'a Text,
    },
    /// It also moves the branch. `--merge` keeps edits that are not staged, or else refuses.
    Reset {
        revision: &'a Text,
        keeps_edits: bool,
    },
    /// It gives up a merge, a rebase or the like, with the conflicts that were resolved so far.
    Abort {
        keeps_edits: bool,
    },
    /// `git rm`.
    Remove,
    Clean {
        options: Vec<String>,
    },
    /// One stash, or all.
    Stashes {
        only: Option<&'a Text>,
    },
    Worktree {
        folder: &'a Text,
    },
    Submodules,
}

const HEAD: &Text = Text::new("HEAD");

impl<'a> Discard<'a> {
    /// `earlier` has the parts before it, where the `git diff -R` of `git diff -R | git apply` is.
    pub fn of(invocation: &'a Invocation, earlier: &'a [Part]) -> Option<Self> {
        if invocation.program == "patch" {
            return Self::of_patch(invocation, earlier, false);
        }
        let git = GitCommand::of(invocation).filter(|git| !git.has("-h|--help|--dry-run"))?;
        let operands = git.operands();
        let revision = operands.first().copied().unwrap_or(HEAD);
        let whole = FromWords { git, paths: Vec::new() };
        let named = FromWords { git, paths: operands.clone() };
        Some(match (git.subcommand, revision.encoded()) {
            ("checkout", _) => return Self::of_checkout(git),
            ("restore", _) if git.has("--worktree") || !git.has("--staged") => {
                let with_index = git.has("--staged");
                let kind = match git.value("--source").or(with_index.then_some(HEAD)) {
                    Some(revision) => Kind::FromCommit { revision, with_index },
                    None => Kind::FromIndex,
                };
                named.discard(kind, "--staged|--worktree|--source|--ours|--theirs")
            }
            ("switch", _) if git.has("--force") => {
                whole.discard(Kind::FromCommit { revision, with_index: true }, "--force|--create|--detach")
            }
            ("reset", _) if git.has("--hard|--merge") => {
                whole.discard(Kind::Reset { revision, keeps_edits: !git.has("--hard") }, "--hard|--merge")
            }
            ("read-tree", _) if git.has("--reset") && git.has("-u") => {
                let mut discard = whole.discard(Kind::FromCommit { revision, with_index: true }, "--reset|-u");
                discard.is_understood &= operands.len() == 1;
                discard
            }
            ("checkout-index", _) if git.has("-f|--force") && !git.has("--prefix") => {
                named.discard(Kind::FromIndex, "-f|--force|-a|--all|-u|--index")
            }
            ("rm", _) if git.has("--force|-r") && !git.has("--cached") => {
                named.discard(Kind::Remove, "--force|-r|--ignore-unmatch")
            }
            ("clean", _) => named.discard(Kind::Clean { options: clean_options(git) }, "--force|-d|-x|-X|--exclude"),
            ("apply", _) if git.has("--apply") || !git.has("--cached|--check|--stat|--numstat|--summary") => {
                return Self::of_patch(invocation, earlier, git.has("--reverse"));
            }
            ("merge" | "cherry-pick" | "revert", _) if git.has("--abort|--skip") => {
                whole.discard(Kind::Abort { keeps_edits: true }, "--abort|--skip")
            }
            ("rebase" | "am", _) if git.has("--abort|--skip") => {
                whole.discard(Kind::Abort { keeps_edits: false }, "--abort|--skip")
            }
            ("stash", "clear") => whole.discard(Kind::Stashes { only: None }, ""),
            ("stash", "drop") => {
                whole.discard(Kind::Stashes { only: Some(operands.get(1).copied().unwrap_or(Text::new("0"))) }, "")
            }
            ("worktree", "remove") if git.has("--force") => {
                whole.discard(Kind::Worktree { folder: operands.get(1)? }, "--force")
            }
            ("submodule", "deinit") if git.has("--force") => {
                FromWords { git, paths: operands.get(1..)?.to_vec() }.discard(Kind::Submodules, "--force|--all")
            }
            _ => return None,
        })
    }

    fn of_checkout(git: GitCommand<'a>) -> Option<Self> {
        let (before, after) = git.operands_around_dashes();
        let names_branch = git.has("-b|-B|--orphan|--detach|--track");
        let takes_side = git.has("--ours|--theirs");
        let (kind, paths) = match (before.as_slice(), after.is_empty()) {
            _ if takes_side => (Kind::FromIndex, git.operands()),
            ([], false) => (Kind::FromIndex, after),
            ([revision, ..], false) => (Kind::FromCommit { revision, with_index: true }, after),
            ([first, _, ..], true) if !names_branch => (Kind::FromCommitOrIndex { first }, before.clone()),
            ([first], true) if git.has("--force") && !names_branch => {
                (Kind::FromCommitOrIndex { first }, before.clone())
            }
            _ if git.has("--force") => {
                (Kind::FromCommit { revision: before.first().copied().unwrap_or(HEAD), with_index: true }, Vec::new())
            }
            ([_], true) if !names_branch => (Kind::BranchOrPath, before.clone()),
            _ => return None,
        };
        Some(FromWords { git, paths }.discard(kind, "--force|--ours|--theirs|-b|--detach"))
    }

    /// A patch takes changes back if it is applied in reverse, or if git made it in reverse.
    fn of_patch(invocation: &'a Invocation, earlier: &'a [Part], is_applied_in_reverse: bool) -> Option<Self> {
        let latest_diff = earlier.iter().rev().find_map(|part| match &part.action {
            Action::Run(run) => GitCommand::of(run).filter(|git| git.subcommand.starts_with("diff")),
            _ => None,
        });
        let is_made_in_reverse = latest_diff.is_some_and(|diff| diff.has("-R"));
        if !is_applied_in_reverse && !is_made_in_reverse {
            return None;
        }
        let is_piped = invocation.input.origins.iter().any(|origin| origin.spelled().starts_with("git diff"));
        let same_place = |diff: &GitCommand| diff.invocation.directories == invocation.directories;
        let diff = latest_diff.filter(|diff| is_piped && invocation.paths.is_empty() && same_place(diff));
        let paths = diff.map(|diff| diff.operands_around_dashes().1).unwrap_or_default();
        // `patch` has its own rule, so only a loss that is found matters there.
        let git = GitCommand::of(invocation);
        let is_understood = git.is_some_and(|git| git.has_only("--reverse|--apply|--index|--3way|--whitespace"));
        let kind = Kind::FromCommit { revision: HEAD, with_index: git.is_some_and(|git| git.has("--index|--3way")) };
        Some(Self { kind, paths, is_understood })
    }

    /// Whether it can only take changes away, and so gives a later discard nothing more to lose.
    pub fn only_tidies(&self) -> bool {
        match self.kind {
            Kind::FromCommit { revision, .. } | Kind::Reset { revision, .. } => revision == HEAD,
            Kind::FromIndex | Kind::Remove | Kind::Clean { .. } => true,
            _ => false,
        }
    }
}

struct FromWords<'a> {
    git: GitCommand<'a>,
    paths: Vec<&'a Text>,
}

impl<'a> FromWords<'a> {
    fn discard(self, kind: Kind<'a>, known_options: &str) -> Discard<'a> {
        let mut values = self.git.flags().filter_map(|flag| flag.value.as_deref());
        let has_holes = self.paths.iter().any(|path| path.has_holes()) || values.any(Text::has_holes);
        Discard { kind, paths: self.paths, is_understood: self.git.has_only(known_options) && !has_holes }
    }
}

/// The options that choose what is cleaned. A second `-f` takes nested repositories too.
fn clean_options(git: GitCommand) -> Vec<String> {
    let mut options = Vec::new();
    for flag in git.flags() {
        options.extend(["-f", "-d", "-x", "-X"].into_iter().filter(|name| is_named(flag, name)).map(String::from));
        if let Some(pattern) = flag.value.as_deref().and_then(Text::known).filter(|_| is_named(flag, "--exclude")) {
            options.push(format!("--exclude={pattern}"));
        }
    }
    options
}
