//! mise's tasks: those of its settings, and the scripts in its task folders.

use super::planner::Document;
use super::tree::Node;
use super::{Order, Planner, Step, fill_template, quoted, quoted_words, unknown, with_arguments};
use crate::base::wildcard;

/// The first that has a task wins.
const SETTINGS: [&str; 8] = [
    "mise.local.toml",
    ".mise.local.toml",
    "mise.toml",
    ".mise.toml",
    "mise/config.toml",
    ".mise/config.toml",
    ".config/mise.toml",
    ".config/mise/config.toml",
];
const TASK_FOLDERS: [&str; 5] = ["mise-tasks", ".mise-tasks", "mise/tasks", ".mise/tasks", ".config/mise/tasks"];

pub fn read(order: &Order, planner: &mut Planner) -> Option<()> {
    let default = ["default".to_owned()];
    let words = if order.names.is_empty() { default.to_vec() } else { [&*order.names, &*order.arguments].concat() };
    for call in words.split(|word| word == ":::") {
        let (name, arguments) = call.split_first()?;
        let mut roots = std::path::Path::new(&order.folder).ancestors().filter_map(|root| root.to_str());
        if !roots.any(|root| add_from(root, name, arguments, planner)) {
            planner.note_gap();
        }
    }
    Some(())
}

/// False if the project at `root` has no such task.
fn add_from(root: &str, pattern: &str, arguments: &[String], planner: &mut Planner) -> bool {
    for name in SETTINGS {
        let Some(settings) = planner.find_in(root, &[name]).and_then(|path| planner.document(path)) else { continue };
        let is_named = |(name, task): &(&str, &Node)| {
            wildcard::matches(pattern, name) || task.items_of("alias").iter().any(|alias| alias.text() == Some(pattern))
        };
        let tasks: Vec<_> = settings.root.get("tasks").into_iter().flat_map(Node::entries).filter(is_named).collect();
        for (name, task) in &tasks {
            add_task(&settings, root, name, task, arguments, planner);
        }
        if !tasks.is_empty() {
            return true;
        }
    }
    let scripts = TASK_FOLDERS.map(|folder| format!("{folder}/{}", pattern.replace(':', "/")));
    let Some(file) = planner.find_in(root, &scripts.each_ref().map(String::as_str)) else { return false };
    // Comments in the script can name other tasks.
    if planner.text(&file).is_none_or(|text| text.contains("depends")) {
        planner.note_gap();
    }
    let code = format!("{} {}", quoted(&file), quoted_words(arguments));
    let (task, written) = (pattern.to_owned(), pattern.to_owned());
    planner.add(Step { task, file, line: 1, written, code, folder: root.into(), arguments: Vec::new() });
    true
}

fn add_task(settings: &Document, root: &str, name: &str, task: &Node, arguments: &[String], planner: &mut Planner) {
    let fill = |text: &str| {
        fill_template(text, |inside| match inside.strip_prefix("vars.") {
            Some(variable) => {
                settings.root.at(&["vars", variable]).and_then(Node::text).map_or_else(unknown, String::from)
            }
            None if inside == "config_root" => root.into(),
            None => unknown(),
        })
    };
    let folder = planner.folder(root, &fill(task.text_of("dir").unwrap_or_default()));
    let mut steps = Vec::new();
    let mut add = |node: &Node, code: String, folder: &str| {
        steps.push(Step { folder: folder.into(), ..settings.step(name, node, code) });
    };
    let commands = if task.entries().next().is_some() { task.items_of("run") } else { task.items() };
    let referring = commands.iter().filter(|command| command.text().is_none());
    for reference in task.items_of("depends").iter().chain(task.items_of("depends_post")).chain(referring) {
        let others = reference.get("task").or(reference.get("tasks")).unwrap_or(reference);
        for other in others.texts() {
            add(reference, format!("mise run {}", quoted_words(&Vec::from_iter(fill(other).split(' ')))), root);
        }
    }
    for (position, command) in commands.iter().enumerate() {
        let Some(code) = command.text().map(fill) else { continue };
        let is_shell = code.lines().next().is_none_or(|first| !first.starts_with("#!") || first.ends_with("sh"));
        if !is_shell || task.get("shell").is_some() || code.contains("{%") {
            planner.note_gap();
        }
        let arguments = if position + 1 == commands.len() { arguments } else { &[] };
        if is_shell && planner.budget.spend(code.len()) {
            add(command, with_arguments(&code, arguments), &folder);
        }
    }
    if let Some((node, file)) = task.get("file").zip(task.text_of("file")) {
        add(node, format!("{} {}", quoted(&planner.path(root, &fill(file))), quoted_words(arguments)), &folder);
    }
    if steps.is_empty() || task.get("extends").is_some() {
        planner.note_gap();
    }
    steps.into_iter().for_each(|step| planner.add(step));
}
