//! Reading one word that is an option, or a cluster of them, with its value.

use super::{Scan, Tail, Value};
use crate::analysis::programs::negation;
use crate::analysis::programs::options::{Declared, Takes};
use crate::analysis::programs::unlisted::{self, Unlisted};
use crate::model::parts::{Flag, Standing};
use crate::model::schema::Role;
use crate::model::text::{Hole, Text};
use crate::model::word::Word;

impl<'a> Scan<'a> {
    /// Reads the option at `at`, and gives the position of the last word that belongs to it.
    pub(super) fn option(&mut self, at: usize, word: &Word, words: &[Word]) -> usize {
        if let (Some(value), Some(declared)) = (word.text.strip_prefix('+'), self.scope.find("+")) {
            return self.take(at, "+", Some(declared), Some(word.with_text(value)), words);
        }
        let single_dash = self.scope.any(|own| own.single_dash);
        let text = word.text.encoded();
        let (name, joined) = text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
        let name = name.strip_prefix('-').filter(|rest| single_dash && rest.starts_with('-')).unwrap_or(name);
        let declared = self.scope.find(name).or_else(|| self.scope.find_abbreviated(name));
        let declared = declared.or_else(|| single_dash.then(|| self.scope.find(&format!("-{name}"))).flatten());
        // The `x` of `tar x` is a cluster of one letter, with no dash.
        let is_count =
            !name.starts_with(char::is_alphabetic) && name.bytes().skip(1).all(|digit| digit.is_ascii_digit());
        if !(declared.is_some() || single_dash || name.starts_with("--") || is_count) {
            return self.cluster(at, word, words);
        }
        let joined = joined.map(|value| word.with_text(value));
        if declared.is_none() && !is_count && !self.takes_back(name) {
            // Compilers join values to single letters although their long options have one dash too: `-o../x`, `-DX=1`.
            let (letter, rest) = text.split_at_checked(2).filter(|_| !text.starts_with("--")).unwrap_or_default();
            let valued = self.scope.find(letter).filter(|own| matches!(own.takes, Takes::Value(_) | Takes::Attached));
            let is_path = rest.starts_with(['/', '.', '~']);
            if let Some(Declared { spellings, takes: Takes::Value(role @ Role::Override) }) = valued {
                self.values.push(Value { at, spellings, role, word: word.with_text(rest) });
            }
            if is_path && valued.is_some() {
                return self.take(at, letter, valued, Some(word.with_text(rest)), words);
            } else if is_path {
                self.unlisted.push(Unlisted { at, name: letter.into(), joined: Some(word.with_text(rest)) });
            } else if valued.is_none() || letter.contains(char::is_lowercase) {
                self.unlisted.push(Unlisted { at, name: name.into(), joined: joined.clone() });
            }
        }
        self.take(at, name, declared, joined, words)
    }

    /// Whether `name` is the `--no-` form of a described option, which then no longer chooses a variant.
    fn takes_back(&mut self, name: &str) -> bool {
        let Some(plain) = negation::negated_name(name) else { return false };
        let (long, short) = (format!("--{plain}"), format!("-{plain}"));
        let found = self.scope.find(&long).or_else(|| self.scope.find(&short));
        let Some(option) = found.or_else(|| self.scope.find_abbreviated(&long)) else { return false };
        // Spellings that are listed together may be separate options, which no one word takes back: `--fix --apply`.
        if option.spellings.matches("--").count() <= 1 {
            option.spellings.split(' ').for_each(|spelling| _ = self.flag_names.remove(spelling));
        }
        true
    }

    fn cluster(&mut self, at: usize, word: &Word, words: &[Word]) -> usize {
        let letters = word.text.encoded().trim_start_matches(['-', '+']);
        // In `tar cfz a` and `bash -oe pipefail`, a letter's value is the next word even inside the cluster.
        let values_follow = letters.len() == word.text.len() || self.scope.any(|own| own.shell);
        let (mut last, mut has_unlisted_value) = (at, false);
        for (offset, letter) in letters.char_indices().take_while(|(_, letter)| *letter != '=').take(MOST_LETTERS) {
            let name = format!("-{letter}");
            let declared = self.scope.find(&name);
            let has_value = declared.is_some_and(|option| matches!(option.takes, Takes::Value(_) | Takes::Attached));
            let after = letters.get(offset + letter.len_utf8()..).unwrap_or_default();
            if declared.is_none() && !letter.is_ascii_digit() && !has_unlisted_value {
                let joined = unlisted::value_in_cluster(after).map(|value| word.with_text(value));
                has_unlisted_value = joined.is_some();
                self.unlisted.push(Unlisted { at, name: name.clone(), joined });
            }
            let rest = Some(after).filter(|rest| has_value && !values_follow && !rest.is_empty());
            last = self.take(last, &name, declared, rest.map(|rest| word.with_text(rest)), words);
            if has_value && !values_follow {
                if rest.is_some_and(|rest| Text::new(rest).is_computed()) {
                    self.open_flags.pop_if(|last| *last == at);
                }
                return last;
            }
        }
        if letters.len() > MOST_LETTERS {
            self.open_flags.push(at);
        }
        last
    }

