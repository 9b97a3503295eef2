//! turbo.json, which says what other scripts run before a task.

use super::{Order, Packages, Planner, package};

pub fn read(order: &Order, planner: &mut Planner) -> Option<()> {
    let settings =
        planner.find_above(&order.folder, &["turbo.json", "turbo.jsonc"]).and_then(|path| planner.document(path));
    let tasks = settings.as_ref().and_then(|settings| settings.root.get("tasks").or(settings.root.get("pipeline")));
    let (mut waiting, mut done) = (order.names.clone(), Vec::new());
    while let Some(task) = waiting.pop().filter(|_| planner.budget.spend(done.len() * size_of::<String>())) {
        if done.contains(&task) {
            continue;
        }
        // `web#build` is one member's script, `//#build` the root's, and `^build` that of the members depended on.
        let (packages, name) = match task.trim_start_matches('^').split_once('#') {
            Some(("//", name)) => (Packages::Root, name),
            Some((member, name)) => (Packages::Members(vec![member.into()]), name),
            None => (order.packages.clone(), task.trim_start_matches('^')),
        };
        for (key, entry) in tasks.into_iter().flat_map(|tasks| tasks.entries()) {
            if planner.budget.spend(key.len()) && key.rsplit('#').next() == Some(name) {
                waiting.extend(entry.items_of("dependsOn").iter().filter_map(|other| other.text()).map(String::from));
            }
        }
        package::read(&Order { names: vec![name.into()], packages, ..order.clone() }, planner)?;
        done.push(task);
    }
    Some(())
}
