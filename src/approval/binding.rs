//! What a request comes to on this machine at this moment. An approval holds only while that stays the same.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use nix::unistd::geteuid;
use serde::{Deserialize, Serialize};

use crate::base::folders;
use crate::base::hash::sha256;
use crate::call::Evaluation;
use crate::model::analysis::Analysis;
use crate::model::decision::Decision;
use crate::model::parts::{Access, Action, Part, Scrutiny};
use crate::model::text::Text;
use crate::model::word::Origin;
use crate::redaction::redact;

/// Past this a file is a compiled program, and its size and time of change stand for the rest.
const LARGEST_SCRIPT: u64 = 16 << 20;

/// What an approval is bound to.
pub(super) struct Binding {
    /// All that the request does.
    pub analysis: Analysis,
    /// The parts that need the approval.
    asking: Vec<Rc<Part>>,
}

/// The programs and scripts of a binding, by which anyone can tell that it has ended.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct BoundFiles {
    programs: Vec<String>,
    texts: Vec<String>,
    /// A hash of them all. It is empty if there are none.
    state: String,
}

impl BoundFiles {
    pub fn have_changed(&self) -> bool {
        self.state != self.state_now()
    }

    fn state_now(&self) -> String {
        let programs = self.programs.iter().map(|program| last_change(Path::new(program)));
        let facts: Vec<_> =
            programs.chain(self.texts.iter().map(|file| content_of(file).unwrap_or_default())).collect();
        if facts.is_empty() { String::new() } else { sha256(facts.join("\0")) }
    }
}

impl Binding {
    pub fn of(Evaluation { analysis, verdict, .. }: &Evaluation) -> Self {
        let asking = verdict.parts.iter().filter(|judged| judged.ruling.decision == Decision::Ask);
        let asking: Vec<_> = asking.map(|judged| Rc::clone(&judged.part)).collect();
        // A managed rule may ask about a part that a user's description of a program hides from the analysis.
        let analysed: HashSet<_> = analysis.parts.iter().map(Rc::as_ptr).collect();
        let mut analysis = analysis.clone();
        analysis.parts.extend(asking.iter().filter(|part| !analysed.contains(&Rc::as_ptr(part))).cloned());
        Self { analysis, asking }
    }

    /// A hash of the user, and of the words, programs, real paths and script contents that the parts resolve to.
    pub fn digest(&self) -> String {
        let mut facts = vec![geteuid().to_string()];
        for part in &self.analysis.parts {
            facts.extend([part.kind().into(), part.resolved()]);
        }
        for invocation in self.analysis.invocations() {
            facts.extend(invocation.directories.iter().map(|directory| directory.encoded().into()));
            facts.extend(invocation.paths.iter().map(|path| path.real.encoded().into()));
        }
        for program in self.programs() {
            facts.extend([program.display().to_string(), last_change(&program)]);
        }
        for file in self.texts() {
            facts.extend([
                file.encoded().into(),
                file.known().and_then(|file| content_of(file).ok()).unwrap_or_default(),
            ]);
        }
        sha256(facts.join("\0"))
    }

    /// These are stored, so a path with a secret in it is left out. So is a device, which differs between processes.
    pub fn files(&self) -> BoundFiles {
        let can_be_kept =
            |path: &&str| redact(path) == *path && !path.starts_with("/dev/") && !path.starts_with("/proc/");
        let programs = self.programs();
        let files = BoundFiles {
            programs: programs.iter().filter_map(|path| path.to_str()).filter(can_be_kept).map(String::from).collect(),
            texts: self.texts().filter_map(Text::known).filter(can_be_kept).map(String::from).collect(),
            state: String::new(),
        };
        BoundFiles { state: files.state_now(), ..files }
    }

    /// The files whose content is bound.
    fn texts(&self) -> impl Iterator<Item = &Text> {
        let recipes = self.analysis.invocations().filter_map(|invocation| invocation.task.as_ref());
        let recipes: BTreeSet<&Text> = recipes.flat_map(|task| &task.files).map(|file| &**file).collect();
        self.scripts().into_iter().chain(self.inputs()).chain(recipes)
    }

    /// The files that the commands' names lead to. A builtin has none.
    pub fn programs(&self) -> BTreeSet<PathBuf> {
        let names: BTreeSet<_> =
            self.analysis.invocations().filter_map(|invocation| invocation.words.first()).collect();
        names.into_iter().filter_map(|name| locate(name.known()?)).collect()
    }

    pub fn scripts(&self) -> BTreeSet<&Text> {
        let scripts = self.analysis.invocations().filter_map(|invocation| invocation.script.as_ref());
        scripts.map(|script| &*script.real).collect()
    }

    /// The files whose text is run as code, as in `cat a.sh | bash`, or reaches a command that needs the approval, as in
    /// `psql <a.sql`. A script's data files are left out: a script that keeps a counter would never match twice.
    fn inputs(&self) -> BTreeSet<&Text> {
        let asks_about_unknown = self.asking.iter().any(|part| matches!(part.action, Action::Unknown(_)));
        let asking: HashSet<_> = self.asking.iter().map(Rc::as_ptr).collect();
        let mut files = BTreeSet::new();
        for part in &self.analysis.parts {
            let needs_approval = asking.contains(&Rc::as_ptr(part)) || self.is_covered_by_asking_part(part);
            match &part.action {
                Action::Run(invocation) => {
                    files.extend(invocation.code_from.iter().filter_map(Origin::file));
                    if needs_approval {
                        files.extend(invocation.input.origins.iter().filter_map(Origin::file));
                    }
                }
                // There is no telling which of the files that are read reach code that vetsh cannot see.
                Action::File(file) if asks_about_unknown && file.access == Access::Read => {
                    if needs_approval || part.scrutiny == Scrutiny::Full {
                        files.insert(&*file.path.real);
                    }
                }
                Action::File(_) | Action::Call | Action::Unknown(_) => {}
            }
        }
        files
    }

    /// In `sudo sh -c 'psql <a.sql'` it is `sudo` that asks, on behalf of `psql`.
    fn is_covered_by_asking_part(&self, part: &Part) -> bool {
        part.scrutiny == Scrutiny::Covered && self.asking.iter().any(|asking| asking.span.contains(&part.span.start))
    }
}

fn locate(program: &str) -> Option<PathBuf> {
    let is_executable = |path: &PathBuf| fs::metadata(path).is_ok_and(|file| file.permissions().mode() & 0o111 != 0);
    let path = if program.starts_with('/') { program.into() } else { folders::on_path(program).find(is_executable)? };
    path.canonicalize().ok()
}

/// The file's size and ctime, since a program may be too large to read for every question. `touch` can set the mtime
/// back, but not the ctime.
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
