//! make's variables and functions. What only running could tell becomes a hole.

use super::Make;
use crate::analysis::recipes::{folder_of, unknown};
use crate::model::text::Text;

impl Make<'_, '_> {
    pub(super) fn expand(&mut self, text: &str) -> String {
        let (mut expanded, mut rest) = (String::new(), text);
        let budget = self.planner.budget;
        while let Some((before, after)) = rest.split_once('$') {
            expanded += before;
            let (reference, after) = split_reference(after);
            let value = match reference {
                "$" => Some("$".into()),
                _ => budget.nested(reference.len(), || self.reference(reference)),
            };
            let Some(value) = value.filter(|value| budget.spend(value.len())) else { return unknown() };
            expanded += &value;
            rest = after;
        }
        expanded + rest
    }

    /// The value of `$(inside)`.
    fn reference(&mut self, inside: &str) -> String {
        if let Some((function, arguments)) = inside.split_once([' ', '\t'])
            && function.chars().all(|letter| letter.is_ascii_lowercase() || letter == '-')
        {
            return self.function(function, arguments.trim_start());
        }
        let inside = self.expand(inside);
        let Some((name, (from, to))) =
            inside.split_once(':').and_then(|(name, rest)| Some((name, rest.split_once('=')?)))
        else {
            return self.value(&inside);
        };
        let wildcard = if from.contains('%') { "" } else { "%" };
        let value = self.value(name);
        self.each_word(&value, |word| replaced(&format!("{wildcard}{from}"), &format!("{wildcard}{to}"), word))
    }

    /// A variable that the files do not set may come from the environment.
    fn value(&mut self, name: &str) -> String {
        match self.variables.get(name).cloned() {
            Some(variable) if variable.is_expanded => variable.text,
            Some(variable) if !self.open_variables.iter().any(|open| open == name) => {
                self.planner.budget.spend(variable.text.len());
                self.open_variables.push(name.into());
                let value = self.expand(&variable.text);
                self.open_variables.pop();
                value
            }
            None if name == "@D" => self.value("@").rsplit_once('/').map_or(".", |(folder, _)| folder).into(),
            _ => unknown(),
        }
    }

    /// Adds the step for `$(shell command)`, and gives what it prints.
    pub(super) fn shell(&mut self, command: &str) -> String {
        let code = self.expand(command);
        self.add_step(&code);
        if code.trim() == "pwd" { self.order.folder.clone() } else { unknown() }
    }

    fn function(&mut self, function: &str, text: &str) -> String {
        if function == "shell" {
            return self.shell(text);
        }
        let written = split_arguments(text);
        if let ("foreach", [name, list, ..]) = (function, written.as_slice()) {
            let body = written.get(2..).unwrap_or_default().join(",");
            let (list, budget) = (self.expand(list), self.planner.budget);
            let words = list.split_whitespace().take_while(|_| budget.spend(body.len()));
            let rounds: Vec<_> =
                words.map(|word| self.with(&[(name.trim().into(), word)], |make| make.expand(&body))).collect();
            return rounds.join(" ");
        }
        let arguments: Vec<String> = written.iter().map(|argument| self.expand(argument)).collect();
        let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
        let is_known = |text: &str| !Text::new(text).has_holes();
        match (function, arguments.as_slice()) {
            ("info" | "warning" | "error", _) => String::new(),
            ("call", [name, ..]) => {
                let numbered: Vec<_> =
                    arguments.iter().enumerate().map(|(at, value)| (at.to_string(), *value)).collect();
                self.with(&numbered, |make| make.value(name.trim()))
            }
            // A pattern stands for its files here as it does in the shell.
            ("strip" | "sort" | "wildcard", [words]) => words.trim().into(),
            ("if", [condition, then, rest @ ..]) if is_known(condition) => {
                if condition.trim().is_empty() {
                    rest.join(",")
                } else {
                    (*then).into()
                }
            }
            ("or", [first, ..]) if is_known(first) && !first.trim().is_empty() => (*first).into(),
            ("subst", [from, to, text])
                if !from.is_empty() && self.planner.budget.spend(to.len() * text.matches(from).count()) =>
            {
                text.replace(from, to)
            }
            ("patsubst", [from, to, words]) => self.each_word(words, |word| replaced(from.trim(), to.trim(), word)),
            ("addprefix", [prefix, words]) => self.each_word(words, |word| format!("{}{word}", prefix.trim())),
            ("addsuffix", [suffix, words]) => self.each_word(words, |word| format!("{word}{}", suffix.trim())),
            ("firstword", [words]) => words.split_whitespace().next().unwrap_or_default().into(),
            ("lastword", [words]) => words.split_whitespace().last().unwrap_or_default().into(),
            ("notdir", [words]) => self.each_word(words, |word| Text::new(word).base_name().encoded().into()),
            ("dir", [words]) if is_known(words) => {
                self.each_word(words, |word| format!("{}/", if word.contains('/') { folder_of(word) } else { "." }))
            }
            ("abspath" | "realpath", [words]) if is_known(words) => {
                self.each_word(words, |word| self.planner.folder(&self.order.folder, word))
            }
            // These make rules, write files or run code.
            ("eval" | "file" | "guile", _) => {
                self.planner.note_gap();
                String::new()
            }
            _ => unknown(),
        }
    }

