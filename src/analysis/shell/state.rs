//! What is known of the shell at one point in the text.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::model::site::Site;
use crate::model::text::{Hole, TextBuf};
use crate::model::word::{Origin, Word};

/// The elements of an array; a plain variable has one.
pub type Value = Rc<[Word]>;

/// The name that the positional parameters are kept under.
pub const POSITIONAL: &str = "@";

/// Cheap to copy, since every branch takes a copy.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    /// What the text has assigned. Any other variable comes from the environment.
    pub variables: Rc<BTreeMap<Rc<str>, Value>>,
    /// The functions that are certainly defined.
    pub defined_functions: Rc<BTreeSet<Rc<str>>>,
    /// The directories that `pushd` has left, innermost last.
    pub directory_stack: Value,
    /// Every directory that the shell may be in.
    pub directories: Rc<[Directory]>,
    /// What has been printed, where a pipe, a substitution or a file receives it.
    pub printed: Option<Rc<Word>>,
    /// False after `exit`. What follows is still judged, but does not blur the values of other branches.
    pub reachable: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Directory {
    pub real: TextBuf,
    /// The path as `cd` was given it, which `cd ..` and `$PWD` go by.
    pub logical: TextBuf,
}

impl Directory {
    const MOST_ALTERNATIVES: usize = 8;

    pub fn unknown() -> Self {
        Self { real: TextBuf::from("/") + Hole::Any, logical: TextBuf::from("/") + Hole::Any }
    }

    /// The one that `cd` reaches by this absolute path.
    pub fn at(logical: &str, site: &Site) -> Self {
        Self { real: site.resolve("/", logical), logical: logical.into() }
    }

    /// The alternatives without repeats.
    pub fn any_of(alternatives: impl IntoIterator<Item = Self>) -> Rc<[Self]> {
        let mut distinct = Vec::new();
        for directory in alternatives {
            if directory == Self::unknown() || distinct.len() > Self::MOST_ALTERNATIVES {
                return [Self::unknown()].into();
            } else if !distinct.contains(&directory) {
                distinct.push(directory);
            }
        }
        distinct.into()
    }
}

impl State {
    pub fn at_start(site: &Site) -> Self {
        let cwd = Directory { real: (&site.cwd).into(), logical: (&site.cwd).into() };
        let cwd = if site.cwd_is_unknown { Directory::unknown() } else { cwd };
        let others = site.other_cwds.iter().map(|other| Directory::at(other, site));
        let mut state = Self {
            variables: Rc::default(),
            defined_functions: Rc::default(),
            directory_stack: Value::default(),
            directories: Directory::any_of([cwd].into_iter().chain(others)),
            printed: None,
            reachable: true,
        };
        state.set("HOME", [Word::new(&site.home)]);
        state.set("USER", [Word::new(Hole::Name)]);
        if let Some(tmpdir) = &site.tmpdir {
            // On macOS it ends in a slash, so people write `${TMPDIR}name`.
            let lost_slash =
                !tmpdir.ends_with('/') && site.variable("TMPDIR").is_some_and(|value| value.ends_with('/'));
            state.set("TMPDIR", [Word::new(if lost_slash { format!("{tmpdir}/") } else { tmpdir.clone() })]);
        }
        state
    }

    pub fn get(&self, name: &str) -> Value {
        self.variables.get(name).cloned().unwrap_or_else(|| [Word::from_origin(Origin::Variable(name.into()))].into())
    }

    /// What copying or comparing it counts against the limit on expansion.
    pub fn weight(&self) -> usize {
        (self.variables.len() + self.defined_functions.len()) * 16
    }

