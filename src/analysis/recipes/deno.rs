//! The `tasks` of deno.json.

use super::{Order, Packages, Planner, package, quoted};
use crate::base::wildcard;

pub fn read(order: &Order, planner: &mut Planner) -> Option<()> {
    let pattern = order.names.first()?;
    let config = planner.find(order, &["deno.json", "deno.jsonc"]).and_then(|path| planner.document(path));
    let tasks = config.iter().filter_map(|config| config.root.get("tasks")).flat_map(|tasks| tasks.entries());
    let tasks: Vec<_> = tasks.filter(|(name, _)| wildcard::matches(pattern, name)).collect();
    let Some(config) = config.as_ref().filter(|_| !tasks.is_empty()) else { return package::read(order, planner) };
    for (name, task) in tasks {
        for dependency in task.items_of("dependencies") {
            let code = format!("deno task --config {} {}", quoted(&config.path), quoted(dependency.text()?));
            planner.add(config.step(name, dependency, code));
        }
        let command = task.get("command").unwrap_or(task);
        if let Some(code) = command.text() {
            planner.add(config.step(name, command, order.with_arguments(code)));
        }
    }
    (order.packages == Packages::Nearest).then_some(())
}
