//! Which agent made a call. Some also run the hooks that were set up for another, and need their own dialect from them.

use super::payload::Payload;
use super::setup::Scope;
use super::{Agent, claude, copilot, cursor, vscode};

/// The agent that sent `payload` to the hook that was set up for `owner`.
pub fn of(payload: &Payload, owner: &'static Agent) -> &'static Agent {
    let has = |pointer| payload.get(pointer).is_some();
    if has("/cursor_version") {
        &cursor::AGENT
    } else if owner.name == copilot::AGENT.name && has("/tool_name") && !has("/toolName") {
        &vscode::AGENT
    } else if owner.name == vscode::AGENT.name && has("/toolName") {
        &copilot::AGENT
    } else if owner.name == claude::AGENT.name && has("/timestamp") && has("/tool_use_id") && !has("/permission_mode") {
        &vscode::AGENT
    } else {
        owner
    }
}

/// Whether `sender` is certain to put the same call to a hook of its own. The hook of `owner` then has no opinion, so that
/// one call asks once.
pub fn has_own_hook(sender: &Agent, owner: &Agent) -> bool {
    // Some releases of VS Code read Claude Code's settings, and not yet the folder that holds their own entry.
    let may_miss_own = sender.name == vscode::AGENT.name && owner.name == claude::AGENT.name;
    if sender.name == owner.name || may_miss_own {
        return false;
    }
    let (Some(hook), Ok(user)) = (sender.hook, Scope::user()) else { return false };
    matches!(hook.current_hook(&user), Ok(Some(_))) && matches!(hook.hook_obstacle(&user), Ok(None))
}
