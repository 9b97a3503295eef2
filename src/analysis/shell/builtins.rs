//! The builtins that change the shell's own state, or evaluate their arguments.

use std::rc::Rc;

use super::assignments::Assigned;
use super::expansion::listed_array;
use super::launch::Launch;
use super::options::reshapes;
use super::reader::Reader;
use super::state::{POSITIONAL, State, unknown_list};
use crate::analysis::syntax::Span;
use crate::model::parts::Action;
use crate::model::text::{Hole, TextBuf};
use crate::model::word::{Origin, Word};

pub const DECLARERS: [&str; 5] = ["declare", "export", "local", "readonly", "typeset"];

impl Reader<'_> {
    /// Applies a builtin and gives the state for its failure. `None` for any other command.
    pub fn builtin(&mut self, launch: &Launch, part: usize) -> Option<State> {
        let (name, args) = launch.words.split_first()?;
        let (name, span) = (name.text.known()?, &launch.span);
        match name {
            "cd" | "pushd" | "popd" => return Some(self.change_directory(name, args)),
            "eval" => {
                let code = args.iter().skip(usize::from(args.first().is_some_and(|first| first.text == "--")));
                return Some(self.evaluate(&Word::join(code, " "), span, launch.scrutiny));
            }
            "echo" | "printf" => self.print_builtin(name, args, span),
            "exit" if args.len() <= 1 && args.iter().all(Word::is_number) => self.state.reachable = false,
            "break" | "continue" | "return" => self.jump(),
            "read" | "mapfile" | "readarray" | "getopts" | "wait" => self.receive(name, args, span),
            "let" => args.iter().for_each(|expression| self.calculate(expression, span)),
            "test" | "[" => self.test(args, span),
            "unset" => self.unset(args, span, part),
            "set" | "shopt" | "shift" => self.configure(name, args, span),
            "trap" => self.trap(args, span),
            "alias" if args.iter().any(|arg| arg.known().is_none_or(|text| text.contains('='))) => {
                self.unknown(span, "an alias changes how the text after it is read");
            }
            "hash" | "enable" | "fc" | "compgen" | "complete" | "bind" | "jobs" if reroutes(name, args) => {
                self.unknown(span, "this builtin runs its arguments, or changes what a name runs");
            }
            declarer if DECLARERS.contains(&declarer) => self.declare(declarer, args, span, part),
            ":" | "true" | "false" => {}
            _ => return None,
        }
        Some(self.state.clone())
    }

    fn declare(&mut self, declarer: &str, args: &[Word], span: &Span, part: usize) {
        let (options, operands) = split_options(args, "");
        let letters: String = options.iter().map(|(letter, _)| letter).collect();
        if letters.contains(|letter| !"aAfFgprx".contains(letter)) && !(declarer == "export" && letters == "n") {
            self.unknown(span, "this attribute changes what later assignments to the variable do");
        }
        if operands.is_empty() || letters.contains(['f', 'F', 'p']) {
            self.print(&Word::from_origin(Origin::Output(declarer.into())));
        }
        let (mut assigned, before) = (Assigned::default(), self.state.clone());
        for operand in operands.iter().filter(|operand| !letters.contains(['f', 'F']) && operand.text != "-") {
            let (target, value) =
                operand.text.split_once('=').map_or((&*operand.text, None), |(target, value)| (target, Some(value)));
            let named = operand.with_text(target.trim_end_matches('+'));
            let Some(name) = self.variable_name(&named, span) else { continue };
            // For an array, bash parses a value in parentheses again, however it was quoted.
            if value.is_some_and(|value| {
                value.starts_with('(') || (value.starts_with(Hole::Any) && letters.contains(['a', 'A']))
            }) {
                self.unknown(span, "bash expands this array's text a second time");
            }
            let is_local = !["export", "readonly"].contains(&declarer);
            if is_local {
                self.functions.declare_local(name);
            }
            if (declarer == "export" && letters != "n") || letters.contains('x') {
                self.exported.insert(name.into());
                if value.is_none() {
                    self.export(name, &self.state.first(name), &mut assigned);
                }
            }
            match value {
                Some(value) if *value == *listed_array() => {
                    self.assign(name, unknown_list([operand]), span, &mut assigned)
                }
                Some(value) => {
                    let values =
                        self.with_first(name, operand.with_text(value), target.ends_with('+'), target.contains('['));
                    self.assign(name, values, span, &mut assigned);
                }
                None if is_local => self.state.blur(name, &[Word::new("0")]),
                None => {}
            }
            if declarer == "readonly" || letters.contains('r') {
                self.read_only.insert(name.into());
            }
        }
        // Outside a function `local` fails, `-A` fails on a list, and `-p` only prints.
        if (declarer == "local" && !self.functions.is_in_call()) || letters.contains(['p', 'g', 'A']) {
            self.state.merge(&before);
        }
        self.note_assignments(assigned, part);
    }

    /// Adds to a builtin's part the variables that it turned out to set.
    fn note_assignments(&mut self, assigned: Assigned, part: usize) {
        if let Some(Action::Run(invocation)) = self.parts.get_mut(part).map(|part| &mut part.action) {
            invocation.caveat = invocation.caveat.take().or(assigned.caveat());
            invocation.assignments.extend(assigned.all);
            invocation.possible.extend(assigned.possible);
        }
    }

    fn unset(&mut self, args: &[Word], span: &Span, part: usize) {
        let (options, operands) = split_options(args, "");
        let mut assigned = Assigned::default();
        for operand in operands {
            Rc::make_mut(&mut self.state.defined_functions).remove(operand.text.encoded());
            let only_functions = options.iter().any(|(letter, _)| *letter == 'f') && operand.known().is_some();
            if let Some(name) = (!only_functions).then(|| self.variable_name(operand, span)).flatten() {
                self.state.blur(name, &[]);
                assigned.all.push(TextBuf::from(name) + "=");
            }
        }
        self.note_assignments(assigned, part);
    }

    /// The builtins that put input, an option or a process id into variables.
    fn receive(&mut self, builtin: &str, args: &[Word], span: &Span) {
        let with_values = match builtin {
            "read" => "adinNptu",
            "wait" => "p",
            "getopts" => "",
            _ => "dnOsuCc",
        };
        let (options, operands) = split_options(args, with_values);
        let value_of = |wanted: char| {
            options.iter().filter(move |(letter, _)| *letter == wanted).filter_map(|(_, value)| value.clone())
        };
        value_of('u').for_each(|descriptor| self.note_input_descriptor(&descriptor, span));
        if value_of('C').next().is_some() {
            self.unknown(span, "the callback runs with text from the input");
        }
        let targets: Vec<Word> = match builtin {
            "wait" => value_of('p').collect(),
            "getopts" => operands.iter().skip(1).take(1).cloned().collect(),
            _ => value_of('a').chain(operands.iter().cloned()).collect(),
        };
        let line = self.input.with_text(self.input.text.trim_end_matches('\n'));
        let is_found_path = line.text.contains(Hole::Below) && !line.text.is_computed() && !line.text.contains('\n');
        let takes_lines =
            builtin == "read" && targets.len() == 1 && options.iter().all(|(letter, _)| "rd".contains(*letter));
        let value = if takes_lines && is_found_path { line } else { self.input.obscured() };
        let is_list = matches!(builtin, "mapfile" | "readarray") || value_of('a').next().is_some();
        for target in &targets {
            if let Some(name) = self.variable_name(target, span) {
                match is_list || target.text != name {
                    true => self.assign_and_judge(name, unknown_list([&value]), span),
                    false => self.store(name, value.clone(), span),
                }
            }
        }
    }

    fn test(&mut self, args: &[Word], span: &Span) {
        for pair in args.windows(2) {
            match pair {
                [operator, name] if operator.text == "-v" => drop(self.variable_name(name, span)),
                [operator, name]
                    if operator.text.contains(Hole::Any)
                        && name.text.contains('[')
                        && name.text.contains(['$', '`']) =>
                {
                    self.unknown(span, "a computed operator could evaluate this subscript");
                }
                _ => {}
            }
        }
    }

    fn configure(&mut self, builtin: &str, args: &[Word], span: &Span) {
        let old = self.state.get(POSITIONAL);
        if builtin == "shift" {
            let count = args.first().map_or(Some(1), |count| count.known()?.parse().ok());
            let kept = count
                .filter(|_| old.iter().all(|value| value.known().is_some()))
                .map(|count| old.get(count..).unwrap_or(&old));
            return self.state.set(POSITIONAL, kept.map_or_else(|| vec![Word::any()], <[Word]>::to_vec));
        }
        let (options, operands) = split_options(args, if builtin == "set" { "o" } else { "" });
        let named =
            options.iter().filter_map(|(_, name)| name.as_ref()).chain(operands.iter().filter(|_| builtin == "shopt"));
        let names_all_export =
            options.iter().any(|(_, name)| name.as_ref().is_some_and(|name| name.text == "allexport"));
        if builtin == "set" && (names_all_export || options.iter().any(|(letter, _)| *letter == 'a')) {
            self.exports_all = !args.iter().all(|arg| arg.text == "+a");
        }
        let may_turn = |on| builtin == "set" || options.iter().any(|(letter, _)| *letter == if on { 's' } else { 'u' });
        let is_reshaping = |name: &Word| {
            [true, false].into_iter().any(|on| may_turn(on) && name.known().is_none_or(|name| reshapes(name, on)))
        };
        if options.iter().any(|(letter, _)| ['k', 'H', Hole::Any.mark()].contains(letter))
            || named.into_iter().any(is_reshaping)
        {
            self.unknown(span, "this option changes how the text after it is read");
        }
        // A lone `-` ends the options too, but keeps the parameters if nothing follows.
        let has_ended = args.iter().rev().nth(operands.len()).is_some_and(|last| last.text == "--");
        let is_dash = |first: &Word| !has_ended && matches!(first.text.encoded(), "-" | "+");
        let operands = operands.split_first().filter(|(first, _)| is_dash(first)).map_or(operands, |(_, rest)| rest);
        if builtin == "set" && (!operands.is_empty() || has_ended) {
            self.state.set(POSITIONAL, operands);
        } else if operands.is_empty() {
            self.print(&Word::from_origin(Origin::Output(builtin.into())));
        }
    }

    fn trap(&mut self, args: &[Word], span: &Span) {
        if let (options, [code, signals @ ..]) = split_options(args, "")
            && options.is_empty()
            && code.text != "-"
            && (!signals.is_empty() || code.known().is_none())
        {
            self.set_trap(code, signals, span);
        }
    }
}

