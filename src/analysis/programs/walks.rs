//! From a description's `walk` and `search` to the files that one command takes.

use std::rc::Rc;

use super::arguments::Scan;
use super::pathspecs;
use crate::model::reach::{Choice, Filter, Listing, Search, Selection};
use crate::model::schema::{Description, Role, Searching, Strings, Syntax, Walk};
use crate::model::site::FileKind;
use crate::model::text::{Hole, TextBuf};
use crate::model::word::{Origin, Word};

/// Past this many programs in a row, a list stands for all that lies below its root.
const MOST_STAGES: usize = 8;

/// How a command reads its operands.
#[derive(Debug)]
pub struct Reading {
    pub selection: Rc<Selection>,
    /// The positions of options' values, which it reads in the plain way.
    pub values: Vec<usize>,
    /// The variable that names a file of more options.
    pub settings: Option<String>,
    pub takes_pathspecs: bool,
    /// An operand may be a commit, which stands for all its files: `git grep KEY HEAD`.
    pub searches_commits: bool,
    pub copies: bool,
    /// It prints only the differences between files that both of its trees have.
    pub compares: bool,
    /// The lines of its input that it passes on, if it passes no others.
    pub line_filter: Option<Search>,
}

/// A command, for the questions that a description asks about its options.
pub struct Given<'a> {
    pub scan: &'a Scan<'a>,
    pub words: &'a [Word],
}

