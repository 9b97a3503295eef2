//! What an agent asks for, and the fingerprint that names it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::built_in;
use super::edits::Edits;
use crate::base::display::{one_line, shortened};
use crate::base::hash::sha256;

/// The name of the shell tool, whatever an agent calls it.
pub const SHELL: &str = "shell";

/// One call of one tool. The fields are in alphabetical order because the fingerprint is taken over sorted keys.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub arguments: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    pub tool: String,
}

impl Request {
    pub fn shell(command: &str) -> Self {
        Self { arguments: json!({ "command": command }), server: None, tool: SHELL.into() }
    }

    /// Shell text that runs with `$0`, `$1` and so on set.
    pub fn shell_with_args(command: &str, args: &[String]) -> Self {
        match args {
            [] => Self::shell(command),
            _ => Self { arguments: json!({ "args": args, "command": command }), server: None, tool: SHELL.into() },
        }
    }

    /// The shell text that would start a program with `argv`.
    pub fn quoted(argv: &[&str]) -> String {
        shlex::Quoter::new().allow_nul(true).join(argv.iter().copied()).unwrap_or_default()
    }

    pub fn is_shell(&self) -> bool {
        self.server.is_none() && self.tool == SHELL
    }

    /// The text of a shell request.
    pub fn command(&self) -> Option<&str> {
        self.arguments.get("command").filter(|_| self.is_shell())?.as_str()
    }

    /// `$0` and the positional parameters of a shell request.
    pub fn args(&self) -> Vec<&str> {
        let args = self.arguments.get("args").and_then(Value::as_array);
        args.into_iter().flatten().filter_map(Value::as_str).collect()
    }

    /// `create_issue on github`, or a native tool's name.
    pub fn tool_name(&self) -> String {
        self.server.as_ref().map_or(self.tool.clone(), |server| format!("{} on {server}", self.tool))
    }

    /// The SHA-256 of the request as compact JSON with sorted keys.
    pub fn fingerprint(&self) -> String {
        let mut request = json!(self);
        request.sort_all_objects();
        sha256(request.to_string())
    }
}

/// The request on one line of at most `width` characters, for a list.
pub fn headline(request: &Request, width: usize) -> String {
    let call = || {
        let subject = files_named(request).unwrap_or_else(|| request.arguments.to_string());
        format!("{} {subject}", request.tool_name())
    };
    let text = request.command().map_or_else(call, String::from);
    let line = one_line(&text.trim().chars().take(width.saturating_add(1)).collect::<String>());
    shortened(&line, width)
}

/// `cart.py in /home/dev/shop`, for a tool that is about its files. The name comes first, since a narrow list cuts the end.
fn files_named(request: &Request) -> Option<String> {
    let tool = built_in::tool(&request.tool).filter(|tool| request.server.is_none() && tool.default_path.is_none())?;
    let arguments = request.arguments.as_object()?;
    let edited = Edits::of(arguments, tool).edits.into_iter().map(|edit| edit.file);
    let names = tool.write.iter().chain(&*tool.delete).chain(&*tool.read);
    let mut files: Vec<&str> = edited.chain(names.filter_map(|name| arguments.get(name)?.as_str())).collect();
    files.retain(|file| !file.is_empty());
    files.sort_unstable();
    files.dedup();
    match files.as_slice() {
        [] => None,
        [only] => match only.rsplit_once('/') {
            Some((folder, name)) if !folder.is_empty() && !name.is_empty() => Some(format!("{name} in {folder}")),
            _ => Some((*only).into()),
        },
        several => Some(Vec::from_iter(several.iter().filter_map(|file| file.rsplit('/').next())).join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fingerprint_is_the_documented_one() {
        let arguments = json!({"path": "approved.txt", "content": "bounded change\n"});
        let request = Request { arguments, server: None, tool: "write_file".into() };
        assert_eq!(request.fingerprint(), "409c0bff30449ec3e225536165609cd28bd31d1cacb9312ad6f07cedfeb2adef");
    }

    #[test]
    fn a_headline_begins_with_the_tool_and_the_file() {
        let patch = "*** Begin Patch\n*** Update File: src/a.py\n-x\n*** Delete File: b.py";
        for (tool, arguments, expected) in [
            ("Write", json!({"content": "text", "file_path": "/shop/src/cart.py"}), "Write cart.py in /shop/src"),
            ("Read", json!({"file_path": ".env"}), "Read .env"),
            ("apply_patch", json!({ "command": patch }), "apply_patch b.py, a.py"),
            ("Grep", json!({"path": "src", "pattern": "x"}), r#"Grep {"path":"src","pattern":"x"}"#),
        ] {
            assert_eq!(headline(&Request { arguments, server: None, tool: tool.into() }, 80), expected);
        }
    }

    #[test]
    fn case_spacing_arguments_and_server_all_change_the_fingerprint() {
        let on_server = Request { server: Some("a".into()), ..Request::shell("ls") };
        let with_args = Request::shell_with_args("ls", &["x".into()]);
        for other in [Request::shell("LS"), Request::shell("ls "), on_server, with_args] {
            assert_ne!(other.fingerprint(), Request::shell("ls").fingerprint());
        }
    }
}
