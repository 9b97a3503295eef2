//! Reading the machine's policy, which counts only if nobody but root could have written it.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::base::document::{self, Document};

pub const PATH: &str = "/etc/vetsh/policy.toml";
pub const ROOT: u32 = 0;

const WRITABLE_BY_OTHERS: u32 = 0o022;
const STICKY: u32 = 0o1000;

/// `None` if there is no such file. It and each folder above it must be root's or `owner`'s alone.
pub fn read(path: &Path, owner: u32) -> Result<Option<Document>> {
    let Some(entry) = document::entry_at(path)? else { return Ok(None) };
    let check = || -> Result<()> {
        let real = path.canonicalize()?;
        ensure!([ROOT, owner].contains(&entry.uid()), "it does not belong to root");
        ensure!(real.is_file(), "it is not a plain file");
        path.ancestors().chain(real.ancestors()).try_for_each(|place| ensure_private(place, owner))
    };
    check().with_context(|| format!("cannot use the managed policy {}", path.display()))?;
    Document::read(path).map(Some)
}

fn ensure_private(place: &Path, owner: u32) -> Result<()> {
    let entry = place.metadata()?;
    ensure!([ROOT, owner].contains(&entry.uid()), "{} does not belong to root", place.display());
    // In a sticky folder, others can replace only what is their own.
    let is_sticky = entry.is_dir() && entry.mode() & STICKY != 0;
    ensure!(entry.mode() & WRITABLE_BY_OTHERS == 0 || is_sticky, "others than root can write {}", place.display());
    Ok(())
}
