//! The names of the files that an archive or a patch will write. `None` is one that cannot be read beforehand.

use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::model::parts::Invocation;

const LONGEST_LISTING: Duration = Duration::from_secs(2);
/// The lines of a unified, context or git diff that name a file.
const PATCH_HEADERS: [&str; 7] = ["--- ", "+++ ", "*** ", "Index: ", "rename from ", "rename to ", "copy to "];

/// The members of `archive`, as the system's own program lists them.
pub fn members(command: &Invocation, archive: &Path) -> Option<Vec<PathBuf>> {
    let (program, option) = match command.program.encoded() {
        "tar" if command.caveat.is_none() && !command.has_flag("--one-top-level") => ("/usr/bin/tar", "-tf"),
        "unzip" | "jar" if !command.has_flag("-j") && !command.has_flag("-L") => ("/usr/bin/unzip", "-Z1"),
        _ => return None,
    };
    let stripped = match command.value_of("--strip-components") {
        Some(count) => count.known()?.parse().ok()?,
        None => 0,
    };
    let listing = output(Command::new(program).arg(option).arg(archive.is_file().then_some(archive)?))?;
    // Both programs draw an unusual character with one of these.
    if listing.contains(['\\', '^', '?']) {
        return None;
    }
    let name = |line: &str| line.split('/').filter(|name| !name.is_empty()).skip(stripped).collect();
    Some(listing.lines().map(name).collect())
}

fn output(command: &mut Command) -> Option<String> {
    // Unlike a pipe, a socket can be read with a time limit.
    let (mut ours, theirs) = UnixStream::pair().ok()?;
    command.env_clear().env("PATH", "/usr/bin:/bin").env("LC_ALL", "C.UTF-8");
    let mut child = command.stdin(Stdio::null()).stderr(Stdio::null()).stdout(OwnedFd::from(theirs)).spawn().ok()?;
    // This closes our copy of the other end.
    command.stdout(Stdio::null());
    let (deadline, mut bytes, mut chunk) = (Instant::now() + LONGEST_LISTING, Vec::new(), [0; 8192]);
    let mut read = || loop {
        ours.set_read_timeout(Some(deadline.checked_duration_since(Instant::now())?)).ok()?;
        match ours.read(&mut chunk).ok()? {
            0 => return Some(()),
            count => bytes.extend_from_slice(chunk.get(..count)?),
        }
    };
    if read().is_none() {
        let _ = child.kill();
    }
    child.wait().ok()?.success().then(|| String::from_utf8(bytes).ok())?
}

/// Every name that the patch could mean. `-p` takes any number of folders off the front, so each tail counts.
pub fn patched(patch: &str) -> Option<Vec<PathBuf>> {
    let mut names = Vec::new();
    for line in patch.lines().map(str::trim_start) {
        let named = match line.strip_prefix("diff --git ") {
            Some(both) => both.rsplit_once(" b/").map_or(both, |(_, new)| new),
            None => PATCH_HEADERS.iter().find_map(|header| line.strip_prefix(header)).unwrap_or_default(),
        };
        // Git quotes a name with unusual characters.
        if named.starts_with('"') {
            return None;
        }
        // A date follows the name, after a tab or a blank.
        for name in ['\t', ' '].iter().filter_map(|end| named.split(*end).next()) {
            let steps = Vec::from_iter(name.split('/').filter(|step| !step.is_empty()));
            names.extend((0..steps.len()).map(|skipped| steps.iter().skip(skipped).collect::<PathBuf>()));
        }
    }
    Some(names)
}
