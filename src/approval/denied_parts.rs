//! The parts that a denial was about, so that no allow rule lets them through in another command either. An agent that
//! was refused `acme migrate` may well try `acme migrate 2>&1 | tail` next.
//!
//! Each allowed call looks here, so an entry's name says whether it is worth reading: it is the hash of one of the
//! parts, and then the key of the denial.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::json;

use super::grants::{GRANTS, Grant};
use super::store::Store;
use crate::base::hash::sha256;
use crate::model::analysis::Analysis;
use crate::model::decision::Decision;
use crate::model::parts::{Action, Part};
use crate::model::text::TextBuf;
use crate::policy::{Basis, JudgedPart, Verdict};

const DENIED_PARTS: Store = Store("denied-parts");
const HASH_LENGTH: usize = 64;

/// The hashes of the parts that ask. There are none unless those parts say by themselves what would be done, as an edit
/// tool's write or a command with a computed word does not.
pub(super) fn asked_in(verdict: &Verdict) -> BTreeSet<String> {
    let asks = |judged: &&JudgedPart| judged.ruling.decision == Decision::Ask && !judged.ruling.rests_on_seal;
    let asked = || verdict.parts.iter().filter(asks);
    let has_command = asked().any(|judged| matches!(judged.part.action, Action::Run(_)));
    let is_plain = asked().all(|judged| judged.ruling.basis != Basis::Doubt && !judged.part.has_computed_word());
    if has_command && is_plain { asked().map(|judged| hash(&judged.part)).collect() } else { BTreeSet::new() }
}

/// Files `parts` for the denial with this key, and drops the entries of denials that have gone.
pub(super) fn file(parts: &BTreeSet<String>, denial_key: &str) -> Result<()> {
    for name in DENIED_PARTS.keys()? {
        if name.get(HASH_LENGTH..).is_some_and(|key| GRANTS.path(key).is_ok_and(|path| !path.exists())) {
            DENIED_PARTS.remove(&name)?;
        }
    }
    parts.first().map_or(Ok(()), |first| DENIED_PARTS.put(&format!("{first}{denial_key}"), parts))
}

/// The stored denials whose parts are all among the request's, at any depth.
pub(super) fn denials_within(analysis: &Analysis) -> Vec<Grant> {
    let names = DENIED_PARTS.keys().unwrap_or_default();
    if names.is_empty() {
        return Vec::new();
    }
    let own = BTreeSet::from_iter(analysis.parts.iter().map(|part| hash(part)));
    let denial = |name: &String| {
        let (_, key) = name.split_at_checked(HASH_LENGTH).filter(|(first, _)| own.contains(*first))?;
        DENIED_PARTS.get::<BTreeSet<String>>(name).filter(|parts| parts.is_subset(&own))?;
        GRANTS.get(key)
    };
    names.iter().filter_map(denial).collect()
}

/// It covers what a command does, and not how it is quoted, spaced or joined to others.
fn hash(part: &Part) -> String {
    let Action::Run(run) = &part.action else { return sha256(json!([part.kind(), part.resolved()]).to_string()) };
    let texts = |list: &[TextBuf]| json!(Vec::from_iter(list.iter().map(|text| text.encoded())));
    let input = (run.input.text.encoded(), run.code_from.is_empty());
    sha256(json!([texts(&run.words), texts(&run.assignments), texts(&run.directories), input, run.caveat]).to_string())
}
