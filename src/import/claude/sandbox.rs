//! The paths that Claude Code's sandbox keeps from commands.

use anyhow::Result;
use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;

use super::broad_glob;
use crate::import::entry::{Found, Origin, Rank, Reach, Translation};
use crate::import::json::{self, Json};
use crate::model::decision::Decision;
use crate::model::request::SHELL;
use crate::model::schema::{RuleSpec, Strings};
use crate::model::site::{is_within, lexical};

const LEFT_TO_THE_SANDBOX: &str = "vetsh has no such setting; it holds while Claude Code's sandbox is on";

/// `anchor` is where relative paths start.
pub fn read<'a>(json: &Json<'a>, sandbox: &Value<'a>, anchor: &str, found: &mut Found) -> Result<()> {
    let origin = |offset, text: String| Origin::new(json.0, offset, text);
    for setting in json.object(sandbox)? {
        match setting.name.as_str() {
            "enabled" | "filesystem" => {}
            key => found.leave_out(origin(setting.start(), format!("sandbox.{key}")), LEFT_TO_THE_SANDBOX),
        }
    }
    let Some(filesystem) = json::get(json.object(sandbox)?, "filesystem") else { return Ok(()) };
    let lists = json.object(filesystem)?;
    let home = crate::base::folders::home()?.to_string_lossy().into_owned();
    let absolute = |path: &str| match path.strip_prefix('~') {
        Some(in_home) => lexical(&home, in_home.trim_start_matches('/')).encoded().to_owned(),
        None => lexical(anchor, path).encoded().to_owned(),
    };
    let readable = json::get(lists, "allowRead").map(|list| json.list(list)).transpose()?.unwrap_or_default();
    let readable = readable.iter().map(|item| json.text(item).map(absolute)).collect::<Result<Vec<_>>>()?;
    for list in lists {
        let key = list.name.as_str();
        if key == "allowRead" {
            continue;
        } else if key != "denyRead" && key != "denyWrite" {
            found.leave_out(origin(list.start(), format!("sandbox.filesystem.{key}")), LEFT_TO_THE_SANDBOX);
            continue;
        }
        for item in json.list(&list.value)? {
            let path = json.text(item)?.trim();
            let mut rule = RuleSpec { tool: Strings::one(SHELL), ..RuleSpec::default() };
            if key == "denyWrite" {
                rule.write = Strings::one(glob(path));
            } else {
                let denied = absolute(path);
                let is_exception = |own: &&String| **own != denied && is_within(own, &denied) && !own.contains('\0');
                rule.read = Strings::one(glob(path));
                rule.unless = Strings(readable.iter().filter(is_exception).map(|own| without_braces(own)).collect());
            }
            let translation = Translation::new(Reach::within("sandbox", path), [rule]);
            let origin = origin(item.start(), format!("sandbox.filesystem.{key} {path}"));
            found.add(origin, Decision::Deny, Rank::default(), translation);
        }
    }
    Ok(())
}

/// Here one leading slash is the root, unlike in a permission rule.
fn glob(path: &str) -> String {
    let path = without_braces(path);
    match path.strip_prefix('/') {
        Some(rest) => broad_glob(&format!("//{}", rest.trim_start_matches('/'))),
        None if path == "~" => "~/".into(),
        None => broad_glob(&path),
    }
}

fn without_braces(path: &str) -> String {
    path.replace('{', r"\{").replace('}', r"\}")
}
