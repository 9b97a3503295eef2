//! What the targets in `fuzz/` call. Each function takes any input, runs nothing, and panics if a promise is broken.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::sync::LazyLock;

use crate::agents::payload::Payload;
use crate::base::document::Document;
use crate::base::hash::sha256;
use crate::manage::examples::{self, Tally};
use crate::model::analysis::Extra;
use crate::model::decision::Decision;
use crate::model::parts::Action;
use crate::model::request::Request;
use crate::model::site::{DESCRIBED_WORKSPACE, Described, DescribedDisk, Site, Strength};
use crate::policy::{JudgedPart, JudgingMode, Policy, Verdict};
use crate::undo::History;
use crate::{agents, redaction};

/// The one program that [`WATCHFUL`] denies beyond the packs.
const CANARY: &str = "canary";
/// How the names of files of recipes end.
const RECIPE_FILES: [&str; 9] = ["Makefile", ".mk", "justfile", ".just", ".json", ".jsonc", ".toml", ".yml", ".yaml"];

static WATCHFUL: LazyLock<Option<Policy>> = LazyLock::new(|| {
    policy_from(&format!("extends = 'standard'\ndefault = 'allow'\n[[deny]]\nstarts_with = '{CANARY}'"))
});

fn policy_from(text: &str) -> Option<Policy> {
    Policy::from_document(Document { name: "fuzzed.toml".into(), text: text.into() }).ok()
}

/// No text hides the command on a later line, every span lies in the text, and nothing unknown is allowed.
pub fn shell(text: &str) {
    judge_before_canary(text, &Site::imaginary());
}

fn judge_before_canary(text: &str, site: &Site) -> Option<Verdict> {
    let command = format!("{text}\n\n{CANARY}");
    let verdict = WATCHFUL.as_ref().map(|policy| policy.judge(&Request::shell(&command), site));
    // Text that names the canary can make it a function or the end of a here-doc.
    assert!(text.contains(CANARY) || verdict.as_ref().is_some_and(|verdict| verdict.decision() != Decision::Allow));
    for JudgedPart { part, ruling } in verdict.iter().flat_map(|verdict| &verdict.parts) {
        assert!(command.get(part.span.clone()).is_some(), "{part:?}");
        assert!(!matches!(part.action, Action::Unknown(_)) || ruling.decision != Decision::Allow, "{part:?}");
    }
    verdict
}

/// The first line is a command, and each `==> NAME` line starts a file of the workspace. What holds for [`shell`] holds
/// here, a recipe's part names a line that its file has, and saving the files as Windows does changes no ruling.
pub fn recipes(text: &str) {
    let mut pieces = text.split("\n==> ");
    let command = pieces.next().and_then(|first| first.lines().next()).unwrap_or_default();
    let files: BTreeMap<_, _> = pieces.filter_map(|piece| piece.split_once('\n')).collect();
    let judge = |saved: fn(&str) -> String| {
        let mut disk = DescribedDisk::default();
        for (name, content) in &files {
            // A shell script is read as bash reads it, to which a carriage return is a letter.
            let has_recipes = RECIPE_FILES.iter().any(|end| name.ends_with(end));
            let content = if has_recipes { saved(content) } else { (*content).into() };
            disk.add(&format!("{DESCRIBED_WORKSPACE}/{name}"), Described::File(content));
        }
        judge_before_canary(command, &Site::described(disk, BTreeMap::new())).map(|verdict| verdict.parts)
    };
    let Some(parts) = judge(str::to_owned) else { return };
    // A command can write a file of recipes itself.
    let is_from_files = !command.contains('>');
    for line in parts.iter().filter_map(|judged| judged.part.recipe.as_ref()).filter(|_| is_from_files) {
        let lines = files.get(line.file.as_str()).map(|content| content.split(['\n', '\r']).count());
        assert!(lines.is_none_or(|lines| line.line <= lines + 1), "{line:?}");
    }
    // Only past a limit does the size of a file count.
    let is_whole = |parts: &[JudgedPart]| parts.iter().all(|judged| !matches!(judged.part.action, Action::Unknown(_)));
    let from_windows = judge(|content| format!("\u{feff}{}", content.replace('\n', "\r\n"))).unwrap_or_default();
    if !text.contains(['\r', '\u{feff}']) && is_whole(&parts) && is_whole(&from_windows) {
        let rulings = |parts: &[JudgedPart]| {
            let in_recipes = parts.iter().filter(|judged| judged.part.recipe.is_some());
            Vec::from_iter(in_recipes.map(|judged| judged.ruling.clone()))
        };
        assert_eq!(rulings(&parts), rulings(&from_windows));
    }
}

