//! What a request comes to on this machine at this moment. An approval holds only while that stays the same.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use nix::unistd::geteuid;

use crate::analysis::shell::FROM_FILE;
use crate::base::folders;
use crate::base::hash::sha256;
use crate::model::decision::Decision;
use crate::model::parts::{Access, Action, Invocation};
use crate::policy::{JudgedPart, Verdict};

/// Past this a file is a compiled program, and its size and time of change stand for the rest.
const LARGEST_SCRIPT: u64 = 16 << 20;

/// A hash of the user, and of the words, programs, real paths and script contents that the parts resolve to.
pub(super) fn digest(verdict: &Verdict) -> String {
    let mut facts = vec![geteuid().to_string()];
    for judged in &verdict.parts {
        facts.extend([judged.part.kind().into(), judged.part.resolved()]);
    }
    for invocation in invocations(verdict) {
        facts.extend(invocation.directories.iter().cloned());
        facts.extend(invocation.paths.iter().map(|path| path.real.clone()));
    }
    facts.extend(programs(verdict).iter().flat_map(|path| [path.display().to_string(), last_change(path)]));
    let contents = scripts(verdict).into_iter().chain(inputs(verdict));
    facts.extend(contents.flat_map(|path| [path.into(), content_of(path).unwrap_or_default()]));
    sha256(facts.join("\0"))
}

/// The files that the commands' names lead to. A builtin has none.
pub(super) fn programs(verdict: &Verdict) -> BTreeSet<PathBuf> {
    let is_executable = |path: &PathBuf| fs::metadata(path).is_ok_and(|file| file.permissions().mode() & 0o111 != 0);
    let names: BTreeSet<_> = invocations(verdict).filter_map(|invocation| invocation.words.first()).collect();
    let locate = |name: &String| {
        let path = if name.starts_with('/') { name.into() } else { folders::on_path(name).find(is_executable)? };
        path.canonicalize().ok()
    };
    names.into_iter().filter_map(locate).collect()
}

pub(super) fn scripts(verdict: &Verdict) -> BTreeSet<&str> {
    invocations(verdict).filter_map(|invocation| Some(invocation.script.as_ref()?.real.as_str())).collect()
}

/// The files whose text reaches a command that needs a person: `psql <a.sql`, `cat a.sh | bash`, `eval "$(cat a.sh)"`.
fn inputs(verdict: &Verdict) -> BTreeSet<&str> {
    let asking = || verdict.parts.iter().filter(|judged| judged.ruling.decision == Decision::Ask);
    // There is no telling which of the files reach what vetsh cannot read.
    if asking().any(|judged| matches!(judged.part.action, Action::Unknown(_))) {
        return verdict.parts.iter().filter_map(file_read).collect();
    }
    let origins = asking().filter_map(invocation_of).flat_map(|invocation| &invocation.input.origins);
    origins.filter_map(|origin| origin.strip_prefix(FROM_FILE)).collect()
}

fn file_read(judged: &JudgedPart) -> Option<&str> {
    match &judged.part.action {
        Action::File(file) if file.access == Access::Read => Some(&file.path.real),
        _ => None,
    }
}

pub fn invocations(verdict: &Verdict) -> impl Iterator<Item = &Invocation> {
    verdict.parts.iter().filter_map(invocation_of)
}

fn invocation_of(judged: &JudgedPart) -> Option<&Invocation> {
    match &judged.part.action {
        Action::Run(invocation) => Some(invocation),
        _ => None,
    }
}

/// A program may be too large to read for every question. Unlike the time of modification, this one cannot be set back.
fn last_change(path: &Path) -> String {
    fs::metadata(path).map(|file| format!("{} {} {}", file.len(), file.ctime(), file.ctime_nsec())).unwrap_or_default()
}

fn content_of(path: &str) -> io::Result<String> {
    let metadata = fs::metadata(path)?;
    let mut content = Vec::new();
    // Opening a pipe would wait for ever.
    if metadata.is_file() {
        File::open(path)?.take(LARGEST_SCRIPT).read_to_end(&mut content)?;
    }
    if metadata.len() > LARGEST_SCRIPT {
        content.extend(format!("{} {:?}", metadata.len(), metadata.modified()?).bytes());
    }
    Ok(sha256(content))
}
