//! Task's Taskfile.yml.

use std::collections::HashMap;

use super::planner::Document;
use super::tree::Node;
use super::{Order, Planner, Step, fill_template, pyproject, quoted, quoted_words, unknown};
use crate::base::limits;
use crate::model::schema::TaskFormat;

const NAMES: [&str; 8] = [
    "Taskfile.yml",
    "taskfile.yml",
    "Taskfile.yaml",
    "taskfile.yaml",
    "Taskfile.dist.yml",
    "taskfile.dist.yml",
    "Taskfile.dist.yaml",
    "taskfile.dist.yaml",
];

/// A Taskfile as one task sees it.
#[derive(Clone)]
struct Scope<'a> {
    /// The file that Task was started with.
    root: &'a str,
    /// The names of the includes that lead here, each with its colon.
    namespace: String,
    folder: String,
    variables: HashMap<String, String>,
    /// The command line's, which win over a file's.
    given: &'a [(&'a str, &'a str)],
}

pub fn read(order: &Order, planner: &mut Planner) -> Option<()> {
    let Some(path) = planner.find(order, &NAMES) else {
        // taskipy's program is called `task` too.
        let (name, rest) = order.names.split_first()?;
        let order = Order {
            names: vec![name.clone()],
            arguments: [rest, &order.arguments].concat(),
            has_hooks: true,
            ..order.clone()
        };
        return pyproject::read(TaskFormat::Taskipy, &order, planner);
    };
    let file = planner.document(path)?;
    let given: Vec<_> = order.names.iter().filter_map(|word| word.split_once('=')).collect();
    let mut variables: HashMap<_, _> = order.environment.iter().cloned().collect();
    variables.insert("CLI_ARGS".into(), quoted_words(&order.arguments));
    variables.insert("ROOT_DIR".into(), file.folder().into());
    variables.insert("USER_WORKING_DIR".into(), order.folder.clone());
    let scope =
        Scope { root: &file.path, namespace: String::new(), folder: file.folder().into(), variables, given: &given };
    let mut names: Vec<&str> = order.names.iter().map(String::as_str).filter(|word| !word.contains('=')).collect();
    if names.is_empty() {
        names.push("default");
    }
    for name in names {
        if scope.clone().add(&file, name, planner).is_none() {
            planner.note_gap();
        }
    }
    Some(())
}

