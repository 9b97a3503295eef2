//! What an approval rests on, in a form that a watcher or a listing can check without the caller.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Question;
use super::binding::{Binding, BoundFiles};
use crate::base::folders;
use crate::base::hash::sha256;
use crate::model::site::Site;
use crate::policy::Policy;
use crate::settings::{self, Settings};

/// What a question says of its caller, beyond what a person is shown.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Setting {
    /// The folder of the caller's settings.
    config: Option<String>,
    /// `VETSH_POLICY` chose the caller's policy, so the settings have no say in it.
    is_policy_pinned: bool,
    files: BoundFiles,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Grounds {
    setting: Setting,
    cwd: String,
    workspace: Option<String>,
    pub policy: String,
    pub policy_revision: String,
    /// A hash of each cause for asking that the person was shown.
    causes: BTreeSet<String>,
}

impl Setting {
    pub fn of(binding: &Binding) -> Self {
        let is_policy_pinned = settings::policy_variable().is_ok_and(|name| name.is_some());
        Self { config: own_config(), is_policy_pinned, files: binding.files() }
    }
}

fn own_config() -> Option<String> {
    Some(folders::config().ok()?.to_string_lossy().into())
}

impl Grounds {
    pub fn of(question: &Question) -> Self {
        let parts = question.parts.iter().map(|part| sha256([&*part.rule, &part.kind, &part.text].join("\0")));
        let is_about_a_part = question.parts.iter().any(|part| part.rule == question.rule);
        Self {
            setting: question.setting.clone(),
            cwd: question.cwd.clone(),
            workspace: question.workspace.clone(),
            policy: question.policy.clone(),
            policy_revision: question.policy_revision.clone(),
            causes: parts.chain((!is_about_a_part).then(|| sha256(&question.rule))).collect(),
        }
    }

    /// Whether an approval on these grounds answers a question that is asked on `asked`.
    pub fn cover(&self, asked: &Self) -> bool {
        self.policy_revision == asked.policy_revision && self.causes.is_superset(&asked.causes)
    }

    /// The policy that a retry would meet, with its site. `None` if this process cannot tell, as when the caller has
    /// other settings or the policy is broken just now.
    pub fn policy_now(&self) -> Option<(Policy, Site)> {
        if self.setting.config != own_config() {
            return None;
        }
        let name = if self.setting.is_policy_pinned {
            self.policy.clone()
        } else {
            Settings::load().ok()?.chosen_policy().ok()?
        };
        let site = Site::new(Path::new(&self.cwd), Path::new(self.workspace.as_deref().unwrap_or("/"))).ok()?;
        Some((Policy::load(&name, &site).ok()?, site))
    }

    /// The same grounds under another policy. The approval then serves only if that asks for no new cause.
    pub fn under(&self, policy: &Policy) -> Self {
        Self { policy: policy.name.clone(), policy_revision: policy.revision(), ..self.clone() }
    }

    pub fn files_have_changed(&self) -> bool {
        self.setting.files.have_changed()
    }

    pub fn have_changed(&self) -> bool {
        self.files_have_changed() || self.policy_now().is_some_and(|(now, _)| now.revision() != self.policy_revision)
    }
}
