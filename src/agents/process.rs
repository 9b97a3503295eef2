//! The agent's own process, for what an agent does not say.

use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, iter};

/// `/proc` counts time in hundredths of a second on every Linux.
const TICK: Duration = Duration::from_millis(10);

pub struct Process {
    pub arguments: Vec<String>,
    /// An agent runs commands elsewhere, but itself stays where it started.
    pub directory: PathBuf,
    parent: Option<u32>,
}

/// The working directory of the agent whose shell this is. The agent is known by its process id or its program's name.
pub fn directory_of(name: &str, id: Option<u32>) -> Option<PathBuf> {
    let parent = Process::read(parent_id())?;
    (id == Some(parent_id()) || parent.runs(name)).then_some(parent.directory)
}

/// The agent whose hook this is. A shell may stand between them.
pub fn behind_hook(name: &str) -> Option<Process> {
    let ancestors = iter::successors(Process::read(parent_id()), |process| Process::read(process.parent?));
    ancestors.take(2).find(|process| process.runs(name))
}

pub fn grandparent() -> Option<u32> {
    Process::read(parent_id())?.parent
}

/// Names a process, and no later one that gets its id. Only Linux tells.
pub fn identity(id: u32) -> Option<String> {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    Some(format!("{} {id} {}", boot.trim(), ticks_from_boot(id)?))
}

/// When the process started, or up to two ticks later.
pub fn start_time(id: u32) -> Option<SystemTime> {
    let uptime = fs::read_to_string("/proc/uptime").ok()?.split_whitespace().next()?.parse().ok()?;
    let booted = SystemTime::now().checked_sub(Duration::try_from_secs_f64(uptime).ok()?)?;
    booted.checked_add(TICK.mul_f64((ticks_from_boot(id)? + 1) as f64))
}

fn ticks_from_boot(id: u32) -> Option<u64> {
    let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
    String::from_utf8_lossy(&stat).rsplit_once(')')?.1.split_whitespace().nth(19)?.parse().ok()
}

impl Process {
    /// Whether the program, or the script that it interprets, has this name.
    fn runs(&self, name: &str) -> bool {
        let mut files = self.arguments.iter().filter(|word| !word.starts_with('-')).take(2).map(Path::new);
        files.any(|file| {
            file.file_stem().and_then(|stem| stem.to_str()).is_some_and(|stem| stem.trim_start_matches('.') == name)
        })
    }

    #[cfg(target_os = "linux")]
    fn read(id: u32) -> Option<Self> {
        let text =
            |file| fs::read(format!("/proc/{id}/{file}")).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let parent = || text("stat").ok()?.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok();
        Some(Self {
            arguments: text("cmdline").ok()?.split('\0').map(String::from).collect(),
            parent: parent(),
            directory: fs::read_link(format!("/proc/{id}/cwd")).ok()?,
        })
    }

    #[cfg(not(target_os = "linux"))]
    fn read(id: u32) -> Option<Self> {
        use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

        let (mut system, id) = (System::new().ok()?, Pid::from_u32(id));
        let wanted = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always).with_cwd(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, wanted);
        let process = system.process(id)?;
        Some(Self {
            arguments: process.cmd().iter().map(|word| word.to_string_lossy().into_owned()).collect(),
            parent: process.parent().map(Pid::as_u32),
            directory: process.cwd()?.into(),
        })
    }
}
