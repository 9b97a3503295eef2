//! Daemons that serve every project of a user, such as Gradle's and sccache.
//!
//! One that confined code starts stays confined to that workspace, so it would fail the builds of every other. One that
//! the user has started would run the project's code unconfined. So each workspace gets its own.

use crate::base::hash::sha256;
use crate::model::analysis::Analysis;
use crate::model::built_in;
use crate::model::schema::Daemon;
use crate::model::site::Site;

/// A socket's name is short.
const ID_LENGTH: usize = 16;

/// The variables that send a request's programs to this workspace's daemons.
pub(super) fn variables(analysis: &Analysis, site: &Site) -> Vec<(&'static str, String)> {
    let is_used = |daemon: &&Daemon| {
        analysis.invocations().any(|invocation| daemon.clients.strs().any(|client| invocation.program == client))
    };
    let used = built_in::confinement().daemons.iter().filter(is_used);
    used.map(|daemon| (daemon.variable.as_str(), value(daemon, site))).collect()
}

fn value(daemon: &Daemon, site: &Site) -> String {
    let mut id = sha256(format!("{}\0{}", site.home, site.workspace.as_deref().unwrap_or_default()));
    id.truncate(ID_LENGTH);
    let own = daemon.value.replace("{id}", &id).replace("{home}", &site.home);
    match site.variable(&daemon.variable) {
        Some(options) if daemon.is_option => format!("{options} {own}"),
        _ => own,
    }
}
