//! A Makefile's lines: assignments, rules, includes and conditions.

use super::expand::find_outside;
use super::{Line, Make, Rule, Variable};
use crate::analysis::recipes::unknown;
use crate::model::text::Text;

const CONDITIONS: [&str; 4] = ["ifeq", "ifneq", "ifdef", "ifndef"];

impl Make<'_, '_> {
    pub(super) fn read_file(&mut self, path: &str, is_conditional: bool) {
        if self.open_files.iter().any(|open| open == path) {
            return;
        }
        let Some(text) = self.planner.text(path) else { return self.planner.note_gap() };
        self.open_files.push(path.into());
        let listed = self.open_files.join(" ");
        let outer = self.set("MAKEFILE_LIST", &listed);
        let budget = self.planner.budget;
        budget.nested(listed.len(), || self.read_lines(path, &text, usize::from(is_conditional)));
        self.open_files.pop();
        if outer.is_some() {
            self.restore("MAKEFILE_LIST", outer);
        }
    }

    /// `conditions` is how many of them are open.
    fn read_lines(&mut self, path: &str, text: &str, mut conditions: usize) {
        let mut lines = joined_lines(text).into_iter();
        let mut rule = None;
        while let Some((number, text)) = lines.next().filter(|_| self.planner.budget.spend(path.len())) {
            let prefix = self.variables.get(".RECIPEPREFIX").and_then(|prefix| prefix.text.chars().next());
            if let (Some(command), Some(position)) = (text.strip_prefix(prefix.unwrap_or('\t')), rule) {
                self.add_command(position, Line { file: path.into(), number, text: command.into() });
                continue;
            }
            self.line = Line { file: path.into(), number, text: text.clone() };
            let whole = text.replace("\\\n", " ");
            let statement = without_comment(&whole).trim();
            let (first, rest) = statement.split_once([' ', '\t']).unwrap_or((statement, ""));
            let definition = without_modifiers(statement).strip_prefix("define ");
            match first {
                "" | "unexport" | "undefine" | "vpath" => {}
                _ if CONDITIONS.iter().any(|word| first.split('(').next() == Some(word)) => {
                    self.expand(statement);
                    conditions += 1;
                }
                "else" => drop(self.expand(rest)),
                "endif" => conditions = conditions.saturating_sub(1),
                "include" | "-include" | "sinclude" => self.include(rest, conditions > 0),
                _ if let Some(head) = definition => {
                    let body =
                        lines.by_ref().map(|(_, line)| line).take_while(|line| without_comment(line).trim() != "endef");
                    let body = body.collect::<Vec<_>>().join("\n");
                    self.assign(&format!("{}={body}", head.trim().trim_end_matches('=')), conditions > 0);
                }
                _ if is_assignment(statement) => drop(self.assign(statement, conditions > 0)),
                _ => rule = self.rule(&whole),
            }
        }
    }

    fn include(&mut self, names: &str, is_conditional: bool) {
        // A compiler's lists of headers hold no recipes, and there is one for each source file.
        for name in self.expand(names).split_whitespace().filter(|name| !name.ends_with(".d")) {
            let paths = match name.contains(['*', '?']) {
                true => self.planner.matches(&self.order.folder, name),
                false => vec![self.planner.path(&self.order.folder, name)],
            };
            paths.iter().for_each(|path| self.read_file(path, is_conditional));
        }
    }

    /// Applies `NAME = value` or one of its kin, and gives the name.
    pub(super) fn assign(&mut self, statement: &str, is_conditional: bool) -> Option<String> {
        let (left, right) = statement.split_at_checked(find_outside(statement, &['='])?)?;
        let (left, value) = (without_modifiers(left), right.get(1..)?.trim_start());
        let written_name = left.trim_end_matches([':', '+', '?', '!']);
        let operator = left.strip_prefix(written_name)?;
        let name = self.expand(written_name).trim().to_owned();
        let earlier = self.variables.get(&name).cloned();
        let mut variable = match (operator, earlier) {
            ("?", Some(_)) => return Some(name),
            ("!", _) => Variable { text: self.shell(value), is_expanded: true },
            ("+", Some(Variable { text, is_expanded })) => {
                let added = if is_expanded { self.expand(value) } else { value.into() };
                Variable { text: format!("{text} {added}"), is_expanded }
            }
            _ if operator.starts_with(':') => Variable { text: self.expand(value), is_expanded: true },
            _ => Variable { text: value.into(), is_expanded: false },
        };
        // `include .env` is common, and its values must not turn up in a verdict.
        if Text::new(&self.line.file).base_name().encoded().split('.').any(|piece| piece.starts_with("env")) {
            self.expand(&variable.text);
            variable = Variable { text: unknown(), is_expanded: true };
        }
        let mut takes_effect = !self.fixed.contains(&name) || statement.starts_with("override ");
        if is_conditional && operator != "+" {
            let met = self.alternatives.entry(name.clone()).or_default();
            *met += 1;
            takes_effect &= *met <= self.alternative || (*met == 1 && !self.variables.contains_key(&name));
        }
        if self.planner.budget.spend(variable.text.len()) && takes_effect {
            self.variables.insert(name.clone(), variable);
        }
        Some(name)
    }

