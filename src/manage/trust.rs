//! The user's say on a workspace's policy: trusting what it loosens, and accepting what it no longer restricts.

use anyhow::{Context, Result, ensure};

use super::store::{self, Changed, Writer};
use crate::base::folders;
use crate::base::staged::{PRIVATE, StagedFile};
use crate::model::site::Site;
use crate::policy::Policy;
use crate::policy::layers::trust::{self, Trusted};
use crate::policy::layers::workspace::{Files, Memory, Version, WORKSPACE_FILE};

const NO_WORKSPACE: &str = "this folder is in no workspace";

/// Trusts the workspace's policy as it is now, with what it no longer has, and returns the files that were trusted.
pub fn grant(site: &Site) -> Result<(Changed, Files)> {
    let mut writer = Writer::open("vetsh policy trust")?;
    let root = site.workspace.as_ref().context(NO_WORKSPACE)?;
    let version = Version::on_disk(root)?.with_context(|| format!("there is no {WORKSPACE_FILE} in {root}"))?;
    let loosening = version.loosening(Policy::alone(&store::active()?)?.fallback);
    let (mut trusted, name) = (Trusted::load()?, trust::file_in(root));
    trusted.grant(root, &version);
    writer.write(&trust::path()?, &toml::to_string(&trusted)?)?;
    let dropped = forget_earlier(&mut writer, site, Some(&version))?;
    writer.log(&name, "policy trust", &format!("sha256 {}", version.digest()));
    writer.commit()?;
    let summary = match version.files.len() {
        1 => format!("Trusted {name} until it changes."),
        _ => format!("Trusted {name} and the files that it extends, until one of them changes."),
    };
    let mut changed = Changed::new(&name, summary);
    changed.notices.extend((!loosening.is_empty()).then(|| format!("This now counts: {}.", loosening.join(", "))));
    changed.notices.extend(dropped);
    Ok((changed, version.files))
}

pub fn revoke(site: &Site) -> Result<Changed> {
    let mut writer = Writer::open("vetsh policy trust")?;
    let (mut trusted, name) = (Trusted::load()?, trust::file_in(site.workspace.as_ref().context(NO_WORKSPACE)?));
    ensure!(trusted.revoke(site), "{name} is not trusted");
    writer.log(&name, "policy trust", "revoked");
    writer.write(&trust::path()?, &toml::to_string(&trusted)?)?;
    writer.commit()?;
    Ok(Changed::new(&name, format!("{name} is no longer trusted, so it can only tighten.")))
}

/// Lets go of the restrictions that only earlier versions of the workspace's policy have. It trusts nothing.
pub fn accept(site: &Site) -> Result<Changed> {
    let mut writer = Writer::open("vetsh policy accept")?;
    let root = site.workspace.as_ref().context(NO_WORKSPACE)?;
    let version = Version::on_disk(root).context("the workspace's policy must be mended first")?;
    let dropped = forget_earlier(&mut writer, site, version.as_ref())?;
    writer.commit()?;
    let notice = dropped.unwrap_or_else(|| format!("No rule of an earlier {WORKSPACE_FILE} is kept here."));
    Ok(Changed::new(&trust::file_in(root), notice))
}

/// Makes `present` all that is remembered. If that drops a restriction, it is logged, and this says so in a sentence.
fn forget_earlier(writer: &mut Writer, site: &Site, present: Option<&Version>) -> Result<Option<String>> {
    let (root, project) = site.workspace.as_deref().zip(site.project()).context(NO_WORKSPACE)?;
    // This is also the way out when the memory cannot be read, so that is no error here.
    let standing = store::active().and_then(|name| Policy::load(&name, site)).map(|policy| policy.workspace);
    let memory = match present {
        Some(present) => Memory::load(project).unwrap_or_else(|_| Memory::empty(project)).with(present, Vec::new()),
        None => Memory::empty(project),
    };
    writer.write(&memory.path()?, &serde_json::to_string(&memory)?)?;
    let kept = standing.unwrap_or_default().kept;
    if kept.is_empty() {
        return Ok(None);
    }
    writer.log(&trust::file_in(root), "policy accept", &format!("dropped {}", kept.join(", ")));
    Ok(Some(format!("This no longer counts, since only an earlier {WORKSPACE_FILE} had it: {}.", kept.join(", "))))
}

/// Stores a version of the workspace's policy that is new to vetsh, so that its restrictions outlast a checkout.
pub fn remember(policy: &Policy) -> Result<()> {
    let Some(memory) = &policy.workspace.to_remember else { return Ok(()) };
    let path = memory.path()?;
    path.parent().map(folders::create_private).transpose()?;
    StagedFile::new(&path, &serde_json::to_vec(memory)?, PRIVATE)?.synced()?.commit()
}
