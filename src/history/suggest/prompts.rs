//! What the log says that people were asked, and what they turned down.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use anyhow::Result;

use crate::audit::{DecidedBy, Event, Lines, Outcome};
use crate::history::progress::Progress;
use crate::history::{Past, Place, Skipped, claude, input, log};
use crate::model::decision::Decision;

#[derive(Default)]
pub struct Prompts {
    /// By fingerprint and place.
    pub asked: BTreeMap<(String, Place), Prompt>,
    /// The fingerprints of what a person denied.
    pub denied: HashSet<String>,
    /// What a person turned down at Claude Code's own prompt, whose answer only its transcript holds.
    pub turned_down: Vec<Past>,
    pub skipped: Skipped,
}

pub struct Prompt {
    pub past: Past,
    /// How often it interrupted someone, or stopped the agent for want of an answer.
    pub count: usize,
}

impl Prompts {
    pub fn read() -> Result<Self> {
        let (mut prompts, mut opened, mut progress) = (Self::default(), log::Opened::default(), Progress::new(true));
        let (mut waiting, mut sessions, mut delegated) = (HashMap::new(), HashMap::new(), HashSet::new());
        for line in Lines::open()? {
            let line = line?;
            progress.step(|| format!("Reading the log: {} different prompts", prompts.asked.len()));
            let Some(record) = line.record()? else {
                prompts.skipped.add(|| line.to_string());
                continue;
            };
            match (opened.add(&record.event), record.event) {
                (_, Event::ToolRequest(request)) => sessions.extend(request.session.map(|id| (request.call_id, id))),
                (Some(past), Event::ApprovalRequest(verdict)) if verdict.effect == Decision::Ask => {
                    let key = (verdict.fingerprint, past.place.clone());
                    prompts.asked.entry(key.clone()).or_insert(Prompt { past, count: 0 }).count += 1;
                    waiting.insert(verdict.call_id, key);
                }
                (_, Event::ApprovalDecision(decision)) => {
                    let (key, session) = (waiting.remove(&decision.call_id), sessions.remove(&decision.call_id));
                    delegated.extend(session.filter(|_| decision.source == DecidedBy::Delegated));
                    // A stored answer spared the prompt.
                    if let Some(prompt) =
                        key.filter(|_| decision.source == DecidedBy::Grant).and_then(|key| prompts.asked.get_mut(&key))
                    {
                        prompt.count -= 1;
                    }
                    let is_personal =
                        matches!(decision.source, DecidedBy::Approver | DecidedBy::Watch | DecidedBy::Grant);
                    prompts
                        .denied
                        .extend((is_personal && decision.outcome == Outcome::Deny).then_some(decision.fingerprint));
                }
                (_, Event::GrantCreate(grant)) if grant.outcome == Outcome::Deny => {
                    prompts.denied.insert(grant.fingerprint);
                }
                _ => {}
            }
        }
        prompts.turned_down = turned_down(&delegated)?;
        Ok(prompts)
    }

    pub fn refusals(&self) -> impl Iterator<Item = &Past> {
        let denied = self.asked.iter().filter(|((fingerprint, _), _)| self.denied.contains(fingerprint));
        denied.map(|(_, prompt)| &prompt.past).chain(&self.turned_down)
    }
}

/// A session's transcript bears its id, and so does the folder with those of its subagents.
fn turned_down(sessions: &HashSet<String>) -> Result<Vec<Past>> {
    let folders = input::transcript_folders(Path::new("claude"))?.unwrap_or_default();
    let folders = folders.iter().filter(|folder| !sessions.is_empty() && folder.exists());
    let is_session =
        |name: &Path| name.file_stem().and_then(|stem| stem.to_str()).is_some_and(|id| sessions.contains(id));
    let files = folders.map(|folder| input::files_in(folder)).collect::<Result<Vec<_>>>()?.concat();
    let mut refused = Vec::new();
    for file in files.iter().filter(|file| file.ancestors().any(is_session)) {
        let (mut transcript, mut calls) = (claude::Transcript::default(), HashMap::new());
        input::each_line(file, |_, line| {
            let line = line.unwrap_or_default();
            calls.extend(transcript.calls(&line).into_iter().flatten().map(|past| (past.id.clone(), past)));
            refused.extend(claude::refusals(&line).filter_map(|id| calls.remove(id)));
            Ok(())
        })?;
    }
    Ok(refused)
}
