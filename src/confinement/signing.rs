//! The key with which git signs. `git commit` runs the project's hooks, so it gets a key only if it will use one.

use super::places;
use super::terms::Allowances;
use crate::model::analysis::Analysis;
use crate::model::parts::Invocation;
use crate::model::site::Site;

/// What a description's `read` need names in the place of a path.
pub const KEY: &str = "git-signing-key";
/// gpg takes locks beside its keys, and so does the agent that it starts.
const GPG_FOLDERS: [&str; 2] = ["~/.gnupg", "$GNUPGHOME"];
const SIGNING_OPTIONS: [&str; 4] = ["-S", "--gpg-sign", "--sign", "--local-user"];

pub(super) fn allow_key(allowances: &mut Allowances, analysis: &Analysis, site: &Site) {
    let Some(repository) = site.workspace.as_deref().and_then(|root| site.disk().repository(root, site)) else {
        return;
    };
    let setting = |key: &str| repository.setting(key).and_then(|mut values| values.pop());
    let is_on = |key: &str| setting(key).is_some_and(|value| !is_false(&value));
    let mut commands = analysis.invocations().filter(|invocation| invocation.program == "git");
    if !commands.any(|command| signs(command, is_on)) {
        return;
    }
    if setting("gpg.format").as_deref() != Some("ssh") {
        allowances.described_reads.extend(places::all_written(GPG_FOLDERS, site));
        allowances.described_writes.extend(places::all_written(GPG_FOLDERS, site));
    } else if let Some(key) = setting("user.signingkey") {
        // Given a public key, ssh-keygen asks the SSH agent, and then looks for the private key beside it.
        let private = key.strip_suffix(".pub").unwrap_or(&key);
        let files = places::all_written([private], site).into_iter().filter(|area| area.path.is_file());
        allowances.described_reads.extend(files);
    }
}

fn signs(command: &Invocation, is_on: impl Fn(&str) -> bool) -> bool {
    let has = |option: &str| command.flags.iter().any(|flag| flag.names.iter().any(|name| name == option));
    if command.operands.first().is_some_and(|subcommand| subcommand.text == "tag") {
        return SIGNING_OPTIONS.into_iter().chain(["-s", "-u"]).any(has) || is_on("tag.gpgsign");
    }
    SIGNING_OPTIONS.into_iter().any(has) || (is_on("commit.gpgsign") && !has("--no-gpg-sign"))
}

fn is_false(value: &str) -> bool {
    ["false", "no", "off", "0", ""].contains(&&*value.to_lowercase())
}
