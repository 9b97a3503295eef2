//! `vetsh undo --diff`: from each file as it is now to what was saved, with secrets masked.

use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;
use similar::TextDiff;

use super::Choice;
use crate::base::display::{escaped, one_line};
use crate::model::decision::Decision;
use crate::model::request::Request;
use crate::policy::Policy;
use crate::redaction::{MASK, redact};
use crate::settings::{FIRST_POLICY, Settings};
use crate::ui::cli::output::print_json;
use crate::undo::LostFile;

const LARGEST_TEXT: u64 = 4 << 20;

pub fn print(choice: &Choice, settings: &Settings, as_json: bool) -> Result<ExitCode> {
    // The active policy may allow everything, and a key is a secret all the same.
    let policies = [Policy::load(&settings.policy_name(None)?, choice.site)?, Policy::load(FIRST_POLICY, choice.site)?];
    let diff = |file: &LostFile| {
        let read =
            Request { tool: "Read".into(), server: None, arguments: json!({ "path": file.path.to_string_lossy() }) };
        let is_secret = policies.iter().any(|policy| {
            let ruling = policy.judge(&read, choice.site).ruling;
            ruling.decision != Decision::Allow && !ruling.rule.starts_with("default-")
        });
        let name = one_line(&choice.name(file));
        let changes = changes(file, is_secret).unwrap_or_else(|error| format!("Not compared: {error:#}.\n"));
        format!("--- {name} (now)\n+++ {name} (saved)\n{changes}")
    };
    if as_json {
        return print_json(&[choice.json_with(|file| json!({ "diff": diff(file) }))]);
    }
    choice.show(0)?;
    for file in choice.shown_files() {
        write!(io::stdout(), "{}", escaped(&diff(file)))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn changes(file: &LostFile, is_secret: bool) -> Result<String> {
    let (present, version) = (file.path.symlink_metadata().ok(), &file.saved.version);
    ensure!(version.size.max(present.as_ref().map_or(0, |file| file.len())) <= LARGEST_TEXT, "it is too large");
    let now = match &present {
        Some(present) if present.is_symlink() => fs::read_link(&file.path)?.into_os_string().into_vec(),
        Some(present) if present.is_file() => fs::read(&file.path)?,
        _ => Vec::new(),
    };
    let saved = file.saved.bytes()?;
    ensure!(!now.contains(&0) && !saved.contains(&0), "it is not text");
    let masked = |bytes: &[u8]| {
        let text = String::from_utf8_lossy(bytes);
        if is_secret { text.lines().map(without_value).collect() } else { redact(&text).into_owned() }
    };
    let mut changes = String::new();
    if let Some(mode) = present.map(|file| file.mode()).filter(|mode| *mode != version.mode) {
        changes += &format!("mode {mode:o} becomes {:o}\n", version.mode);
    }
    let (shown_now, shown_saved) = (masked(&now), masked(&saved));
    if shown_now == shown_saved && now != saved {
        changes += "Only what is masked differs.\n";
    }
    let diff = TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(&shown_now, &shown_saved);
    Ok(changes + &diff.unified_diff().to_string())
}

/// Of a line in a file of secrets, only a variable's name is shown.
fn without_value(line: &str) -> String {
    let is_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    match line.split_once('=') {
        // The last line of a key in Base64 ends in `=`.
        Some((name, value)) if is_name(name) && !value.trim_matches('=').is_empty() => format!("{name}={MASK}\n"),
        _ if line.is_empty() => "\n".into(),
        _ => format!("{MASK}\n"),
    }
}
