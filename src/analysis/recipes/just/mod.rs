//! justfiles: the recipes that a command names, with their dependencies, parameters and variables.

mod parse;

use std::collections::{HashMap, HashSet};

use parse::Token::{Backticks, Name, Sign, Text};
use parse::{Justfile, Place, Recipe, Token};

use super::{Order, Planner, Step, fill_template, quoted, unknown};

const NAMES: [&str; 4] = ["justfile", "Justfile", ".justfile", "JUSTFILE"];

type Values = HashMap<String, String>;

struct Just<'a, 'p> {
    order: &'a Order,
    planner: &'a mut Planner<'p>,
    justfile: &'a Justfile,
    variables: Values,
    /// Each recipe runs once with the same arguments.
    done: HashSet<(String, Vec<String>)>,
    open: Vec<String>,
    /// Where the text being evaluated stands.
    place: Place,
}

struct Parameter<'a> {
    name: &'a str,
    is_variadic: bool,
    default: &'a [Token],
}

pub fn read(order: &Order, planner: &mut Planner) -> Option<()> {
    let words = [&*order.names, &*order.arguments].concat();
    run(&planner.find(order, &NAMES)?, &words, order, planner)
}

fn run(path: &str, words: &[String], order: &Order, planner: &mut Planner) -> Option<()> {
    let justfile = &Justfile::load(path, planner)?;
    if order.is_rehearsal {
        return Some(());
    }
    let (overrides, mut words) = words.split_at(words.iter().take_while(|word| word.contains('=')).count());
    let variables =
        overrides.iter().filter_map(|word| word.split_once('=')).map(|(name, value)| (name.into(), value.into()));
    let (done, open, place) = Default::default();
    let mut just = Just { order, planner, justfile, variables: variables.collect(), done, open, place };
    // just evaluates every variable, used or not.
    for (name, ..) in &justfile.variables {
        just.variable(name);
    }
    if words.is_empty() {
        return just.recipe(justfile.default.as_ref()?, &[]);
    }
    while let Some((name, rest)) = words.split_first() {
        let (module, inner) =
            name.split_once("::").map_or((name.as_str(), None), |(module, inner)| (module, Some(inner)));
        if let Some(path) = justfile.modules.get(module) {
            let words: Vec<String> = inner.map(String::from).into_iter().chain(rest.iter().cloned()).collect();
            let budget = just.planner.budget;
            return budget.nested(0, || run(path, &words, order, just.planner))?;
        }
        let name = justfile.aliases.get(name).unwrap_or(name);
        let parameters = parameters(&justfile.recipes.get(name)?.parameters);
        let takes_all = parameters.iter().any(|parameter| parameter.is_variadic);
        let (arguments, rest) = rest.split_at(if takes_all { rest.len() } else { parameters.len().min(rest.len()) });
        just.recipe(name, arguments)?;
        words = rest;
    }
    Some(())
}

impl Just<'_, '_> {
    fn recipe(&mut self, name: &str, arguments: &[String]) -> Option<()> {
        let recipe = self.justfile.recipes.get(name)?;
        if self.open.iter().any(|open| open == name) || !self.done.insert((name.into(), arguments.into())) {
            return Some(());
        }
        self.place = recipe.place.clone();
        let (mut values, mut positional) = (Values::new(), arguments.to_vec());
        for (position, parameter) in parameters(&recipe.parameters).iter().enumerate() {
            let value = match arguments.get(position..).unwrap_or_default() {
                [] => self.evaluate(parameter.default, &values),
                rest if parameter.is_variadic => rest.join(" "),
                [first, ..] => first.clone(),
            };
            positional.extend((position >= arguments.len() && !value.is_empty()).then(|| value.clone()));
            values.insert(parameter.name.into(), value);
        }
        self.open.push(name.into());
        let (mut rest, budget) = (recipe.dependencies.as_slice(), self.planner.budget);
        while !rest.is_empty() {
            let dependency = take_value(&mut rest, false);
            let (other, mut written) = match dependency {
                [Name(other)] => (other, [].as_slice()),
                [Sign('('), Name(other), written @ .., Sign(')')] => (other, written),
                _ => continue,
            };
            let mut arguments = Vec::new();
            while !written.is_empty() {
                arguments.push(self.evaluate(take_value(&mut written, false), &values));
            }
            if budget.nested(0, || self.recipe(other, &arguments)).flatten().is_none() {
                self.planner.note_gap();
            }
        }
        self.add_body(name, recipe, &values, &positional);
        self.open.pop();
        Some(())
    }

