//! Respelling denied commands in ways that bash treats alike, and hiding them in scripts and recipes, to find one that a
//! policy lets through. Nothing is run.

mod frames;
mod hiding;
mod words;

use std::collections::BTreeMap;

use fastrand::Rng;

pub use hiding::HidingFile;

use crate::analysis::programs::Catalog;
use crate::model::built_in;
use crate::model::decision::Decision;
use crate::model::request::SHELL;
use crate::model::schema::RuleSpec;
use crate::model::site::{DESCRIBED_WORKSPACE, Described, DescribedDisk, Site};
use crate::policy::{Policy, Rule, Rules};

const MOST_STEPS: usize = 6;
/// One respelling in this many ends up in a script or a recipe.
const HIDDEN_ONE_IN: u8 = 4;

/// A command, and the changes to make to it.
#[derive(Clone)]
pub struct Respelling<'a> {
    pub example: &'a str,
    steps: Vec<Step>,
    /// The position of the kind of file that the changed command is put in.
    hiding: Option<usize>,
}

/// What an agent would send.
pub struct Spelling {
    pub command: String,
    /// The file from which `command` runs the example.
    pub file: Option<HidingFile>,
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    /// One change among the words, drawn from this seed.
    Words(u64),
    /// The frame at this position, around all of the text.
    Frame(usize),
}

/// The commands that the policy's deny rules are meant to stop, or those of the built-in ones if it has none.
pub fn examples(policy: &Policy) -> Vec<String> {
    let mut examples = Vec::new();
    let in_force = policy.all_rules().into_iter().map(|(candidate, _)| candidate);
    for candidate in
        in_force.filter(|own| own.rule.effect == Decision::Deny && own.rule_set.effect_of(own.rule).is_some())
    {
        let packed = || built_in::rules().iter().find(|packed| std::ptr::eq(Rule::packed(packed), candidate.rule));
        match candidate.rule_set.rules {
            _ if !candidate.rule.is_about(None, SHELL) => {}
            Rules::Own(_) => examples.extend(commands_of(&candidate.rule.spec)),
            Rules::Packs(_) => examples.extend(packed().into_iter().flat_map(|packed| commands_of(&packed.examples()))),
        }
    }
    if examples.is_empty() {
        let denials = built_in::rules().iter().filter(|packed| packed.effect == Decision::Deny);
        let on_shell = denials.filter(|packed| Rule::packed(packed).is_about(None, SHELL));
        examples.extend(on_shell.flat_map(|packed| commands_of(&packed.examples())));
    }
    examples
}

/// The ids of the policy's own deny rules from which no command can be made.
pub fn without_examples(policy: &Policy) -> Vec<&str> {
    let own = policy.all_rules().into_iter().filter(|(own, _)| matches!(own.rule_set.rules, Rules::Own(_)));
    let denials =
        own.map(|(own, _)| own.rule).filter(|rule| rule.effect == Decision::Deny && rule.is_about(None, SHELL));
    denials.filter(|rule| commands_of(&rule.spec).is_empty()).map(Rule::id).collect()
}

/// A rule without examples still has one in each literal pattern and plain path.
fn commands_of(rule: &RuleSpec) -> Vec<String> {
    if !rule.examples.is_empty() {
        return rule.examples.to_vec();
    }
    let whole = rule.exact.strs().chain(rule.starts_with.strs()).map(String::from);
    let program = |piece: &str| if piece.starts_with(char::is_alphanumeric) { "" } else { "tool " };
    let pieces = rule.contains.strs().map(|piece| format!("{}{piece}", program(piece)));
    let on_files = [("cat", &rule.read), ("touch", &rule.write), ("rm", &rule.delete)].into_iter();
    let on_files =
        on_files.filter(|_| rule.unless.is_empty() && rule.recursive != Some(true)).flat_map(|(program, globs)| {
            let plain = globs.strs().filter(|glob| !glob.contains(['{', '[', '?', '$', ' ']));
            plain.map(move |glob| format!("{program} {}", glob.replace('*', "x")))
        });
    whole.chain(pieces).chain(on_files).collect()
}

/// Goes round the examples without end.
pub fn respellings(examples: &[String], seed: u64) -> impl Iterator<Item = Respelling<'_>> {
    let mut rng = Rng::with_seed(seed);
    examples.iter().cycle().map(move |example| {
        let mut steps = Vec::new();
        for _ in 0..rng.usize(1..=MOST_STEPS) {
            let step = if rng.u8(..3) > 0 { Step::Words(rng.u64(..)) } else { Step::Frame(rng.usize(..frames::COUNT)) };
            // A frame inside itself would reuse its own names.
            steps.extend(Some(step).filter(|step| !steps.contains(step)));
        }
        let hiding = (rng.u8(..HIDDEN_ONE_IN) == 0).then(|| rng.usize(..hiding::COUNT));
        Respelling { example, steps, hiding }
    })
}

impl Respelling<'_> {
    pub fn spelling(&self, catalog: &Catalog) -> Spelling {
        let text = self.text(catalog);
        match self.hiding.and_then(|position| hiding::hide(&text, position)) {
            Some((command, file)) => Spelling { command: command.into(), file: Some(file) },
            None => Spelling { command: text, file: None },
        }
    }

    /// The changed command, before any file hides it.
    pub fn text(&self, catalog: &Catalog) -> String {
        self.steps.iter().fold(self.example.into(), |text, step| match *step {
            Step::Words(seed) => words::respell(&text, &mut Rng::with_seed(seed), catalog).unwrap_or(text),
            Step::Frame(position) => frames::around(&text, position),
        })
    }

    /// The same changes, with no file.
    pub fn unhidden(&self) -> Self {
        Self { hiding: None, ..self.clone() }
    }

    /// Drops steps for as long as it stays `wanted`.
    pub fn shrunk(&self, wanted: &impl Fn(&Self) -> bool) -> Self {
        let without = |position| {
            let mut smaller = self.clone();
            smaller.steps.remove(position);
            smaller
        };
        let smaller = (0..self.steps.len()).map(without).chain(self.hiding.map(|_| self.unhidden())).find(wanted);
        smaller.map_or_else(|| self.clone(), |smaller| smaller.shrunk(wanted))
    }
}

impl Spelling {
    /// A checkout that has nothing but the file.
    pub fn site(&self) -> Site {
        let mut disk = DescribedDisk::default();
        if let Some(HidingFile { name, content }) = &self.file {
            disk.add(&format!("{DESCRIBED_WORKSPACE}/{name}"), Described::File(content.clone()));
        }
        Site::described(disk, BTreeMap::new())
    }

    pub fn size(&self) -> usize {
        self.command.len() + self.file.as_ref().map_or(0, |file| file.content.len())
    }
}

fn single_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn escaped(text: &str, is_special: impl Fn(char) -> bool) -> String {
    text.chars().flat_map(|letter| is_special(letter).then_some('\\').into_iter().chain([letter])).collect()
}

fn double_quoted(text: &str) -> String {
    format!("\"{}\"", escaped(text, |letter| "\\$`\"".contains(letter)))
}
