//! From a word as written to the words that a program receives.

use std::rc::Rc;

use super::braces::{self, Atom};
use super::reader::Reader;
use super::state::{State, unknown_list};
use crate::analysis::syntax::{self, Piece, Span, is_name};
use crate::base::limits;
use crate::model::parts::Scrutiny;
use crate::model::text::{Hole, TextBuf};
use crate::model::word::{self, Word};

/// What a process substitution is replaced with.
pub const PIPE_PATH: &str = "/dev/fd/63";

/// What the `(…)` in `declare a=(…)` is replaced with. Nothing else expands to these two holes side by side.
pub fn listed_array() -> TextBuf {
    TextBuf::from(Hole::Below) + Hole::Any
}

/// The words built so far.
pub struct Fields {
    done: Vec<Word>,
    current: Option<Word>,
    /// Unquoted expansions are split and globbed: not in an assignment, a here-doc or `[[ ]]`.
    pub splits: bool,
    /// Where they split is not known, as when `IFS` has been set.
    custom_separators: bool,
    /// The word is an argument, in which a tilde also expands after `name=`.
    is_argument: bool,
    /// The current word holds a `[`.
    opens_class: bool,
    /// The current word holds a `"$@"` of nothing, so it is no word if the rest of it is empty.
    pub may_vanish: bool,
}

impl Fields {
    pub fn push(&mut self, word: &Word) {
        self.current.get_or_insert_default().append(word);
    }

    fn push_text(&mut self, text: &str, quoted: bool) {
        let current = self.current.get_or_insert_default();
        current.text.push(text);
        self.opens_class |= text.contains('[');
        let closes_class = self.opens_class && text.contains(']');
        current.globbed |= self.splits && !quoted && (text.contains(['*', '?']) || closes_class);
    }

    /// Adds the value of an expansion.
    pub fn push_value(&mut self, value: &Word, quoted: bool) {
        if quoted || !self.splits {
            return self.push(value);
        }
        let is_guess = value.text.holds_guess();
        let obscured = (self.custom_separators || is_guess).then(|| value.obscured());
        let value = obscured.as_ref().unwrap_or(value);
        let spread = value.text.spread();
        for (position, text) in spread.encoded().split([' ', '\t', '\n']).enumerate() {
            if self.done.len() > limits::WORDS.most {
                return;
            } else if position > 0 {
                self.end_word();
            }
            if !text.is_empty() {
                self.push(&value.with_text(""));
                self.push_text(text, false);
            }
        }
    }

    pub fn has_begun_word(&self) -> bool {
        self.splits && self.current.as_ref().is_some_and(|word| !word.text.is_empty())
    }

    fn is_at_word_start(&self) -> bool {
        self.current.as_ref().is_none_or(|word| word.text.is_empty())
    }

    /// Ends one element of an array, before the next.
    pub fn separate(&mut self) {
        if self.splits { self.end_word() } else { self.push_text(" ", true) }
    }

    fn end_word(&mut self) {
        let may_vanish = std::mem::take(&mut self.may_vanish);
        match self.current.take() {
            Some(word) if may_vanish && !word.text.has_known_part() => {
                self.done.extend([word.obscured(), word.obscured()])
            }
            word => self.done.extend(word),
        }
        self.opens_class = false;
    }
}

