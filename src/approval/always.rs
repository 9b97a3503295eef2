//! The answer "always": the narrow rules that would let a request through from now on.

use std::path::Path;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::Question;
use crate::audit::Masker;
use crate::base::document::Document;
use crate::call::Evaluation;
use crate::manage::{edit, propose, store};
use crate::model::decision::Decision;
use crate::model::request::Request;
use crate::model::site::Site;
use crate::policy::{Policy, PolicyFile};
use crate::settings;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Always {
    /// The rules as they would stand in the policy's file.
    Rules(String),
    /// Why no allow rule can be offered.
    Unavailable(String),
}

impl Always {
    pub(super) fn of(request: &Request, site: &Site, Evaluation { policy, verdict, .. }: &Evaluation) -> Self {
        if store::is_built_in(&policy.name) && settings::policy_variable().is_ok_and(|name| name.is_some()) {
            return Self::Unavailable(format!("The agent's VETSH_POLICY names `{}`, which is read-only.", policy.name));
        }
        match propose::for_request(policy, request, site, verdict) {
            Ok(rules) if rules.iter().any(|rule| Masker::of(request).finds_secret_in(&rule.toml)) => {
                Self::Unavailable("The rule would hold a secret.".into())
            }
            Ok(rules) => Self::Rules(rules.into_iter().map(|rule| rule.toml).collect::<Vec<_>>().join("\n")),
            Err(reason) => Self::Unavailable(reason),
        }
    }

    pub fn text(&self) -> &str {
        let (Self::Rules(text) | Self::Unavailable(text)) = self;
        text
    }

    /// Adds the rules that were shown to the policy that asked, and says what came of it.
    pub fn save(question: &Question) -> Result<String> {
        let text = match &question.always {
            Self::Rules(text) => text.clone(),
            Self::Unavailable(reason) => bail!("{reason}"),
        };
        let specs = PolicyFile::parse(&Document { name: "the proposed rules".into(), text })?.allow;
        let rules = specs.into_iter().map(|spec| (Decision::Allow, *spec.into_inner())).collect();
        Ok(edit::add_all(Some(&policy_to_edit(question)?), rules)?.notices.join(" "))
    }
}

fn policy_to_edit(question: &Question) -> Result<String> {
    let (asked, active) = (&question.policy, store::active()?);
    if Policy::is_path(asked) {
        return Ok(Policy::path_of(asked, Path::new(&question.cwd))?.display().to_string());
    }
    // An earlier "always" may have put a policy of the user's over the built-in one.
    let extends_it = |document: &Document| PolicyFile::parse(document).is_ok_and(|file| file.extends.contains(asked));
    let is_replaced = store::is_built_in(asked) && Policy::alone(&active)?.documents.first().is_some_and(extends_it);
    Ok(if is_replaced { active } else { asked.clone() })
}