    fn take(
        &mut self,
        at: usize,
        name: &str,
        declared: Option<Declared<'a>>,
        joined: Option<Word>,
        words: &[Word],
    ) -> usize {
        let takes = declared.map(|option| option.takes);
        let next = words.get(at + 1).filter(|next| match takes {
            Some(Takes::Value(_)) => joined.is_none(),
            // BSD spells an empty attached value as a word of its own: `sed -i ''`.
            Some(Takes::Attached) => joined.is_none() && (next.text.is_empty() || self.is_backup_suffix(next, words)),
            _ => false,
        });
        let last = at + if takes == Some(Takes::Pair) { 2 } else { usize::from(next.is_some()) };
        let value = joined.or_else(|| next.cloned());
        self.after_unknown = declared.is_none() && value.is_none();
        let is_local = declared.is_some() && self.scope.any(|own| own.local_options);
        self.harmless_globals &= is_local || takes == Some(Takes::Value(Role::Chdir));
        self.add_flag(name, declared, value.as_ref());
        if matches!(takes, Some(Takes::Unsafe | Takes::Value(Role::Unsafe))) {
            self.unsafe_option.get_or_insert_with(|| name.into());
        }
        if let (Some(Declared { spellings, takes: Takes::Value(role) }), Some(word)) = (declared, value) {
            if matches!(role, Role::Command | Role::Module) {
                self.tail = Some(Tail { at: last, role, first: word, by_option: true, is_uncertain: false });
            } else {
                self.values.push(Value { at: last, spellings, role, word });
            }
        }
        last
    }

    /// Whether `word` is the `.bak` of BSD's `sed -i .bak s/a/b/ file`. GNU's sed takes it for the script and fails, since no
    /// command is a dot. If an option could give the script, GNU's takes it for a file to edit.
    fn is_backup_suffix(&self, word: &Word, words: &[Word]) -> bool {
        let wants_script =
            self.positions.is_empty() && self.roles().is_some_and(|own| own.roles.first() == Some(&Role::Sed));
        let could_give_script = |word: &Word| {
            word.text.starts_with(Hole::Any)
                || (word.text.starts_with('-') && (word.text.contains(['e', 'f']) || word.text.has_holes()))
        };
        wants_script
            && word.known().is_some_and(|text| text.starts_with('.') && !text.contains('/'))
            && !words.iter().any(could_give_script)
    }

    pub(super) fn add_flag(&mut self, name: &str, declared: Option<Declared>, value: Option<&Word>) {
        let mut names: Vec<String> =
            declared.map_or(name, |option| option.spellings).split(' ').map(String::from).collect();
        if self.scope.any(|own| own.single_dash) {
            let other_form =
                |name: &String| name.strip_prefix("--").map_or(format!("-{name}"), |rest| format!("-{rest}"));
            names.extend(names.iter().map(other_form).collect::<Vec<_>>());
        }
        let value = value.map(|word| word.text.clone());
        let takes = declared.map(|option| option.takes);
        let is_off = !matches!(takes, Some(Takes::Value(_))) && value.as_deref().is_some_and(negation::may_turn_off);
        if is_off && takes == Some(Takes::Nothing) && value.as_ref().is_some_and(|value| *value == "false") {
            names.iter().for_each(|name| _ = self.flag_names.remove(name));
        } else {
            self.flag_names.extend(names.iter().cloned());
        }
        self.flags.push(Flag {
            names,
            value,
            is_global: false,
            standing: if is_off { Standing::Off } else { Standing::On },
        });
    }
}

/// A longer word that starts with a dash is text, or else counts as computed options.
const MOST_LETTERS: usize = 4096;