/// Rules see all that the `# vetsh-needs:` lines ask for, `unconfined` is never allowed, and nothing that bash would run
/// passes for such a line.
pub fn needs(text: &str) {
    let (mut site, request) = (Site::imaginary(), Request::shell(text));
    site.confinability.probe = || Strength::Full;
    let Some(policy) = WATCHFUL.as_ref() else { return };
    let analysis = policy.analyse(&request, &site);
    let verdict = policy.judge_analysis(&analysis, &request, &site, JudgingMode::Direct);
    let requested = &analysis.requested;
    let of_lines = || analysis.parts.iter().filter(|part| requested.covers(part));
    // A doubt about the whole text, such as a NUL in it, may lie on such a line too.
    let mut certain = of_lines().filter(|part| !matches!(part.action, Action::Unknown(_)));
    assert!(certain.all(|part| part.typed.starts_with("# vetsh-needs: ")), "{analysis:?}");
    assert!(requested.lines.iter().all(|line| of_lines().any(|part| part.span == *line)), "{analysis:?}");
    for extra in &requested.extras {
        match extra {
            Extra::Write(path) | Extra::Read(path) => {
                let is_judged =
                    |action: &Action| matches!(action, Action::File(file) if file.path.real == path.as_str());
                assert!(of_lines().any(|part| is_judged(&part.action)), "{extra:?}");
                assert!(path.starts_with('/') && !path.split('/').any(|name| name == ".."), "{extra:?}");
            }
            Extra::Run(words) if words.first().is_some_and(|program| program == CANARY) => {
                assert_eq!(verdict.decision(), Decision::Deny);
            }
            Extra::Unconfined => assert_ne!(verdict.decision(), Decision::Allow),
            Extra::Run(_) | Extra::Network => {}
        }
    }
    judge_before_canary(text, &site);
}

/// Any bytes can be read as a journal of the undo store. A content comes out only with the size and hash that were
/// noted for it, and a journal that was cut short shows no request that the whole one does not. Nothing is restored.
pub fn journal(input: &[u8]) -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("fuzzed.journal");
    fs::write(path.with_extension("1"), "large")?;
    let requests_in = |bytes: &[u8]| -> io::Result<BTreeSet<String>> {
        fs::write(&path, bytes)?;
        let history = History::in_journals([path.clone()]);
        for lost in history.requests.iter().flat_map(|request| history.lost_by(request)) {
            assert!(lost.saved.file.starts_with(folder.path()));
            if let Ok(content) = lost.saved.bytes() {
                assert_eq!(content.len() as u64, lost.saved.version.size);
                assert_eq!(Some(sha256(&content)), lost.saved.hash());
            }
        }
        Ok(history.requests.into_iter().map(|request| request.id).collect())
    };
    let cut = input.get(..input.len() * 2 / 3).unwrap_or_default();
    assert!(requests_in(cut)?.is_subset(&requests_in(input)?));
    Ok(())
}

/// A policy is refused, or it judges, and then only `allow-all` lifts the guard.
pub fn policy(text: &str) {
    let Some(policy) = policy_from(text) else { return };
    examples::check_own_rules(&policy, &mut Tally::default());
    let judge = |command: &str| policy.judge(&Request::shell(command), &Site::imaginary()).decision();
    judge("cd src && CI=1 timeout 5 git -C .. push -f \"$remote\" <.env | tee -a out.log");
    assert!(policy.fallback.name() == "allow-all" || judge(": >~/.config/vetsh/config.toml") == Decision::Deny);
}

/// Every agent's hook refuses the input or finds a call in it, which can be judged and logged.
pub fn hook(input: &[u8]) {
    let (Ok(payload), Some(policy)) = (Payload::parse(input), WATCHFUL.as_ref()) else { return };
    for call in agents::ALL.iter().filter_map(|agent| agent.hook?.read(&payload).ok()) {
        for request in call.other_readings.iter().chain([&call.request]) {
            policy.judge(request, &Site::imaginary());
            redaction::redact_json(&request.arguments);
        }
    }
}

/// A mask never hides a line or the start of a substitution.
pub fn redact(text: &str) {
    let masked = redaction::redact(text);
    for syntax in ["\n", "`", "$("] {
        assert_eq!(text.matches(syntax).count(), masked.matches(syntax).count(), "{masked:?}");
    }
}