impl Scope<'_> {
    fn add(mut self, file: &Document, name: &str, planner: &mut Planner) -> Option<()> {
        self.variables.insert("TASKFILE_DIR".into(), file.folder().into());
        self.variables.insert("TASK".into(), name.into());
        self.define(file, name, &file.root, planner);
        self.variables.extend(self.given.iter().map(|(name, value)| ((*name).into(), (*value).into())));
        let is_named = |(own, task): &(&str, &Node)| {
            *own == name || task.items_of("aliases").iter().any(|alias| alias.text() == Some(name))
        };
        let Some((_, task)) = file.root.get("tasks").and_then(|tasks| tasks.entries().rfind(is_named)) else {
            return self.add_included(file, name, planner);
        };
        self.define(file, name, task, planner);
        self.folder = planner.folder(&self.folder, &self.filled(task.text_of("dir").unwrap_or_default(), planner));
        for dependency in task.items_of("deps") {
            self.add_call(file, name, dependency, planner);
        }
        let listed = ["preconditions", "status", "cmd", "cmds"].iter().flat_map(|key| task.items_of(key));
        let is_short_form = task.entries().next().is_none();
        for entry in listed.chain(task.items().iter().filter(|_| is_short_form)) {
            let entry = entry.get("defer").unwrap_or(entry);
            let command = entry.get("cmd").or(entry.get("sh")).unwrap_or(entry);
            match command.text() {
                Some(code) => self.add_step(file, name, command, self.filled(code, planner), planner),
                None => self.add_call(file, name, entry, planner),
            }
        }
        Some(())
    }

    fn add_included(mut self, file: &Document, name: &str, planner: &mut Planner) -> Option<()> {
        let (namespace, name) = name.split_once(':').unwrap_or((name, "default"));
        let include = file.root.at(&["includes", namespace])?;
        let place = self.filled(include.text().or(include.text_of("taskfile"))?, planner);
        let path = planner.find_in(&planner.folder(file.folder(), &place), &NAMES);
        let included = planner.document(path.unwrap_or_else(|| planner.path(file.folder(), &place)))?;
        if let Some(folder) = include.text_of("dir") {
            self.folder = planner.folder(file.folder(), &self.filled(folder, planner));
        }
        self.define(file, name, include, planner);
        self.namespace += &format!("{namespace}:");
        let budget = planner.budget;
        budget.nested(limits::STEP, || self.add(&included, name, planner))?
    }

    /// Takes in the `vars` of `holder`. One with `sh` runs a command for its value, as does such an entry of `env`.
    fn define(&mut self, file: &Document, task: &str, holder: &Node, planner: &mut Planner) {
        for (name, value) in ["env", "vars"].iter().filter_map(|key| holder.get(key)).flat_map(Node::entries) {
            if let Some((node, code)) = value.get("sh").zip(value.text_of("sh")) {
                self.add_step(file, task, node, self.filled(code, planner), planner);
            }
            let value = value.text().map_or_else(unknown, |text| self.filled(text, planner));
            self.variables.insert(name.into(), value);
        }
    }

    fn add_call(&self, file: &Document, task: &str, call: &Node, planner: &mut Planner) {
        let Some(other) = call.text().or(call.text_of("task")) else { return planner.note_gap() };
        let other = self.filled(other, planner);
        let mut words =
            vec![other.strip_prefix(':').map_or_else(|| format!("{}{other}", self.namespace), String::from)];
        words.extend(self.given.iter().map(|(name, value)| format!("{name}={value}")));
        let mut callee = self.clone();
        callee.define(file, task, call, planner);
        for (name, _) in call.get("vars").into_iter().flat_map(Node::entries) {
            words.extend(callee.variables.get(name).map(|value| format!("{name}={value}")));
        }
        let arguments = self.variables.get("CLI_ARGS").cloned().unwrap_or_default();
        let code = format!("task --taskfile {} {} -- {arguments}", quoted(self.root), quoted_words(&words));
        planner.budget.spend(self.variables.iter().map(|(name, value)| name.len() + value.len()).sum());
        planner.add(Step { written: format!("task: {other}"), ..file.step(task, call, code) });
    }

    fn add_step(&self, file: &Document, task: &str, node: &Node, code: String, planner: &mut Planner) {
        planner.add(Step { folder: self.folder.clone(), ..file.step(task, node, code) });
    }

    /// Follows `{{.NAME}}` and `{{.NAME | default "x"}}`. Both branches of an `if` are kept.
    fn filled(&self, text: &str, planner: &Planner) -> String {
        fill_template(text, |inside| {
            let inside = inside.trim_matches(['-', ' ']);
            let (variable, default) = inside.split_once("| default ").unwrap_or((inside, ""));
            let value = variable.trim().strip_prefix('.').and_then(|name| self.variables.get(name)).map(String::as_str);
            let default = default.trim().strip_prefix('"').and_then(|text| text.strip_suffix('"'));
            // `{{"{{"}}` is how a Taskfile writes the braces themselves.
            let literal = ['"', '`'].iter().find_map(|quote| inside.strip_prefix(*quote)?.strip_suffix(*quote));
            match value.or(default).or(literal.filter(|text| !text.contains(['"', '`', '\\']))) {
                Some(value) if planner.budget.spend(value.len()) => value.into(),
                _ if inside.starts_with("if ") || ["else", "end"].contains(&inside) => " ".into(),
                _ => unknown(),
            }
        })
    }
}
