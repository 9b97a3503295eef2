//! What a push message says. It passes through other people's servers, so it says little.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::approval::Question;
use crate::base::display::{one_line, shortened};
use crate::model::request::headline;
use crate::redaction::redact;
use crate::settings::NotifySettings;

/// ntfy turns a message of more than 4,096 bytes into an attachment.
const LONGEST_COMMAND: usize = 500;
const LONGEST_NAME: usize = 60;

/// How a request waits for its answer.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Waiting {
    /// Its caller is still there.
    Live,
    /// It was refused, and an answer serves the retry.
    Pending,
    /// The agent's own prompt asks, and vetsh never hears the answer.
    AtPrompt,
}

/// One request, as far as a message may tell of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    pub id: String,
    pub waiting: Waiting,
    pub text: String,
}

/// As `notify.program` gets it.
#[derive(Serialize)]
pub struct Message {
    version: u32,
    pub title: String,
    pub message: String,
    /// The page's address, which holds no secret.
    pub url: Option<String>,
    pub pending: usize,
}

impl Notice {
    pub fn new(question: &Question, waiting: Waiting, settings: &NotifySettings) -> Self {
        let name = |text: &str| shortened(&one_line(&redact(text)), LONGEST_NAME);
        let folder = question.workspace.as_ref().unwrap_or(&question.cwd);
        let project = name(Path::new(folder).file_name().and_then(|name| name.to_str()).unwrap_or(folder));
        let agent = name(question.agent.as_deref().unwrap_or("An agent"));
        let mut text = match waiting {
            Waiting::Live => format!("{agent} waits for your answer in {project}."),
            Waiting::Pending => format!("{agent} left a request pending in {project}."),
            Waiting::AtPrompt => format!("{agent} asks at its own prompt in {project}."),
        };
        if settings.show_command {
            text += &format!("\n{}", headline(&question.request, LONGEST_COMMAND));
        }
        Self { id: question.id.clone(), waiting, text }
    }
}

impl Message {
    /// `is_last` says that no other will follow for a while, unless the user answers.
    pub(super) fn about(newest: &Notice, pending: usize, is_last: bool, link: Option<String>) -> Self {
        let is_on_page = newest.waiting != Waiting::AtPrompt;
        let title = match pending + usize::from(!is_on_page) {
            1 => "vetsh: a request waits".into(),
            count => format!("vetsh: {count} requests wait"),
        };
        let pause = if is_last { "\nMessages pause for up to an hour, or until you answer a request." } else { "" };
        let message = format!("{}{pause}", newest.text);
        Self { version: 1, title, message, url: link.filter(|_| is_on_page), pending }
    }

    pub(super) fn trial(url: Option<String>) -> Self {
        let message = "A message like this one comes when a request waits.".into();
        Self { version: 1, title: "vetsh: a test".into(), message, url, pending: 0 }
    }
}