impl Reader<'_> {
    fn fields(&self, splits: bool) -> Fields {
        let custom_separators = self.state.variables.contains_key("IFS");
        Fields {
            done: Vec::new(),
            current: None,
            splits,
            custom_separators,
            is_argument: false,
            opens_class: false,
            may_vanish: false,
        }
    }

    /// Expands a command's word into any number of words.
    pub fn expand(&mut self, word: &syntax::WrittenWord) -> Vec<Word> {
        self.expand_listed(word, true)
    }

    fn expand_listed(&mut self, word: &syntax::WrittenWord, is_argument: bool) -> Vec<Word> {
        let mut fields = self.fields(true);
        // Bash does not split `$x$` into words as it does `$x`, so where such a word splits is left unknown.
        let mut after_expansion =
            word.pieces.iter().skip_while(|piece| matches!(piece, Piece::Bare(_) | Piece::Quoted(_)));
        fields.custom_separators |=
            after_expansion.any(|piece| matches!(piece, Piece::Bare(text) if text.contains('$')));
        if self.budget.is_exhausted() {
            return Vec::new();
        } else if !braces::has_braces(&word.pieces) {
            fields.is_argument = is_argument;
            self.pieces(&word.pieces, &word.span, &mut fields);
        } else {
            self.braced(word, &mut fields);
        }
        fields.end_word();
        self.budget.within(&limits::WORDS, fields.done.len());
        self.budget.spend(fields.done.len() * size_of::<Word>());
        fields.done
    }

    fn braced(&mut self, word: &syntax::WrittenWord, fields: &mut Fields) {
        let mut steps = 0;
        let alternatives = braces::expand(&word.pieces, &mut steps);
        self.budget.within(&limits::BRACES, steps);
        self.budget.spend(steps * size_of::<Atom>());
        if let Some(alternatives) = alternatives {
            alternatives.iter().for_each(|atoms| self.atoms(atoms, &word.span, fields));
        } else {
            self.unknown(&word.span, "these braces mix with another expansion");
            self.pieces(&word.pieces, &word.span, fields);
        }
    }

    /// Expands into exactly one word.
    pub fn expand_unsplit(&mut self, pieces: &[Piece], span: &Span) -> Word {
        let mut fields = self.fields(false);
        self.pieces(pieces, span, &mut fields);
        fields.current.unwrap_or_default()
    }

    /// Expands `name=value` as an argument of `export` or its kin.
    pub fn expand_declared(&mut self, word: &syntax::WrittenWord) -> Word {
        let mut fields = Fields { is_argument: true, ..self.fields(false) };
        self.pieces(&word.pieces, &word.span, &mut fields);
        fields.current.unwrap_or_default()
    }

    fn atoms(&mut self, atoms: &[Atom], span: &Span, fields: &mut Fields) {
        let runs = atoms.chunk_by(|one, next| matches!((one, next), (Atom::Bare(_), Atom::Bare(_))));
        let count = runs.clone().count();
        for (position, run) in runs.enumerate() {
            if let [Atom::Other(piece)] = run {
                self.piece(piece, span, fields);
            } else {
                let text: String =
                    run.iter().filter_map(|atom| if let Atom::Bare(bare) = atom { Some(bare) } else { None }).collect();
                if fields.is_at_word_start() {
                    self.check_zsh_word_start(&text, position == 0, position + 1 == count, span);
                }
                self.bare(&text, position == 0, position + 1 == count, fields);
            }
        }
        fields.end_word();
    }

    pub fn pieces(&mut self, pieces: &[Piece], span: &Span, fields: &mut Fields) {
        for (position, piece) in pieces.iter().enumerate() {
            match piece {
                Piece::Bare(text) => {
                    let is_last = position + 1 == pieces.len();
                    // The parser has looked at the first piece.
                    if position > 0 && fields.is_at_word_start() {
                        self.check_zsh_word_start(text, false, is_last, span);
                    }
                    self.bare(text, position == 0, is_last, fields);
                }
                other => self.piece(other, span, fields),
            }
        }
    }

    /// Adds unquoted text, expanding a tilde at the start of a word or of an assignment's value.
    fn bare(&mut self, text: &str, is_first: bool, is_last: bool, fields: &mut Fields) {
        self.budget.spend(text.len());
        if !text.contains('~') {
            return fields.push_text(text, false);
        }
        let is_named =
            |name: &str| is_first && fields.is_argument && !name.is_empty() && is_name(name.trim_end_matches('+'));
        let assigned = text.split_once('=').filter(|(name, _)| is_named(name));
        let (name, value) = text.split_at(assigned.map_or(0, |(name, _)| name.len() + 1));
        fields.push_text(name, false);
        let is_list = assigned.is_some() || !fields.splits;
        for (position, entry) in value.split_inclusive(|mark| is_list && mark == ':').enumerate() {
            let end = entry.find(['/', ':']).or(is_last.then_some(entry.len()));
            let prefix = end.filter(|_| is_first || position > 0).map(|end| entry.split_at(end));
            match prefix.and_then(|(prefix, rest)| Some((self.tilde(prefix.strip_prefix('~')?)?, rest))) {
                Some((folder, rest)) => {
                    fields.push(&folder);
                    fields.push_text(rest, false);
                }
                None => fields.push_text(entry, false),
            }
        }
    }

    fn tilde(&self, user: &str) -> Option<Word> {
        let homes = self.site.home.rsplit_once('/').map(|(homes, _)| homes).filter(|homes| !homes.is_empty());
        match user {
            "" => Some(self.state.first("HOME")),
            "+" => self.lookup("PWD").first().cloned(),
            _ if user == word::base_name(&self.site.home) => Some(Word::new(&self.site.home)),
            "root" => Some(Word::new("/root")),
            _ if is_name(&user.replace(['-', '.'], "_")) && user != "-" => {
                Some(Word::new(format!("{}/{user}", homes.unwrap_or("/home"))))
            }
            _ if user.trim_start_matches(['+', '-']).bytes().all(|digit| digit.is_ascii_digit()) => Some(Word::any()),
            _ => None,
        }
    }

    fn piece(&mut self, piece: &Piece, span: &Span, fields: &mut Fields) {
        match piece {
            Piece::Bare(text) => fields.push_text(text, false),
            Piece::Quoted(text) => {
                self.budget.spend(text.len());
                fields.push_text(text, true);
            }
            Piece::Parameter { parameter, quoted } => {
                self.nested(|reader| reader.parameter(parameter, *quoted, span, fields));
            }
            Piece::Substitution { body, quoted } => self.substitute(*quoted, fields, |reader| reader.list(body)),
            Piece::Backticks { body, span, quoted } => {
                let source = self.inner_source(body, span, Scrutiny::Full);
                self.substitute(*quoted, fields, |reader| reader.in_source(source, Self::whole_source));
            }
            Piece::Process { body, writes } => {
                let input = if *writes { Rc::new(Word::any()) } else { Rc::clone(&self.input) };
                let outer_input = std::mem::replace(&mut self.input, input);
                let printed = self.capture(|reader| reader.list(body));
                self.input = outer_input;
                fields.push(&Word { origins: printed.origins.clone(), ..Word::new(PIPE_PATH) });
                self.last_pipe = printed;
            }
            Piece::Arithmetic(expression) => {
                self.nested(|reader| reader.arithmetic(expression, span));
                fields.push(&Word::new(Hole::Number));
            }
            Piece::Array(elements) => {
                fields.push(&Word::join(&self.array(elements, span), "").with_text(listed_array()))
            }
        }
    }

    fn substitute(&mut self, quoted: bool, fields: &mut Fields, body: impl FnOnce(&mut Self) -> State) {
        let printed = self.capture(body);
        fields.push_value(&printed.with_text(printed.text.trim_end_matches('\n')), quoted);
    }

    /// The values of `(…)`. Subscripts leave their order unknown.
    pub fn array(&mut self, elements: &[(Option<Vec<Piece>>, syntax::WrittenWord)], span: &Span) -> Vec<Word> {
        let mut values = Vec::new();
        for (subscript, word) in elements {
            subscript.iter().for_each(|subscript| self.subscript(subscript, span));
            values.extend(self.expand_listed(word, false));
        }
        let is_listed = elements.iter().all(|(subscript, _)| subscript.is_none());
        if is_listed { values } else { unknown_list(&values) }
    }
}
