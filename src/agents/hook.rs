//! What a hook can answer, in terms that every agent's protocol has.

/// The exit status that every agent takes for a refusal.
pub const BLOCK: u8 = 2;
/// How long before the agent's timeout the wait for a person ends. The hook itself ends halfway there.
pub const MARGIN_SECONDS: u32 = 10;

pub enum Response {
    /// Skips the agent's own prompt.
    Allow,
    NoOpinion,
    Ask(String),
    Deny(String),
}

impl Response {
    /// The decision and its reason, for the agents that take all three.
    pub fn permission(&self) -> Option<(&'static str, &str)> {
        match self {
            Self::Allow => Some(("allow", "vetsh allows this")),
            Self::NoOpinion => None,
            Self::Ask(question) => Some(("ask", question)),
            Self::Deny(reason) => Some(("deny", reason)),
        }
    }
}