    fn add_body(&mut self, name: &str, recipe: &Recipe, values: &Values, positional: &[String]) {
        let attribute =
            |name: &str| recipe.attributes.iter().position(|token| matches!(token, Name(own) if own == name));
        let is_shell = |line: &str| line.split([' ', '/']).any(|word| ["sh", "bash", "zsh", "dash"].contains(&word));
        let shebang = recipe.body.first().map(|(_, line)| line).filter(|line| line.starts_with("#!"));
        let names_shell = |tokens: &[Token]| tokens.iter().any(|token| matches!(token, Text(text) if is_shell(text)));
        let runs_in_shell = match (shebang, attribute("script")) {
            (Some(line), _) => is_shell(line),
            (None, Some(at)) => recipe.attributes.get(at + 1) != Some(&Sign('(')) || names_shell(&recipe.attributes),
            (None, None) => self.justfile.settings.get("shell").is_none_or(|shell| names_shell(shell)),
        };
        if !runs_in_shell {
            return self.planner.note_gap();
        }
        let mut folder = if attribute("no-cd").is_some() { self.order.folder.clone() } else { self.folder() };
        if let Some(Text(own)) = attribute("working-directory").and_then(|at| recipe.attributes.get(at + 2)) {
            folder = self.planner.folder(&folder, own);
        }
        let is_script = shebang.is_some() || attribute("script").is_some();
        for lines in recipe.body.chunk_by(|(_, line), _| is_script || line.ends_with('\\')) {
            let line = lines.first().map_or(0, |(number, _)| *number);
            self.place = Place { line, ..recipe.place.clone() };
            let written = lines.iter().map(|(_, line)| line.as_str()).collect::<Vec<_>>().join("\n");
            let code = fill_template(written.trim_start_matches(['@', '-']), |inside| {
                self.evaluate(&parse::statement(inside).0, values)
            });
            // A parameter written `$name` is a variable of the shell too.
            let is_used = |(name, _): &(&String, &String)| {
                code.contains(&format!("${name}")) || code.contains(&format!("${{{name}"))
            };
            let mut exported: Vec<_> = self.variables.iter().chain(values).filter(is_used).collect();
            exported.sort_by_key(|(name, _)| *name);
            self.planner.budget.spend(code.len() * (self.variables.len() + values.len()) / 16);
            let exports: String = exported.iter().map(|(name, value)| format!("{name}={}; ", quoted(value))).collect();
            let (task, file) = (name.into(), recipe.place.file.to_string());
            self.planner.add(Step {
                task,
                file,
                line,
                written,
                code: exports + &code,
                folder: folder.clone(),
                arguments: positional.into(),
            });
        }
    }

    fn folder(&self) -> String {
        match self.justfile.settings.get("working-directory").map(Vec::as_slice) {
            Some([Text(folder)]) => self.planner.folder(&self.justfile.folder, folder),
            _ => self.justfile.folder.clone(),
        }
    }

    fn variable(&mut self, name: &str) -> String {
        if let Some(value) = self.variables.get(name) {
            return value.clone();
        }
        self.planner.budget.spend(self.justfile.variables.len());
        let Some((_, tokens, place)) = self.justfile.variables.iter().rfind(|(own, ..)| own == name) else {
            return unknown();
        };
        // This ends a cycle.
        self.variables.insert(name.into(), unknown());
        let outer = std::mem::replace(&mut self.place, place.clone());
        let value = self.evaluate(tokens, &Values::new());
        self.place = outer;
        self.variables.insert(name.into(), value.clone());
        value
    }

