//! `config.toml`: the active policy, who is asked, how the log is kept, and what else is secret.

mod additions;
mod notify;

use std::env;
use std::net::SocketAddr;
use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde::Deserialize;

pub use additions::{Additions, AgentVariables, ListedWord, RedactionLists, extended, extended_pairs};
pub use notify::NotifySettings;

use crate::base::document::Document;
use crate::base::folders;
use crate::model::site::ConfinementChoice;
use crate::policy::Policy;

const VERSION: u32 = 1;
pub const FIRST_POLICY: &str = "standard";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    version: u32,
    policy: Option<String>,
    /// The real bash, where it is in no usual place.
    pub bash: Option<PathBuf>,
    pub confinement: ConfinementChoice,
    pub approver: Approver,
    pub notify: NotifySettings,
    pub timeouts: Timeouts,
    pub log: LogSettings,
    pub undo: UndoSettings,
    pub web: WebSettings,
    /// This and the next are read through [`Additions::current`].
    redaction: RedactionLists,
    agents: AgentVariables,
}

/// Who is asked when a policy wants a person.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub enum Approver {
    /// A running `vetsh watch`, or else the agent's own prompt.
    #[default]
    Watch,
    Nobody,
    Program {
        program: String,
        arguments: Vec<String>,
    },
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Timeouts {
    /// How long a call waits for an answer. Unset, that depends on the agent.
    pub answer_seconds: Option<u32>,
    pub once_seconds: u32,
    pub session_seconds: u32,
    /// How long a plain "no" lasts for an agent that names no session.
    pub deny_seconds: u32,
    pub pending_seconds: u32,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LogSettings {
    /// Refuse whatever cannot be logged.
    pub required: bool,
    /// The wrapper stays as the command's parent, to log its exit status.
    pub exit_status: bool,
    pub rotate_bytes: NonZeroU64,
    /// How many rotated files are kept.
    pub keep: NonZeroU32,
    /// Set in a nested shell under confinement, which cannot reach the state folder. The supervisor keeps the record.
    #[serde(skip)]
    pub is_out_of_reach: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UndoSettings {
    pub enabled: bool,
    /// The size of the store, for all workspaces together.
    pub max_bytes: u64,
    /// How long a save is kept.
    pub days: NonZeroU32,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WebSettings {
    pub listen: Option<SocketAddr>,
    /// The address by which a tunnel or proxy leads to the page.
    pub url: Option<String>,
}

impl Settings {
    pub fn path() -> Result<PathBuf> {
        Ok(folders::config()?.join("config.toml"))
    }

    /// The user's settings, or the defaults if there is no such file.
    pub fn load() -> Result<Self> {
        let Some(file) = Document::read_if_present(&Self::path()?)? else {
            Additions::default().make_current();
            return Ok(Self::default());
        };
        let settings = Self::parse(&file);
        let additions = match &settings {
            Ok(settings) => Additions { redaction: settings.redaction.clone(), agents: settings.agents.clone() },
            Err(_) => Additions::salvaged(&file.text),
        };
        additions.make_current();
        settings
    }

    fn parse(document: &Document) -> Result<Self> {
        let settings: Self = document.parse_versioned(VERSION)?;
        if settings.bash.as_ref().is_some_and(|bash| !bash.is_absolute()) {
            return Err(document.error(document.span_of("bash"), "`bash` must be an absolute path"));
        }
        // The line is not quoted, since the topic is a secret and this error may go to a model.
        if !settings.notify.is_well_formed() {
            bail!("{}: `notify.ntfy` must be a topic's URL, such as \"https://ntfy.sh/your-topic\"", document.name);
        }
        Ok(settings)
    }

    /// The name or path of the active policy: from `--policy`, else `VETSH_POLICY`, else these settings.
    pub fn policy_name(&self, flag: Option<&str>) -> Result<String> {
        match flag {
            Some(name) => Ok(name.into()),
            None => policy_variable()?.map_or_else(|| self.chosen_policy(), Ok),
        }
    }

    /// The policy that these settings name. A relative path starts at their folder, never where an agent happens to be.
    pub fn chosen_policy(&self) -> Result<String> {
        let name = self.policy.as_deref().unwrap_or(FIRST_POLICY);
        if !Policy::is_path(name) {
            return Ok(name.into());
        }
        Ok(Policy::path_of(name, &folders::config()?)?.to_str().context("the policy's path is not UTF-8")?.into())
    }
}

pub fn policy_variable() -> Result<Option<String>> {
    match env::var("VETSH_POLICY") {
        Err(env::VarError::NotUnicode(_)) => bail!("VETSH_POLICY is not UTF-8"),
        name => Ok(name.ok().filter(|name| !name.is_empty())),
    }
}

impl TryFrom<toml::Value> for Approver {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        match value.as_str() {
            Some("watch") => Ok(Self::Watch),
            Some("none") => Ok(Self::Nobody),
            _ => match value.try_into::<Vec<String>>().unwrap_or_default().split_first() {
                Some((program, arguments)) => {
                    Ok(Self::Program { program: program.clone(), arguments: arguments.into() })
                }
                None => Err(r#"expected "watch", "none", or a list such as ["/path/to/program", "argument"]"#),
            },
        }
    }
}

impl Default for Timeouts {
    fn default() -> Self {
        Self {
            answer_seconds: None,
            once_seconds: 15 * 60,
            session_seconds: 8 * 60 * 60,
            deny_seconds: 15 * 60,
            pending_seconds: 24 * 60 * 60,
        }
    }
}

impl Default for UndoSettings {
    fn default() -> Self {
        Self { enabled: true, max_bytes: 8 << 30, days: const { NonZeroU32::new(14).unwrap() } }
    }
}

impl Default for LogSettings {
    fn default() -> Self {
        Self {
            required: false,
            exit_status: false,
            is_out_of_reach: false,
            rotate_bytes: const { NonZeroU64::new(16 << 20).unwrap() },
            keep: const { NonZeroU32::new(8).unwrap() },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Settings> {
        Settings::parse(&Document { name: "config.toml".into(), text: text.into() })
    }

    fn error(text: &str) -> String {
        parse(text).unwrap_err().to_string()
    }

    #[test]
    fn a_mistake_is_an_error_that_names_it() {
        assert!(error("\n[log]\nrequierd = true").contains("config.toml:3"));
        assert!(error("aprover = 'none'").contains("`approver`"));
        assert!(error("approver = 'nobody'").contains("\"none\""));
        assert!(error("approver = []").contains("\"none\""));
        assert!(error("[log]\nkeep = 0").contains("nonzero"));
        assert!(error("[redaction]\nkey_prefix = ['a']").contains("`key_prefixes`"));
        for word in ["", "_", "acme_*", "a b"] {
            assert!(error(&format!("[redaction]\nkey_prefixes = ['{word}']")).contains("one word"));
        }
        assert!(error("bash = 'bash'").contains("absolute"));
    }

    #[test]
    fn a_newer_version_is_refused_by_name_whatever_its_keys() {
        assert!(error("version = 2").contains("version 2"));
        assert!(error("version = 2\nnew_key = 1").contains("version 2"));
    }

    #[test]
    fn a_byte_order_mark_and_windows_line_ends_change_nothing() {
        let settings = parse("\u{feff}approver = 'none'\r\n[log]\r\nrequired = true\r\n").unwrap();
        assert!(settings.approver == Approver::Nobody && settings.log.required);
    }
}
