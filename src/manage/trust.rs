//! Granting and revoking trust in a workspace's policy file.

use anyhow::{Context, Result, ensure};

use super::store::{self, Changed, Writer};
use crate::base::hash::sha256;
use crate::model::site::Site;
use crate::policy::Policy;
use crate::policy::layers::trust::{Trusted, path};
use crate::policy::layers::{LayerFile, WORKSPACE_FILE, workspace_file, workspace_path};

const NO_WORKSPACE: &str = "this folder is in no workspace";

/// Trusts the workspace's file as it is now, and returns the text that was trusted.
pub fn grant(site: &Site) -> Result<(Changed, String)> {
    let mut writer = Writer::open("vetsh policy trust")?;
    let root = site.workspace.as_ref().context(NO_WORKSPACE)?;
    let document = workspace_file(site)?.with_context(|| format!("there is no {WORKSPACE_FILE} in {root}"))?;
    let loosening = LayerFile::workspace(document.clone())?.loosening(Policy::alone(&store::active()?)?.fallback);
    let (mut trusted, hash) = (Trusted::load()?, sha256(&document.text));
    writer.log(&document.name, "policy trust", &format!("sha256 {hash}"));
    trusted.files.insert(document.name.clone(), hash);
    writer.write(&path()?, &toml::to_string(&trusted)?)?;
    writer.commit()?;
    let mut changed = Changed::new(&document.name, format!("Trusted {} until it changes.", document.name));
    changed.notices.extend((!loosening.is_empty()).then(|| format!("This now counts: {}.", loosening.join(", "))));
    Ok((changed, document.text))
}

pub fn revoke(site: &Site) -> Result<Changed> {
    let mut writer = Writer::open("vetsh policy trust")?;
    let (mut trusted, name) = (Trusted::load()?, workspace_path(site).context(NO_WORKSPACE)?.display().to_string());
    ensure!(trusted.files.remove(&name).is_some(), "{name} is not trusted");
    writer.log(&name, "policy trust", "revoked");
    writer.write(&path()?, &toml::to_string(&trusted)?)?;
    writer.commit()?;
    Ok(Changed::new(&name, format!("{name} is no longer trusted, so it can only tighten.")))
}