impl Given<'_> {
    /// Whether one of `terms` holds: `always`, the name that the program was called by, or flags such as `-u -u`.
    pub fn has(&self, terms: &Strings) -> bool {
        let called = self.words.first().map(|program| program.text.base_name().encoded());
        terms.strs().any(|term| {
            let is_given = |flag: &str| self.count(flag) >= term.split(' ').filter(|own| *own == flag).count();
            term == "always" || Some(term) == called || term.split(' ').all(is_given)
        })
    }

    fn count(&self, flag: &str) -> usize {
        let (name, value) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let named = self.scan.flags.iter().filter(|own| !own.is_global && own.names.iter().any(|own| own == name));
        named.filter(|own| value.is_none_or(|value| own.value.as_ref().is_some_and(|own| own.could_be(value)))).count()
    }

    /// Like [`Self::has`], for spellings that rules take as one flag although they differ: grep's `-r` and `-R`.
    fn has_spelled(&self, terms: &Strings) -> bool {
        let is_typed = |term: &str, word: &str| match (term.strip_prefix("--"), word.strip_prefix("--")) {
            (Some(long), Some(typed)) => !typed.is_empty() && long.starts_with(typed),
            (None, None) => word.contains(term.trim_start_matches('-')),
            _ => false,
        };
        let typed = |term: &str| self.words.iter().skip(1).any(|word| is_typed(term, word.text.encoded()));
        terms.strs().any(|term| term == "always" || (self.count(term) > 0 && typed(term)))
    }

    /// The values of these options, each with its position.
    pub fn values(&self, options: &Strings) -> Vec<(usize, &Word)> {
        let is_wanted = |spellings: &str| spellings.split(' ').any(|name| options.strs().any(|own| own == name));
        self.scan
            .values
            .iter()
            .filter(|value| is_wanted(value.spellings))
            .map(|value| (value.at, &value.word))
            .collect()
    }

    /// The positions of the operands that continue the value at `at`: `b` and `c` in `zip -x a b c`.
    pub fn continuing(&self, at: usize) -> impl Iterator<Item = usize> {
        (at + 1..).take_while(|next| self.scan.positions.binary_search(next).is_ok())
    }

    /// Whether an option for context has no value joined to it, and the first operand is a number that could be one.
    pub fn may_have_spaced_context(&self, description: &Description) -> bool {
        let Some(searching) = &description.search else { return false };
        let mut bare_flags = self.scan.flags.iter().filter(|flag| flag.value.is_none());
        let first_operand = self.scan.positions.first().and_then(|at| self.words.get(*at));
        first_operand.is_some_and(Word::is_number)
            && bare_flags.any(|flag| flag.names.iter().any(|name| searching.context.contains(name)))
    }

    pub fn reading(&self, description: &Description) -> Option<Reading> {
        let walk = description.walk.as_ref()?;
        let mut selection = self.selection(walk);
        if walk.pathspecs {
            let has_pattern = description.search.as_ref().is_some_and(|own| self.values(&own.patterns).is_empty());
            let operands = self.scan.positions.iter().skip(has_pattern.into()).filter_map(|at| self.words.get(*at));
            pathspecs::narrow(&mut selection, &operands.collect::<Vec<_>>());
        }
        let mut line_filter = None;
        if let Some(searching) = &description.search {
            let search = self.search(searching);
            if searching.in_names {
                selection.name = search;
            } else {
                line_filter = search.clone().filter(|_| !self.has(&searching.context));
                selection.content = search;
            }
        }
        // `ls` and `fd` print folders too.
        selection.takes_any_kind = description.search.as_ref().map_or(walk.shallow, |searching| searching.in_names);
        Some(Reading {
            selection: Rc::new(selection),
            values: self.scan.values.iter().map(|value| value.at).collect(),
            settings: walk.settings.clone(),
            takes_pathspecs: walk.pathspecs,
            searches_commits: description.search.is_some() && description.operands.roles.contains(&Role::Revision),
            copies: walk.copies,
            compares: self.has(&walk.compares) && !self.has(&walk.one_sided),
            line_filter,
        })
    }

    fn selection(&self, walk: &Walk) -> Selection {
        let given_depth = self.values(&walk.depth).last().and_then(|(_, depth)| depth.known()?.parse().ok());
        let mut selection = Selection {
            most_depth: if self.has(&walk.when) { given_depth } else { Some(usize::from(walk.shallow)) },
            follows_links: self.has_spelled(&walk.follows),
            skips_untracked: walk.untracked.as_ref().is_some_and(|flags| !self.has(flags)),
            leave_out: walk.leave_out.clone(),
            is_positional: walk.positional,
            ..Selection::default()
        };
        if self.has(&walk.unsure) {
            return selection;
        }
        selection.skips_hidden = walk.hidden.as_ref().is_some_and(|flags| !self.has(flags));
        let is_ignoring = walk.ignoring.as_ref().is_none_or(|flags| self.has(flags)) && !self.has(&walk.not_ignoring);
        if is_ignoring || selection.skips_untracked {
            selection.ignore_files = walk.ignore_files.to_vec();
        }
        self.add_filters(walk, &mut selection);
        self.add_types(walk, &mut selection);
        selection
    }

    fn add_filters(&self, walk: &Walk, selection: &mut Selection) {
        let (file, folder) = (Some(FileKind::File), Some(FileKind::Folder));
        let lists = self.values(&walk.lists);
        let mut given = Vec::new();
        for (options, kind, choice) in [
            (&walk.only, file, Choice::Keep),
            (&walk.keep, None, Choice::Keep),
            (&walk.skip, None, Choice::Skip),
            (&walk.skip_files, file, Choice::Skip),
            (&walk.skip_folders, folder, Choice::Skip),
            (&walk.globs, None, Choice::Force),
        ] {
            for (at, word) in self.values(options) {
                let more = self.continuing(at).take_while(|_| lists.iter().any(|(own, _)| *own == at));
                let words = [word].into_iter().chain(more.filter_map(|next| self.words.get(next)));
                given.extend(words.map(|word| (at, &word.text, kind, choice)));
            }
        }
        // tar holds a filter only against the operands after it.
        let first_operand = self.scan.positions.first().filter(|_| walk.positional);
        given.retain(|(at, ..)| first_operand.is_none_or(|first| at < first));
        given.sort_by_key(|(at, ..)| *at);
        for (_, text, kind, choice) in given {
            let negated = text.strip_prefix('!').filter(|_| choice == Choice::Force);
            let (text, choice) = negated.map_or((&**text, choice), |glob| (glob, Choice::Skip));
            if choice != Choice::Skip || !text.has_holes() {
                let glob = text.known().unwrap_or("*").into();
                selection.filters.push(Filter { glob, style: walk.style, kind, choice });
            }
        }
        let first_for_files = selection.filters.iter().find(|filter| filter.kind == file);
        selection.needs_filter = first_for_files.is_some_and(|filter| filter.choice == Choice::Keep)
            || selection.filters.iter().any(|filter| filter.choice == Choice::Force);
        if !walk.first_wins {
            selection.filters.reverse();
        }
    }

    fn add_types(&self, walk: &Walk, selection: &mut Selection) {
        let globs_of = |(_, name): (usize, &Word)| walk.type_globs.get(name.known()?).cloned();
        let by_extension =
            |(_, extension): (usize, &Word)| Some(format!("*.{}", extension.known()?.trim_start_matches('.')));
        let filter =
            |glob: &str, choice| Filter { glob: glob.into(), style: walk.style, kind: Some(FileKind::File), choice };
        for globs in self.values(&walk.not_types).into_iter().filter_map(globs_of) {
            selection.filters.extend(globs.split(' ').next().map(|glob| filter(glob, Choice::Skip)));
        }
        let types = self.values(&walk.types).into_iter().map(globs_of);
        // A type that the description does not know could be any file.
        let wanted: Option<Vec<String>> =
            types.chain(self.values(&walk.extensions).into_iter().map(by_extension)).collect();
        for globs in wanted.unwrap_or_default() {
            selection.filters.extend(globs.split(' ').map(|glob| filter(glob, Choice::Keep)));
            selection.needs_filter = true;
        }
    }

    /// `None` if any line could be printed.
    fn search(&self, searching: &Searching) -> Option<Search> {
        let mut words: Vec<&Word> = self.values(&searching.patterns).into_iter().map(|(_, word)| word).collect();
        if words.is_empty() {
            words.push(self.words.get(*self.scan.positions.first()?)?);
            // After an option that is not described, the first operand may be its value and not the pattern.
            let first_operand = self.scan.operands.iter().rev().nth(self.scan.positions.len() - 1)?;
            // GNU's grep takes the number in `--context 3` as a value, and BSD's does not.
            if first_operand.may_be_value || first_operand.text.is_number() {
                words.extend(
                    self.scan.positions.get(1).and_then(|at| self.words.get(*at)).filter(|next| !is_path(next)),
                );
            }
        }
        let patterns: Vec<String> =
            words.iter().map(|word| word.text.known().map(String::from)).collect::<Option<_>>()?;
        let syntaxes = [
            (&searching.fixed, Syntax::Fixed),
            (&searching.extended, Syntax::Extended),
            (&searching.perl, Syntax::Perl),
        ];
        let mut chosen = syntaxes.iter().filter(|(flags, _)| self.has(flags)).map(|(_, syntax)| *syntax);
        let syntax = chosen.next().unwrap_or(searching.syntax);
        let is_inverted = self.has(&searching.invert);
        // A capital in `\W` does not make a search heed case.
        let has_capital = |pattern: &String| pattern.contains(char::is_uppercase) && !pattern.contains('\\');
        let is_smart = self.has(&searching.smart_case) && !patterns.iter().any(has_capital);
        if self.has(&searching.unsure) || chosen.next().is_some() || (is_smart && is_inverted) {
            return None;
        }
        Some(Search {
            patterns,
            syntax,
            ignores_case: is_smart || self.has(&searching.ignore_case),
            whole_words: self.has(&searching.words),
            whole_lines: self.has(&searching.lines),
            is_inverted,
            spans_lines: self.has(&searching.multiline),
        })
    }
}

