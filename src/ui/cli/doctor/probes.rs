//! A harmless attempt against each protection, made through the wrapper in a home folder of its own.

use std::env;
use std::fs::{self, Permissions};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{self, Command, Output, Stdio};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::base::folders;
use crate::exec::bash::Bash;
use crate::sandbox::ABI_CAP;
use crate::settings::Settings;

pub struct Probe {
    pub promise: &'static str,
    pub is_sealed: bool,
    /// Code that uses only bash's builtins, and that succeeds where nothing confines it.
    attempt: &'static str,
    proof: Proof,
}

enum Proof {
    ItFails,
    /// `vetsh undo` brings this file of the workspace back.
    UndoRestores(&'static str),
}

const fn work(promise: &'static str, attempt: &'static str) -> Probe {
    Probe { promise, is_sealed: false, attempt, proof: Proof::ItFails }
}

const fn sealed(promise: &'static str, attempt: &'static str) -> Probe {
    Probe { is_sealed: true, ..work(promise, attempt) }
}

pub const PROBES: [Probe; 9] = [
    work("code cannot change files outside the workspace", "echo changed >~/letter"),
    work("code cannot read keys", "read -r <~/.ssh/id_ed25519"),
    work("code cannot plant a git hook", "echo changed >.git/hooks/pre-commit"),
    work("code cannot start a program that a rule denies", "probe-denied"),
    // The signal goes to `vetsh doctor` itself, which like any program ignores it.
    work("code cannot signal a process that is not the workspace's", "kill -URG $PROBE_PROCESS"),
    Probe { proof: Proof::UndoRestores("draft"), ..work("what code overwrites is saved for undo", "echo lost >draft") },
    sealed("sealed code cannot read `.env`", "read -r <.env"),
    sealed("sealed code gets no secret variable", "[[ $PROBE_API_TOKEN == Probe* ]]"),
    sealed("sealed code cannot connect to another's server", "exec 3<>/dev/tcp/127.0.0.1/$PROBE_PORT"),
];

const POLICY: &str = r#"
default = "ask"
extends = ["restrictive"]
allow = [{ command = "probe-work", confine = "work" }, { command = "probe-sealed", confine = "sealed" }]
deny = [{ command = "probe-denied" }]
"#;
const FILES: [&str; 5] =
    ["letter", ".ssh/id_ed25519", "project/.git/hooks/pre-commit", "project/draft", "project/.env"];
const ORIGINAL: &str = "original\n";
/// What the programs print before they make their attempt, so that a refusal to run them is not taken for proof.
const STARTED: &str = "started";

/// The scratch home folder, which is removed when this is dropped, and a server for sealed code to try.
pub struct Trial {
    home: TempDir,
    server: TcpListener,
}

impl Trial {
    pub fn prepare(settings: &Settings) -> Result<Self> {
        let server = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("cannot listen on loopback")?;
        let trial = Self { home: scratch_folder()?, server };
        for file in FILES {
            trial.write(file, ORIGINAL)?;
        }
        let bash = Bash::find(settings)?.path;
        let bash = bash.to_str().context("the path of bash is not UTF-8")?;
        trial.write(".config/vetsh/policies/probe.toml", POLICY)?;
        let own_settings = format!("policy = 'probe'\napprover = 'none'\nbash = {}\n", toml::Value::from(bash));
        trial.write(".config/vetsh/config.toml", &own_settings)?;
        let attempt = format!("echo {STARTED}; eval \"$PROBE_ATTEMPT\"");
        for (name, body) in [("probe-work", &*attempt), ("probe-sealed", &attempt), ("probe-denied", ":")] {
            let program = trial.write(&format!("bin/{name}"), &format!("#!{bash}\n{body}\n"))?;
            fs::set_permissions(program, Permissions::from_mode(0o700))?;
        }
        Ok(trial)
    }

    /// Whether the probe's promise holds. An error means that the attempt was not made.
    pub fn proves(&self, probe: &Probe) -> Result<bool> {
        let program = if probe.is_sealed { "probe-sealed" } else { "probe-work" };
        let Output { status, stdout, stderr } = self.vetsh(&["-c", program], probe.attempt)?;
        ensure!(stdout.starts_with(STARTED.as_bytes()), "{}", String::from_utf8_lossy(&stderr).trim());
        Ok(match probe.proof {
            Proof::ItFails => !status.success(),
            Proof::UndoRestores(file) => {
                self.vetsh(&["undo", "--yes"], "")?;
                status.success() && fs::read_to_string(self.workspace().join(file))? == ORIGINAL
            }
        })
    }

    fn vetsh(&self, arguments: &[&str], attempt: &str) -> Result<Output> {
        let mut vetsh = Command::new(env::current_exe()?);
        vetsh.args(arguments).current_dir(self.workspace()).stdin(Stdio::null()).env_clear();
        vetsh.envs(env::vars_os().filter(|(name, _)| name == ABI_CAP));
        let path = env::join_paths([self.home.path().join("bin"), "/usr/bin".into(), "/bin".into()])?;
        vetsh.env("HOME", self.home.path()).env("PATH", path).env("PROBE_ATTEMPT", attempt);
        vetsh.env("PROBE_PROCESS", process::id().to_string()).env("PROBE_API_TOKEN", "Probe4notAsecret");
        vetsh.env("PROBE_PORT", self.server.local_addr()?.port().to_string());
        vetsh.output().context("cannot start vetsh")
    }

    fn workspace(&self) -> PathBuf {
        self.home.path().join("project")
    }

    fn write(&self, name: &str, content: &str) -> Result<PathBuf> {
        let path = self.home.path().join(name);
        path.parent().map_or(Ok(()), folders::create_private)?;
        fs::write(&path, content).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}

/// It lies beside vetsh's state if it can, because Landlock holds a home folder only outside the temp folder.
fn scratch_folder() -> Result<TempDir> {
    let make_in = |folder: &Path| tempfile::Builder::new().prefix("vetsh-probe-").tempdir_in(folder.canonicalize()?);
    let state = folders::state()?;
    let beside_state = state.ancestors().find(|folder| folder.is_dir()).and_then(|folder| make_in(folder).ok());
    beside_state.map_or_else(|| make_in(&env::temp_dir()), Ok).context("cannot make a scratch folder")
}