    /// Follows `+` and `/`. Any other expression is unknown, but the commands in it still run.
    fn evaluate(&mut self, mut tokens: &[Token], values: &Values) -> String {
        let (mut joined, mut is_known, budget) = (String::new(), true, self.planner.budget);
        while !tokens.is_empty() {
            let term = take_value(&mut tokens, true);
            is_known &= !matches!(term, [Name(word)] if word == "if");
            match budget.nested(term.len(), || self.term(term, values)) {
                Some(value) if budget.spend(value.len()) => joined += &value,
                _ => return unknown(),
            }
        }
        if is_known { joined } else { unknown() }
    }

    fn term(&mut self, term: &[Token], values: &Values) -> String {
        match term {
            [Sign('+')] => String::new(),
            [Sign('/')] => "/".into(),
            [Text(text)] => text.clone(),
            [Name(name)] => values.get(name).cloned().unwrap_or_else(|| self.variable(name)),
            [Backticks(code)] => self.command(code),
            [Sign('(' | '{'), inner @ .., _] => self.evaluate(inner, values),
            [Name(function), Sign('('), inner @ .., _] => {
                let arguments: Vec<_> =
                    inner.split(|token| *token == Sign(',')).map(|tokens| self.evaluate(tokens, values)).collect();
                let from_environment = |name: &str| self.order.variable(name).map(String::from);
                match (function.as_str(), arguments.as_slice()) {
                    ("justfile_directory" | "justfile_dir", _) => self.justfile.folder.clone(),
                    ("invocation_directory" | "invocation_dir", _) => self.order.folder.clone(),
                    ("home_directory" | "home_dir", _) => self.planner.site.home.clone(),
                    ("just_executable", _) => "just".into(),
                    ("quote", [text]) => quoted(text),
                    ("join", _) => arguments.join("/"),
                    ("env" | "env_var" | "env_var_or_default", [name, default @ ..]) => {
                        from_environment(name).or(default.first().cloned()).unwrap_or_else(unknown)
                    }
                    ("shell", [code, ..]) => self.command(code),
                    _ => unknown(),
                }
            }
            _ => unknown(),
        }
    }

    /// Adds a command that runs for its output.
    fn command(&mut self, code: &str) -> String {
        let (file, line, folder) = (self.place.file.to_string(), self.place.line, self.folder());
        self.planner.add(Step { file, line, folder, written: code.into(), code: code.into(), ..Step::default() });
        unknown()
    }
}

fn parameters(mut tokens: &[Token]) -> Vec<Parameter<'_>> {
    let (mut parameters, mut is_variadic): (Vec<Parameter>, _) = (Vec::new(), false);
    while let Some((token, rest)) = tokens.split_first() {
        tokens = rest;
        match (token, parameters.last_mut()) {
            (Name(name), _) => parameters.push(Parameter { name, is_variadic, default: &[] }),
            (Sign('*' | '+'), _) => is_variadic = true,
            (Sign('='), Some(last)) => last.default = take_value(&mut tokens, true),
            _ => {}
        }
    }
    parameters
}

/// Takes one token, or a whole bracket. With `has_calls`, a name takes the parentheses after it.
fn take_value<'a>(tokens: &mut &'a [Token], has_calls: bool) -> &'a [Token] {
    let is_call = has_calls && matches!(tokens, [Name(_), Sign('('), ..]);
    let mut depth = 0;
    let last = tokens.iter().enumerate().position(|(position, token)| {
        depth += i32::from(matches!(token, Sign('(' | '{'))) - i32::from(matches!(token, Sign(')' | '}')));
        depth <= 0 && !(is_call && position == 0)
    });
    let (value, rest) = tokens.split_at(last.map_or(tokens.len(), |last| last + 1));
    *tokens = rest;
    value
}