fn reroutes(builtin: &str, args: &[Word]) -> bool {
    let has_any = |letters: &str| {
        split_options(args, "").0.iter().any(|(letter, _)| letters.contains(*letter) || *letter == Hole::Any.mark())
    };
    match builtin {
        "hash" => has_any("p"),
        "jobs" => has_any("x"),
        "compgen" | "complete" => {
            args.iter().any(|arg| arg.text.starts_with('-') && arg.text.contains(['C', 'F', 'W']))
        }
        _ => true,
    }
}

/// A builtin's option letters, each with its value if it is one of `with_values`, and the operands after them.
pub fn split_options<'w>(args: &'w [Word], with_values: &str) -> (Vec<(char, Option<Word>)>, &'w [Word]) {
    let (mut options, mut rest) = (Vec::new(), args);
    while let Some((word, after)) = rest.split_first() {
        let Some(letters) =
            word.text.strip_prefix(['-', '+']).filter(|letters| !letters.is_empty() && !letters.contains(Hole::Number))
        else {
            break;
        };
        let letters = letters.encoded();
        rest = after;
        if word.text == "--" {
            break;
        }
        let (plain, valued) =
            letters.split_at(letters.find(|letter| with_values.contains(letter)).unwrap_or(letters.len()));
        options.extend(plain.chars().map(|letter| (letter, None)));
        let mut valued = valued.chars();
        match (valued.next(), valued.as_str(), rest.split_first()) {
            (None, ..) => {}
            (Some(letter), "", Some((value, after))) => {
                options.push((letter, Some(value.clone())));
                rest = after;
            }
            (Some(letter), joined, _) => options.push((letter, Some(word.with_text(joined)))),
        }
    }
    (options, rest)
}