    /// Reads `targets: prerequisites; command`, and gives the rule's position.
    fn rule(&mut self, line: &str) -> Option<usize> {
        let statement = without_comment(line);
        let (head, command) = match find_outside(statement, &[';']) {
            Some(at) => (line.get(..at)?, line.get(at + 1..)),
            None => (statement, None),
        };
        let Some(colon) = find_outside(head, &[':']) else {
            if !self.expand(head).trim().is_empty() && !head.starts_with("export") {
                self.planner.note_gap();
            }
            return None;
        };
        let (targets, rest) = (self.expand(head.get(..colon)?), head.get(colon..)?.trim_start_matches(':'));
        let targets = targets.split_whitespace().map(|target| target.trim_start_matches("./"));
        if find_outside(rest, &['=']).is_some() {
            for target in targets.take_while(|_| self.planner.budget.spend(rest.len())) {
                self.target_variables.entry(target.into()).or_default().push(rest.trim().into());
            }
            return None;
        }
        let rest = self.expand(rest);
        let (target_pattern, prerequisites) =
            rest.split_once(':').map_or((None, &*rest), |(pattern, rest)| (Some(pattern.trim().into()), rest));
        let prerequisites = prerequisites.split_whitespace().filter(|name| *name != "|").map(String::from).collect();
        let position = self.rules.len();
        self.rules.push(Rule { prerequisites, target_pattern, ..Rule::default() });
        for target in targets.take_while(|_| self.planner.budget.spend(0)) {
            if target.contains('%') || target == ".DEFAULT" {
                self.patterns.push((target.replace(".DEFAULT", "%"), position));
                continue;
            }
            self.targets.entry(target.into()).or_default().push(position);
            if !target.starts_with('.') || target.contains('/') {
                self.first_target.get_or_insert_with(|| target.into());
            }
        }
        if let Some(command) = command {
            self.add_command(position, Line { text: command.into(), ..self.line.clone() });
        }
        Some(position)
    }

    fn add_command(&mut self, position: usize, line: Line) {
        if let Some(rule) = self.rules.get_mut(position) {
            rule.recipe.push(line);
        }
    }
}

/// Each line with its number, and with the lines that a backslash joins to it.
fn joined_lines(text: &str) -> Vec<(usize, String)> {
    let mut joined: Vec<(usize, String)> = Vec::new();
    let mut continues = false;
    for (index, line) in text.lines().enumerate() {
        match joined.last_mut().filter(|_| continues) {
            Some((_, earlier)) => earlier.extend(["\n", line.strip_prefix('\t').unwrap_or(line)]),
            None => joined.push((index + 1, line.into())),
        }
        continues = (line.len() - line.trim_end_matches('\\').len()) % 2 == 1;
    }
    joined
}

fn without_comment(line: &str) -> &str {
    find_outside(line, &['#']).and_then(|at| line.get(..at)).unwrap_or(line)
}

fn without_modifiers(mut statement: &str) -> &str {
    while let Some(rest) = ["export ", "override ", "private "].iter().find_map(|word| statement.strip_prefix(word)) {
        statement = rest.trim_start();
    }
    statement
}

/// In `a := b` the colon belongs to the operator, and in `a: b = c` it starts a rule.
fn is_assignment(statement: &str) -> bool {
    let operator = find_outside(statement, &[':', '=']).and_then(|at| statement.get(at..));
    operator.is_some_and(|operator| operator.trim_start_matches(':').starts_with('='))
}
