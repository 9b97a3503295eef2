//! How much a prefix of a command would allow, as `rules/proposals.toml` has it.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::wildcard;
use crate::model::built_in;
use crate::model::schema::Strings;

/// The built-in list of the words that a rule for a whole program leaves out.
pub const NEEDS_A_LOOK: &str = "needs-a-look";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Lists {
    runs_anything: Vec<String>,
    by_arguments: Vec<String>,
    publishes: Vec<String>,
    groups: Vec<String>,
}

#[expect(clippy::expect_used, reason = "the text is compiled in, and the tests read it")]
static LISTS: LazyLock<Lists> =
    LazyLock::new(|| toml::from_str(include_str!("../../rules/proposals.toml")).expect("valid built-in data"));

/// Whether a command that starts with just these words can run any other.
pub fn runs_anything(words: &[&str]) -> bool {
    is_listed(&LISTS.runs_anything, words)
}

pub fn goes_by_arguments(words: &[&str]) -> bool {
    is_listed(&LISTS.by_arguments, words)
}

/// Whether `text` speaks of publishing or deploying: `npm run deploy:web`, `./release.sh`, `pushFiles`.
pub fn publishes(text: &str) -> bool {
    let is_listed = |piece: &str| LISTS.publishes.iter().any(|own| own.eq_ignore_ascii_case(piece));
    let by_case = |piece: &str| {
        let starts = piece.match_indices(char::is_uppercase).map(|(start, _)| start);
        let edges: Vec<usize> = [0].into_iter().chain(starts).chain([piece.len()]).collect();
        edges.iter().zip(edges.iter().skip(1)).any(|(start, end)| piece.get(*start..*end).is_some_and(is_listed))
    };
    text.split(|letter: char| !letter.is_alphabetic()).any(|piece| is_listed(piece) || by_case(piece))
}

pub fn needs_a_look() -> Strings {
    Strings(built_in::list(NEEDS_A_LOOK).unwrap_or_default())
}

/// Whether these words only name a group of subcommands.
pub fn is_group(words: &[&str]) -> bool {
    is_listed(&LISTS.groups, words)
}

fn is_listed(list: &[String], words: &[&str]) -> bool {
    let fits = |entry: &String| {
        entry.split(' ').count() == words.len()
            && entry.split(' ').zip(words).all(|(own, text)| wildcard::matches(own, text))
    };
    list.iter().any(fits)
}
