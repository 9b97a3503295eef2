//! The answer "always": the rules that would let a request through from now on, at each width that is safe to offer.

use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::{Question, grants};
use crate::audit::Masker;
use crate::base::document::Document;
use crate::call::Evaluation;
use crate::manage::propose::{Judged, Pick, Proposal, Width};
use crate::manage::{edit, store};
use crate::model::decision::Decision;
use crate::model::request::Request;
use crate::model::site::{Site, Strength};
use crate::policy::{Policy, PolicyFile};
use crate::settings;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", from = "Stored")]
pub enum Always {
    /// Never empty. The first is the narrowest, and the one to preselect.
    Offers(Vec<Offer>),
    /// Why no allow rule can be offered.
    Unavailable(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Offer {
    #[serde(flatten)]
    pub pick: Pick,
    /// Its width in a few words, such as "This subcommand".
    pub label: String,
    /// A sentence on what would run unasked, and where.
    pub covers: String,
    /// The rules as they would stand in the policy's file.
    pub rules: String,
}

/// A pending request from an earlier release has one text of rules, for every project.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Stored {
    Offers(Vec<Offer>),
    Unavailable(String),
    Rules(String),
}

impl From<Stored> for Always {
    fn from(stored: Stored) -> Self {
        match stored {
            Stored::Offers(offers) => Self::Offers(offers),
            Stored::Unavailable(reason) => Self::Unavailable(reason),
            Stored::Rules(rules) => Self::Offers(vec![Offer {
                pick: Pick { everywhere: true, ..Pick::default() },
                label: "These rules".into(),
                covers: "What they match, in every project.".into(),
                rules,
            }]),
        }
    }
}

impl Always {
    pub(super) fn of(request: &Request, site: &Site, Evaluation { policy, verdict, .. }: &Evaluation) -> Self {
        if store::is_built_in(&policy.name) && settings::policy_variable().is_ok_and(|name| name.is_some()) {
            return Self::Unavailable(format!("The agent's VETSH_POLICY names `{}`, which is read-only.", policy.name));
        }
        Self::offered(Judged { policy, request, site, verdict })
    }

    /// Every pick that gives rules of its own: those for the project first, and the narrow before the wide.
    pub fn offered(judged: Judged) -> Self {
        let masker = Masker::of(judged.request);
        let (mut offers, mut obstacle) = (Vec::<Offer>::new(), String::new());
        for (everywhere, width) in
            [false, true].into_iter().flat_map(|everywhere| Width::ALL.map(|it| (everywhere, it)))
        {
            for confined in [false, true] {
                let pick = Pick { width, everywhere, confined };
                let offer = match judged.proposals(pick) {
                    Ok(rules) if rules.iter().any(|rule| masker.finds_secret_in(&rule.toml)) => {
                        Err("The rule would hold a secret.".into())
                    }
                    rules => rules.map(|rules| Offer::new(judged, pick, &rules)),
                };
                match offer {
                    Ok(offer) if offers.iter().any(|known| known.rules == offer.rules) => break,
                    Ok(_) if confined && judged.site.confinability.strength() == Strength::Nothing => {}
                    Ok(offer) => offers.push(offer),
                    Err(reason) => {
                        obstacle = reason;
                        break;
                    }
                }
            }
        }
        if offers.is_empty() { Self::Unavailable(obstacle) } else { Self::Offers(offers) }
    }

    pub fn offers(&self) -> &[Offer] {
        match self {
            Self::Offers(offers) => offers,
            Self::Unavailable(_) => &[],
        }
    }

    pub fn offer(&self, pick: Pick) -> Option<&Offer> {
        self.offers().iter().find(|offer| offer.pick == pick)
    }

    /// Adds the rules that were shown to the policy that asked, and says what came of it.
    pub(super) fn save(question: &Question, pick: Pick) -> Result<String> {
        if let Self::Unavailable(reason) = &question.always {
            bail!("{reason}");
        }
        let text = question.always.offer(pick).context("that is not among the offers")?.rules.clone();
        let specs = PolicyFile::parse(&Document { name: "the proposed rules".into(), text })?.allow;
        let rules = specs.into_iter().map(|spec| (Decision::Allow, *spec.into_inner())).collect();
        let policy = policy_to_edit(question)?;
        Ok(grants::carry_over(|| edit::add_all(Some(&policy), rules))?.notices.join(" "))
    }
}

impl Offer {
    fn new(judged: Judged, pick: Pick, rules: &[Proposal]) -> Self {
        let label = match (pick.width, judged.request.is_shell()) {
            (Width::Command, true) => "This command",
            (Width::Subcommand, true) => "This subcommand",
            (Width::Program, true) => "This program",
            (Width::Command, false) => "This file",
            (Width::Subcommand, false) => "This site",
            (Width::Program, false) => "This tool",
        };
        let what = rules.iter().map(|rule| rule.covers.as_str()).collect::<Vec<_>>().join(" and ");
        let place = match rules.first().and_then(|rule| rule.spec.workspace.as_ref()) {
            Some(project) => format!("in {project} and its worktrees"),
            None => "in every project".into(),
        };
        let confined = if pick.confined { ", confined like the project's own code" } else { "" };
        Self {
            pick,
            label: label.into(),
            covers: format!("Allows {what}, {place}{confined}."),
            rules: rules.iter().map(|rule| rule.toml.as_str()).collect::<Vec<_>>().join("\n"),
        }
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