    pub fn first(&self, name: &str) -> Word {
        self.get(name).first().cloned().unwrap_or_default()
    }

    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        Rc::make_mut(&mut self.variables).insert(name.into(), value.into());
    }

    /// Sets a variable that may also have kept its value.
    pub fn blur(&mut self, name: &str, value: &[Word]) {
        self.set(name, either_value(&self.get(name), value));
    }

    /// Puts a variable back as it was in `earlier`.
    pub fn restore(&mut self, name: &str, earlier: &State) {
        match earlier.variables.get(name) {
            Some(value) => self.set(name, Rc::clone(value)),
            None => drop(Rc::make_mut(&mut self.variables).remove(name)),
        }
    }

    /// Forgets what a sourced file may have changed, or a new shell may not inherit. What every shell starts with stays known.
    pub fn forget(&mut self) {
        self.defined_functions = Rc::default();
        self.directory_stack = self.directory_stack.iter().take(2).map(Word::obscured).collect();
        for (name, value) in Rc::make_mut(&mut self.variables) {
            if !["HOME", "TMPDIR", "USER"].contains(&&**name) {
                *value = unknown_list(value.iter()).into_iter().take(value.len().max(1)).collect();
            }
        }
    }

    /// Keeps only what also holds in `other`, for the point where two branches meet.
    pub fn merge(&mut self, other: &State) {
        match (self.reachable, other.reachable) {
            (true, false) => return,
            (false, true) => return self.clone_from(other),
            _ => {}
        }
        if !Rc::ptr_eq(&self.variables, &other.variables) {
            let names = differing(&self.variables, &other.variables);
            names.iter().for_each(|name| self.blur(name, &other.get(name)));
        }
        if self.defined_functions != other.defined_functions {
            Rc::make_mut(&mut self.defined_functions).retain(|name| other.defined_functions.contains(name));
        }
        if self.directory_stack != other.directory_stack {
            self.directory_stack = either_value(&self.directory_stack, &other.directory_stack);
        }
        if self.directories != other.directories {
            self.directories = Directory::any_of(self.directories.iter().chain(other.directories.iter()).cloned());
        }
        self.merge_printed(other);
    }

    /// Whether the two differ only in what has been printed, and in whether they can be reached.
    pub fn is_same_shell(&self, other: &State) -> bool {
        *self == State { printed: self.printed.clone(), reachable: self.reachable, ..other.clone() }
    }

    pub fn merge_printed(&mut self, other: &State) {
        if let (Some(own), Some(others)) = (&self.printed, &other.printed)
            && (other.reachable || !self.reachable)
            && !Rc::ptr_eq(own, others)
        {
            self.printed = Some(Rc::new(either(own, others)));
        }
    }
}

/// The names whose values differ, in one pass over both maps.
fn differing(one: &BTreeMap<Rc<str>, Value>, other: &BTreeMap<Rc<str>, Value>) -> Vec<Rc<str>> {
    let (mut names, mut others) = (Vec::new(), other.iter().peekable());
    for (name, value) in one {
        while let Some((only_other, _)) = others.next_if(|(own, _)| !Rc::ptr_eq(own, name) && *own < name) {
            names.push(Rc::clone(only_other));
        }
        let same_name = others.next_if(|(own, _)| Rc::ptr_eq(own, name) || *own == name);
        if same_name.is_none_or(|(_, own)| !Rc::ptr_eq(own, value) && own != value) {
            names.push(Rc::clone(name));
        }
    }
    names.extend(others.map(|(name, _)| Rc::clone(name)));
    names
}

fn either_value(one: &[Word], other: &[Word]) -> Value {
    let any_of =
        |one: &[Word], other| one.iter().chain(other).fold(Word::new(Hole::Any), |merged, word| either(&merged, word));
    match (one, other) {
        _ if one == other => one.into(),
        ([one], [other]) => [either(one, other)].into(),
        ([first, rest @ ..], [other, others @ ..]) => [either(first, other), any_of(rest, others)].into(),
        _ => vec![any_of(one, other); 2].into(),
    }
}

/// An array of unknown length, made from these words. It has two unknown elements, so that after `list=x`, which replaces
/// only the first, `"${list[@]}"` is still not taken for just `x`.
pub fn unknown_list<'a>(words: impl IntoIterator<Item = &'a Word>) -> Vec<Word> {
    vec![Word::join(words, "").obscured(); 2]
}

/// A word that stands for either of the two, where branches meet.
pub fn either(one: &Word, other: &Word) -> Word {
    let is_count = |word: &Word| word.text.trim_end_matches('\n').is_number();
    if one == other {
        return one.clone();
    } else if is_count(one) && is_count(other) {
        return Word::new(Hole::Number);
    }
    let mut merged = Word::new(Hole::Any);
    for word in [one, other] {
        merged.add_origins(&word.origins);
        // Arithmetic trusts a value whose only origin is the environment, so any other text must leave its mark.
        if !is_count(word) && word.text.has_known_part() {
            merged.add_origins(&[Origin::Unknown]);
        }
    }
    merged
}
