//! The tasks that poe, PDM, Hatch, taskipy and Rye keep in pyproject.toml.

use super::planner::Document;
use super::tree::Node;
use super::{Order, Planner, Step, quoted_words, unknown};
use crate::model::schema::TaskFormat;

/// One tool's table of tasks.
struct Tasks<'a> {
    format: TaskFormat,
    project: &'a Document,
    table: &'a Node,
    /// What starts another task of this table, when its name follows.
    runner: String,
    order: &'a Order,
}

pub fn read(format: TaskFormat, order: &Order, planner: &mut Planner) -> Option<()> {
    let project = planner.document(planner.find(order, &["pyproject.toml"])?)?;
    let name = order.names.first()?.as_str();
    let (environment, script) = name.split_once(':').unwrap_or(("default", name));
    let tool = project.root.get("tool")?;
    let (table, runner, name) = match format {
        TaskFormat::Poe => (tool.at(&["poe", "tasks"])?, "poe ".into(), name),
        TaskFormat::Pdm => (tool.at(&["pdm", "scripts"])?, "pdm run ".into(), name),
        TaskFormat::Rye => (tool.at(&["rye", "scripts"])?, "rye run ".into(), name),
        TaskFormat::Hatch => {
            let scripts_of = |environment| tool.at(&["hatch", "envs", environment, "scripts"]);
            let own = scripts_of(environment).filter(|scripts| scripts.get(script).is_some());
            (own.or(scripts_of("default"))?, format!("hatch run {environment}:"), script)
        }
        _ => (tool.at(&["taskipy", "tasks"])?, "task ".into(), name),
    };
    let tasks = Tasks { format, project: &project, table, runner, order };
    table.get(name)?;
    for prefix in if order.has_hooks { ["pre_", "", "post_"].as_slice() } else { &[""] } {
        let name = format!("{prefix}{name}");
        if let Some(task) = table.get(&name) {
            tasks.add(&name, task, false, planner);
        }
    }
    Some(())
}

impl Tasks<'_> {
    /// With `is_item`, `task` is an entry of a sequence, where plain text may name another task.
    fn add(&self, name: &str, task: &Node, is_item: bool, planner: &mut Planner) {
        let folder = task.text_of("cwd").or(task.text_of("working_dir")).unwrap_or_default();
        let folder = planner.folder(self.project.folder(), folder);
        let step = |node: &Node, code: &str| Step {
            folder: folder.clone(),
            arguments: self.order.arguments.clone(),
            ..self.project.step(name, node, self.filled(code))
        };
        for dependency in task
            .items_of("deps")
            .iter()
            .chain(task.get("uses").into_iter().flat_map(Node::entries).map(|(_, node)| node))
        {
            self.add(name, dependency, true, planner);
        }
        let sequence =
            ["sequence", "parallel", "composite", "chain", "switch", "ref"].iter().find_map(|key| task.get(key));
        let command = task.get("cmd").or(task.get("shell")).unwrap_or(task);
        let is_sequence = task.is_list() && matches!(self.format, TaskFormat::Poe | TaskFormat::Hatch);
        if let Some(items) = sequence.or(is_sequence.then_some(task)) {
            for item in items.items().iter().chain(task.get("control")) {
                self.add(name, item, true, planner);
            }
        } else if let Some(code) = command.text().filter(|_| task.get("interpreter").is_none()) {
            // Hatch ignores the failure of a command that starts with a dash.
            let code = code.trim_start_matches("- ");
            let first = code.split(' ').next().unwrap_or_default();
            let may_refer = task.text().is_some() && (is_item || self.format == TaskFormat::Hatch);
            let refers = may_refer && first != name && self.table.get(first).is_some();
            planner.add(step(command, &format!("{}{code}", if refers { &self.runner } else { "" })));
        } else if command.is_list() {
            planner.add(step(command, &quoted_words(&command.texts())));
        } else {
            // A function or an expression in Python.
            planner.note_gap();
        }
    }

    /// Puts the arguments in place of `{args}` or `{args:default}`, or else at the end.
    fn filled(&self, code: &str) -> String {
        let (mut filled, mut rest, mut has_arguments) = (String::new(), code, false);
        while let Some((before, (inside, after))) =
            rest.split_once('{').and_then(|(before, open)| Some((before, open.split_once('}')?)))
        {
            let (field, default) = inside.split_once(':').unwrap_or((inside, ""));
            let variable = self.project.root.at(&["tool", "taskipy", "variables", field]).and_then(Node::text);
            filled += before;
            filled += &match field {
                _ if before.ends_with('$') || filled.len() > crate::base::limits::RECIPE_SIZE.most => {
                    format!("{{{inside}}}")
                }
                "args" if self.order.arguments.is_empty() => default.into(),
                "args" => quoted_words(&self.order.arguments),
                "root" => self.project.folder().into(),
                "env" | "home" | "pdm" => unknown(),
                _ => variable.map_or_else(|| format!("{{{inside}}}"), String::from),
            };
            has_arguments |= field == "args";
            rest = after;
        }
        filled += rest;
        if has_arguments { filled } else { self.order.with_arguments(&filled) }
    }
}
