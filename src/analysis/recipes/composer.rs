//! The `scripts` of composer.json.

use super::{Order, Planner};

pub fn read(order: &Order, planner: &mut Planner) -> Option<()> {
    let manifest = planner.document(planner.find(order, &["composer.json"])?)?;
    let scripts = manifest.root.get("scripts")?;
    for name in &order.names {
        let Some(script) = scripts.get(name) else {
            planner.note_gap();
            continue;
        };
        for node in script.items() {
            match node.text().and_then(shell_text) {
                Some(code) => planner.add(manifest.step(name, node, with_arguments(&code, order))),
                None => planner.note_gap(),
            }
        }
    }
    Some(())
}

/// `None` for a callback in PHP, such as `App\Setup::run`.
fn shell_text(entry: &str) -> Option<String> {
    let (first, rest) = entry.split_once(' ').unwrap_or((entry, ""));
    match first.strip_prefix('@') {
        Some(program @ ("php" | "composer")) => Some(format!("{program} {rest}")),
        Some("putenv") => Some(format!("export {rest}")),
        Some(script) => Some(format!("composer run-script {script} -- {rest}")),
        None if entry == r"Composer\Config::disableProcessTimeout" => Some(":".into()),
        None if rest.is_empty() && (first.contains("::") || first.contains('\\')) => None,
        None => Some(entry.into()),
    }
}

fn with_arguments(code: &str, order: &Order) -> String {
    if code.contains("@no_additional_args") {
        code.replace("@no_additional_args", "")
    } else if code.contains("@additional_args") {
        code.replace("@additional_args", &order.with_arguments(""))
    } else {
        order.with_arguments(code)
    }
}
