//! The wrapper as Claude Code's shell, beside the hook. A rewritten command would lose `cd` and the user's aliases.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;
use std::{env, fs};

use nix::errno::Errno;
use nix::unistd::{AccessFlags, access};

use super::{SHELL_VARIABLE, folder, settings};
use crate::agents::payload::Payload;
use crate::agents::route::{Route, is_beside_hook};
use crate::agents::setup::{Json, Scope};
use crate::agents::{process, variable};
use crate::base::folders;
use crate::confinement;
use crate::gate::Ticket;
use crate::model::site::Strength;

const SHELL_TOOLS: [&str; 2] = ["Bash", "Monitor"];
/// A skill's text can hold commands, which Claude Code runs as it loads the skill.
const SKILL_LOADERS: [&str; 4] = ["Skill", "SlashCommand", "Agent", "Task"];
const MANAGED_SETTINGS: &str = "/etc/claude-code/managed-settings.json";
const SANDBOX_VARIABLE: &str = "SANDBOX_RUNTIME";

pub(super) fn route(payload: &Payload) -> Option<Route> {
    let tool = payload.text("/tool_name").ok()?;
    let holder = || own_shell().and_then(|_| process::identity(agent_id()?));
    if SKILL_LOADERS.contains(&tool) {
        return Some(Route::Unannounced { holder: holder()? });
    }
    let command = payload.text("/tool_input/command").ok().filter(|_| SHELL_TOOLS.contains(&tool))?;
    Some(Route::Shell { holder: holder()?, command: command.into(), strength })
}

/// Whether this wrapper is inside Claude Code's sandbox, with the hook outside.
pub fn is_sandboxed_beside_hook() -> bool {
    let is_read_only = |folder: PathBuf| access(&folder, AccessFlags::W_OK) == Err(Errno::EROFS);
    own_shell().is_some() && (variable(SANDBOX_VARIABLE).is_some() || folders::state().is_ok_and(is_read_only))
}

/// Claude Code passes its environment on, so this is the shell that won among all its settings.
fn own_shell() -> Option<PathBuf> {
    folders::absolute(SHELL_VARIABLE).filter(|shell| is_beside_hook(shell))
}

/// Older versions do not give their id. A shell stands between them and the hook.
fn agent_id() -> Option<u32> {
    given_id().or_else(process::grandparent)
}

fn given_id() -> Option<u32> {
    variable("CLAUDE_PID")?.parse().ok()
}

fn strength() -> Strength {
    static FOUND: OnceLock<Strength> = OnceLock::new();
    *FOUND.get_or_init(|| {
        let files = settings_files();
        if !own_shell().is_some_and(|shell| is_this_program(&shell)) || has_sandbox(&files) {
            Strength::Nothing
        } else if is_shell_in_use(&files) {
            confinement::of_machine()
        } else {
            confinement::of_machine().min(Strength::Partial)
        }
    })
}

fn is_this_program(shell: &Path) -> bool {
    let own = env::current_exe().and_then(fs::canonicalize);
    own.is_ok_and(|own| shell.canonicalize().is_ok_and(|shell| shell == own))
}

/// The strongest comes first.
fn settings_files() -> Vec<PathBuf> {
    let project = folders::absolute("CLAUDE_PROJECT_DIR").map(Scope::Project);
    let of_project = project.iter().flat_map(|scope| [settings(scope), folder(scope).join("settings.json")]);
    let of_user = Scope::user().ok().map(|user| settings(&user));
    [MANAGED_SETTINGS.into()].into_iter().chain(of_project).chain(of_user).collect()
}

fn has_sandbox(files: &[PathBuf]) -> bool {
    let switch = files.iter().find_map(|file| Json::read(file).ok()?.get(&["sandbox", "enabled"]));
    variable(SANDBOX_VARIABLE).is_some() || switch.is_some_and(|enabled| enabled == true)
}

/// Claude Code reloads its settings, but keeps the shell that ran its first command. So the variable proves nothing if
/// it may have changed since the process started, unless that process has been seen to start the wrapper.
fn is_shell_in_use(files: &[PathBuf]) -> bool {
    let changed_since = |time: SystemTime| {
        let mut changes = files.iter().filter_map(|file| fs::metadata(file).and_then(|file| file.modified()).ok());
        changes.any(|changed| changed > time)
    };
    // Other programs run Claude Code's hooks too, and give no id.
    agent_id().and_then(process::identity).is_some_and(|holder| Ticket::knows_holder(&holder))
        || given_id().and_then(process::start_time).is_some_and(|started| !changed_since(started))
}
