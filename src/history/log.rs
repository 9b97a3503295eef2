//! Requests in vetsh's own log.

use std::collections::HashMap;

use super::{Logged, Past, Place};
use crate::audit::{Event, Mode, ToolRequest};

/// Requests whose verdict has not come yet.
#[derive(Default)]
pub struct Opened(HashMap<String, ToolRequest>);

impl Opened {
    /// The request that this event completes. An agent's own housekeeping is not the policy's business.
    pub fn add(&mut self, event: &Event) -> Option<Past> {
        match event {
            Event::ToolRequest(logged) if logged.is_tool_call() => {
                self.0.insert(logged.call_id.clone(), logged.clone());
                None
            }
            Event::ApprovalRequest(verdict) => {
                let (id, logged) = self.0.remove_entry(&verdict.call_id)?;
                let request = logged.request();
                let is_masked = request.fingerprint() != verdict.fingerprint;
                // An agent that starts at the root has no workspace.
                let start = logged.workspace.as_deref().unwrap_or("/").into();
                let is_wrapped = logged.mode == Mode::Wrapper && !logged.nested;
                let place = Place { cwd: logged.cwd.into(), start, is_wrapped };
                let logged = Some(Logged { verdict: verdict.effect, is_nested: logged.nested, is_masked });
                Some(Past { id, request, place, logged })
            }
            _ => None,
        }
    }
}