/// Whether the word is plainly a place to search, and no pattern.
fn is_path(word: &Word) -> bool {
    word.globbed || word.text == "." || word.text == ".." || word.text.contains('/')
}

/// Marks `found`, the stand-ins for what a program prints from `root`, with the way in which it chooses them.
pub fn note_listing(found: &mut [Word], root: &Word, selection: &Rc<Selection>) {
    let stand_ins: Vec<TextBuf> = found.iter().map(|word| word.text.clone()).collect();
    let mut earlier: Vec<Listing> = root.listings().cloned().collect();
    if earlier.is_empty() && !root.text.contains(Hole::Any) {
        let (stand_ins, stages) = Default::default();
        earlier.push(Listing { stand_ins, root: root.text.clone(), is_root_globbed: root.globbed, stages });
    }
    if earlier.iter().any(|listing| listing.stages.len() >= MOST_STAGES) {
        return;
    }
    for listing in earlier {
        let origin =
            Origin::Listing(Rc::new(Listing { stand_ins: stand_ins.clone(), ..listing.followed_by(selection) }));
        found.iter_mut().for_each(|word| word.add_origins(std::slice::from_ref(&origin)));
    }
}

/// The list `paths` after a program has kept only the lines that match, as in `find . | grep -v test`.
pub fn filtered(paths: &Word, search: &Search) -> Word {
    let stage = Rc::new(Selection { path: Some(search.clone()), takes_any_kind: true, ..Selection::of_operands() });
    let mut kept = paths.clone();
    for origin in &mut kept.origins {
        if let Origin::Listing(listing) = origin
            && listing.stages.len() < MOST_STAGES
        {
            *listing = Rc::new(listing.followed_by(&stage));
        }
    }
    kept
}