    fn with(&mut self, variables: &[(String, &str)], step: impl FnOnce(&mut Self) -> String) -> String {
        let earlier: Vec<_> = variables.iter().map(|(name, value)| (name, self.set(name, value))).collect();
        let result = step(self);
        earlier.into_iter().for_each(|(name, variable)| self.restore(name, variable));
        result
    }

    fn each_word(&self, words: &str, change: impl Fn(&str) -> String) -> String {
        let changed = words.split_whitespace().map(change).take_while(|word| self.planner.budget.spend(word.len()));
        changed.collect::<Vec<_>>().join(" ")
    }
}

/// What `%` stands for, if `word` fits `pattern`.
pub fn stem<'a>(pattern: &str, word: &'a str) -> Option<&'a str> {
    let (start, end) = pattern.split_once('%')?;
    word.strip_prefix(start)?.strip_suffix(end)
}

fn replaced(from: &str, to: &str, word: &str) -> String {
    match stem(from, word) {
        Some(stem) => to.replacen('%', stem, 1),
        None if from == word => to.into(),
        None => word.into(),
    }
}

/// The offset of the first of `wanted` that is neither in brackets nor after a backslash.
pub fn find_outside(text: &str, wanted: &[char]) -> Option<usize> {
    let (mut depth, mut is_escaped) = (0_usize, false);
    for (offset, character) in text.char_indices() {
        match character {
            _ if depth == 0 && !is_escaped && wanted.contains(&character) => return Some(offset),
            '(' | '{' => depth += 1,
            ')' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_escaped = character == '\\';
    }
    None
}

/// Splits what follows a `$` into the reference, without its brackets, and the rest.
fn split_reference(text: &str) -> (&str, &str) {
    let (open, close) = match text.chars().next() {
        Some('(') => ('(', ')'),
        Some('{') => ('{', '}'),
        first => return text.split_at_checked(first.map_or(0, char::len_utf8)).unwrap_or_default(),
    };
    let mut depth = 0;
    for (offset, character) in text.char_indices() {
        depth += i32::from(character == open) - i32::from(character == close);
        if depth == 0 {
            return (text.get(1..offset).unwrap_or_default(), text.get(offset + 1..).unwrap_or_default());
        }
    }
    (text.get(1..).unwrap_or_default(), "")
}

fn split_arguments(mut text: &str) -> Vec<&str> {
    let mut arguments = Vec::new();
    while let Some((argument, rest)) = find_outside(text, &[',']).and_then(|comma| text.split_at_checked(comma)) {
        arguments.push(argument);
        text = rest.get(1..).unwrap_or_default();
    }
    arguments.push(text);
    arguments
}
