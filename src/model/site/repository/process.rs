//! Starting git so that it runs no program of the repository's and writes nothing.

use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::model::site::{FileKind, Site};

/// Git waits for ever on a `.gitignore` that is a named pipe.
const LONGEST_SILENCE: Duration = Duration::from_secs(5);

/// With one of these, the request's git would see another repository or other files than ours does.
const REDIRECTING_VARIABLES: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];
/// These say where the user's own settings are, which may ignore files or choose where a push goes.
const KEPT_VARIABLES: [&str; 4] = ["XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"];
const OWN_VARIABLES: [(&str, &str); 7] = [
    // `git status` would write a refreshed index.
    ("GIT_OPTIONAL_LOCKS", "0"),
    // A partial clone fetches what it lacks. A git too old for the first of these finds no protocol allowed.
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_ALLOW_PROTOCOL", "none"),
    ("GIT_TRACE2", "0"),
    ("GIT_TRACE2_EVENT", "0"),
    ("GIT_TRACE2_PERF", "0"),
    ("PATH", "/usr/bin:/bin"),
];
const OWN_SETTINGS: [&str; 4] =
    ["core.fsmonitor=", "core.hooksPath=/dev/null", "core.quotePath=false", "log.showSignature=false"];

pub struct Git {
    program: String,
    variables: Vec<(&'static str, String)>,
}

/// A git that has been started. It is ended if its answer is not wanted after all.
pub struct Running {
    child: Child,
    output: UnixStream,
}

impl Git {
    /// The installed git, for the repository at `root`. One in the workspace or the temp folder could be anything.
    pub fn find(root: &str, site: &Site) -> Option<Self> {
        if REDIRECTING_VARIABLES.iter().any(|name| site.variable(name).is_some()) {
            return None;
        }
        let path = site.variable("PATH").unwrap_or_default();
        let folders = path.split(':').chain(["/usr/bin"]).filter(|folder| folder.starts_with('/'));
        let program = folders.map(|folder| format!("{folder}/git")).find(|program| {
            let is_planted = |path: &str| site.in_workspace_or_temp(site.resolve("/", path));
            site.disk().kind(program) == Some(FileKind::File)
                && !is_planted(program)
                && !is_planted(program.trim_end_matches("git"))
        })?;
        let kept = KEPT_VARIABLES.into_iter().filter_map(|name| Some((name, site.variable(name)?)));
        // Without the ceiling, a `.git` that is no repository would make git answer for one further up.
        let ceiling = Path::new(root).parent()?.to_str()?;
        let placed = [("HOME", site.home.clone()), ("GIT_CEILING_DIRECTORIES", ceiling.into())];
        Some(Self { program, variables: kept.chain(placed).collect() })
    }

    /// Only git's own subcommands may be given, since no alias can replace those.
    pub fn start(&self, folder: &str, arguments: &[&str]) -> Option<Running> {
        // Unlike a pipe, a socket can be read with a time limit.
        let (output, theirs) = UnixStream::pair().ok()?;
        output.set_read_timeout(Some(LONGEST_SILENCE)).ok()?;
        let mut command = Command::new(&self.program);
        command.env_clear().envs(OWN_VARIABLES).envs(self.variables.iter().cloned());
        command.args(["--no-pager", "-C", folder]);
        for setting in OWN_SETTINGS {
            command.args(["-c", setting]);
        }
        command.args(arguments).stdin(Stdio::null()).stderr(Stdio::null()).stdout(OwnedFd::from(theirs));
        Some(Running { child: command.spawn().ok()?, output })
    }
}

impl Running {
    /// All that it prints, if it succeeds and that is UTF-8.
    pub fn output(mut self) -> Option<String> {
        let mut text = String::new();
        self.output.read_to_string(&mut text).ok()?;
        self.child.wait().ok()?.success().then_some(text)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Both do nothing once the child has been waited for.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
