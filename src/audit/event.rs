//! What the log records. Every text in an event is already redacted.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::decision::Decision;
use crate::model::request::Request;
use crate::model::schema::Level;

/// The tool that the log names for an agent's script that holds no command of the model's.
pub const HOUSEKEEPING: &str = "housekeeping";
/// The tool that the log names for a call that was refused before it could be judged.
pub const UNJUDGED: &str = "unjudged";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event")]
pub enum Event {
    #[serde(rename = "tool.request")]
    ToolRequest(ToolRequest),
    #[serde(rename = "approval.request")]
    ApprovalRequest(ApprovalRequest),
    #[serde(rename = "approval.decision")]
    ApprovalDecision(ApprovalDecision),
    #[serde(rename = "tool.dispatch")]
    ToolDispatch(ToolDispatch),
    #[serde(rename = "tool.result")]
    ToolResult(ToolResult),
    #[serde(rename = "confinement.stop")]
    Stopped(Stopped),
    #[serde(rename = "grant.create")]
    GrantCreate(GrantChange),
    /// An approval that goes on under a policy to which a rule was added.
    #[serde(rename = "grant.carry")]
    GrantCarry(GrantChange),
    #[serde(rename = "grant.revoke")]
    GrantRevoke(GrantChange),
    #[serde(rename = "policy.change")]
    PolicyChange(PolicyChange),
    #[serde(rename = "undo.save")]
    UndoSave(UndoSave),
    #[serde(rename = "undo.restore")]
    UndoRestore(UndoRestore),
    /// An event from a later vetsh.
    #[serde(other)]
    Other,
}

/// Who asked for what, and where.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolRequest {
    pub call_id: String,
    pub agent: Option<String>,
    pub mode: Mode,
    /// It was made by a command that had been let through, so only deny rules applied.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub nested: bool,
    pub session: Option<String>,
    pub cwd: String,
    pub workspace: Option<String>,
    pub tool: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    pub arguments: Value,
}

/// The policy's verdict.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ApprovalRequest {
    pub call_id: String,
    pub fingerprint: String,
    pub policy: String,
    pub effect: Decision,
    pub rule: String,
    /// The programs that it runs, each once.
    pub programs: Vec<String>,
    /// The parts that were not allowed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<PartSummary>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PartSummary {
    /// `run`, `read`, `write`, `delete`, `call` or `unknown`.
    pub kind: String,
    /// A command's words, quoted where they need it, or a file's real path.
    pub text: String,
    pub decision: Decision,
    pub rule: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// What came of the verdict, and on whose word.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ApprovalDecision {
    pub call_id: String,
    pub fingerprint: String,
    pub outcome: Outcome,
    pub source: DecidedBy,
    pub reason: Option<String>,
    pub grant_scope: Option<GrantScope>,
    pub policy_revision: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolDispatch {
    pub call_id: String,
    pub fingerprint: String,
    /// The workspace's files that it makes or appends to. Undo saves nothing of those, and learns of them here.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub adds_to: Vec<String>,
    /// The level at which it runs.
    #[serde(default)]
    pub confinement: Level,
}

/// Something that confined code attempted, and could not do.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stopped {
    pub call_id: String,
    /// `read`, `write`, `delete`, `run`, `connect` or `signal`.
    pub action: String,
    pub target: String,
    pub rule: String,
    /// The level of the process that attempted it.
    pub confinement: Level,
}

/// Files that were saved before a call could destroy them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UndoSave {
    pub call_id: String,
    pub files: usize,
    /// The first few.
    pub paths: Vec<String>,
}

/// A run of `vetsh undo`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UndoRestore {
    /// What it replaces is saved under this.
    pub id: String,
    /// The request whose files it restores.
    pub request_id: String,
    pub files: usize,
    pub workspace: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolResult {
    pub call_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_type: Option<String>,
    /// As a shell gives it: 128 plus the signal's number for a command that was killed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_status: Option<i32>,
}

/// An answer that was stored for later, or taken back.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GrantChange {
    pub request_id: String,
    pub fingerprint: String,
    pub outcome: Outcome,
    pub grant_scope: Option<GrantScope>,
    /// What the person had the agent told.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PolicyChange {
    pub policy: String,
    pub action: String,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Wrapper,
    Hook,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Allow,
    Deny,
    /// Left to the agent's own prompt.
    Ask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DecidedBy {
    Policy,
    /// A stored answer: a grant or a denial.
    Grant,
    Approver,
    Watch,
    Delegated,
    FailClosed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GrantScope {
    Once,
    Session,
}

impl Event {
    pub fn call_id(&self) -> Option<&str> {
        match self {
            Self::ToolRequest(ToolRequest { call_id, .. })
            | Self::ApprovalRequest(ApprovalRequest { call_id, .. })
            | Self::ApprovalDecision(ApprovalDecision { call_id, .. })
            | Self::ToolDispatch(ToolDispatch { call_id, .. })
            | Self::UndoSave(UndoSave { call_id, .. })
            | Self::Stopped(Stopped { call_id, .. })
            | Self::ToolResult(ToolResult { call_id, .. }) => Some(call_id),
            Self::GrantCreate(_)
            | Self::GrantCarry(_)
            | Self::GrantRevoke(_)
            | Self::PolicyChange(_)
            | Self::UndoRestore(_)
            | Self::Other => None,
        }
    }
}

impl ToolRequest {
    /// False for the entries in which no policy had a say.
    pub fn is_tool_call(&self) -> bool {
        self.server.is_some() || ![HOUSEKEEPING, UNJUDGED].contains(&self.tool.as_str())
    }

    /// The request, with its secrets masked.
    pub fn request(&self) -> Request {
        Request { arguments: self.arguments.clone(), server: self.server.clone(), tool: self.tool.clone() }
    }
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Wrapper => "wrapper",
            Self::Hook => "hook",
        }
    }
}

impl DecidedBy {
    pub fn name(self) -> &'static str {
        match self {
            Self::Policy => "policy",
            Self::Grant => "grant",
            Self::Approver => "approver",
            Self::Watch => "watch",
            Self::Delegated => "delegated",
            Self::FailClosed => "fail-closed",
        }
    }

    /// The words after "decided by", said to the user.
    pub fn who(self) -> &'static str {
        match self {
            Self::Policy => "the policy",
            Self::Grant => "your earlier answer",
            Self::Approver => "the approver program",
            Self::Watch => "you",
            Self::Delegated => "the agent's own prompt",
            Self::FailClosed => "nobody, so it was refused",
        }
    }
}
