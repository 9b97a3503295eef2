//! Finding the real bash.

use std::ffi::OsString;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs, iter};

use anyhow::{Context, Result, ensure};

use crate::base::folders;
use crate::marker;
use crate::settings::Settings;

/// These are tried before `PATH`, because a folder of the agent's project may come first there.
#[cfg(target_os = "macos")]
const USUAL_PLACES: &[&str] = &["/opt/homebrew/bin/bash", "/usr/local/bin/bash", "/bin/bash"];
#[cfg(not(target_os = "macos"))]
const USUAL_PLACES: &[&str] = &["/bin/bash", "/usr/bin/bash"];

/// No real work nests shells this deep. Reaching it means that what was taken for bash starts vetsh again.
const DEEPEST_NESTING: u32 = 100;

pub struct Bash {
    pub path: PathBuf,
}

impl Bash {
    pub fn find(settings: &Settings) -> Result<Self> {
        ensure!(
            marker::nesting() < DEEPEST_NESTING,
            "shells are nested {DEEPEST_NESTING} deep. If bash leads back to vetsh, set `bash` in config.toml"
        );
        // A file of the same size as this executable is taken for a link to vetsh or a copy of it.
        let own_size = env::current_exe().and_then(fs::metadata).map(|file| file.len()).ok();
        let is_real =
            |path: &PathBuf| fs::metadata(path).is_ok_and(|file| file.is_file() && Some(file.len()) != own_size);
        let path = match &settings.bash {
            Some(path) => Some(path.clone())
                .filter(is_real)
                .with_context(|| format!("the setting `bash` names {}, which is missing or is vetsh", path.display())),
            None => {
                let on_path = iter::once("bash").flat_map(folders::on_path).filter(|path| path.is_absolute());
                let found = USUAL_PLACES.iter().map(PathBuf::from).chain(on_path).find(is_real);
                found.context("cannot find the real bash. Set `bash` in config.toml to its path")
            }
        };
        Ok(Self { path: path? })
    }

    /// Whether this bash can run `/dev/fd/N` as a script and then change `$0`. That takes bash 5, and on Linux `/proc`.
    pub fn can_rename_script(&self) -> bool {
        let mut probe = Command::new(&self.path);
        probe.arg0("bash").args(["-c", "BASH_ARGV0=renamed; [[ -e /dev/fd/9 ]] 9</dev/null && echo $0"]).env_clear();
        let Ok(mut child) = probe.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn() else {
            return false;
        };
        // The answer is printed, because an exit status is lost when vetsh's caller ignores SIGCHLD.
        let mut answer = String::new();
        if let Some(mut stdout) = child.stdout.take() {
            let _ = stdout.read_to_string(&mut answer);
        }
        let _ = child.wait();
        answer == "renamed\n"
    }

    /// Becomes bash with these arguments, as if the agent had started it.
    pub fn take_over(&self, arguments: &[OsString]) -> Result<ExitCode> {
        let error = Command::new(&self.path).args(arguments).exec();
        Err(error).with_context(|| format!("cannot run {}", self.path.display()))
    }

    /// Becomes `bash --version` or `bash --help`, which run no command.
    pub fn describe_itself(&self, option: &'static str) -> Result<ExitCode> {
        let depth = (marker::nesting() + 1).to_string();
        let error = Command::new(&self.path).arg0("bash").arg(option).env(marker::MARKER, depth).exec();
        Err(error).with_context(|| format!("cannot run {}", self.path.display()))
    }
}
