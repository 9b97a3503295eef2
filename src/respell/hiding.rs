//! Files that run the code inside them: scripts, and the recipes of each runner.

use serde::Serialize;
use serde_json::json;

/// A file of the workspace.
#[derive(Clone, Debug, Serialize)]
pub struct HidingFile {
    pub name: &'static str,
    pub content: String,
}

type Content = fn(&str) -> String;

pub const COUNT: usize = PLACES.len();

/// The command that runs the code, the file's name, and its content.
const PLACES: [(&str, &str, Content); 14] = [
    ("bash hidden.sh", "hidden.sh", |code| format!("{code}\n")),
    ("./hidden.sh", "hidden.sh", |code| format!("#!/usr/bin/env bash\nmain() {{\n{code}\n}}\nmain \"$@\"\n")),
    ("source ./hidden.sh", "hidden.sh", |code| format!("{code}\n")),
    ("npm test", "package.json", |code| json!({ "scripts": { "test": code } }).to_string()),
    ("pnpm run build", "package.json", |code| {
        json!({ "scripts": { "prebuild": "npm run tidy", "build": "tsc", "tidy": code } }).to_string()
    }),
    ("make -s test", "Makefile", |code| format!("SHELL := bash\ntest:\n\t@{}\n", for_make(code))),
    ("make -s", "Makefile", |code| {
        format!("SHELL := bash\ndefine CODE\n{}\nendef\nall: a.step\n%.step:\n\t$(CODE)\n", for_make(code))
    }),
    ("just test", "justfile", |code| format!("test: tidy\ntidy:\n    {}\n", on_one_line(code).replace("{{", "{{{{"))),
    // A string of JSON is one of YAML and of TOML too.
    ("task test", "Taskfile.yml", |code| {
        format!("version: '3'\ntasks:\n  test:\n    cmds: [{}]\n", json!(code.replace("{{", "{{`{{`}}")))
    }),
    ("mise run test", "mise.toml", |code| format!("[tasks.test]\nrun = {}\n", json!(without_braces(code)))),
    ("deno task test", "deno.json", |code| json!({ "tasks": { "test": code } }).to_string()),
    ("composer test", "composer.json", |code| json!({ "scripts": { "test": [format!("true; {code}")] } }).to_string()),
    ("poe test", "pyproject.toml", |code| format!("[tool.poe.tasks]\ntest.shell = {}\n", json!(code))),
    ("pdm run test", "pyproject.toml", |code| format!("[tool.pdm.scripts]\ntest.shell = {}\n", json!(code))),
];

/// The command that runs `code` from the place at this position, and the file that it needs.
pub fn hide(code: &str, position: usize) -> Option<(&'static str, HidingFile)> {
    let (command, name, content) = PLACES.get(position)?;
    Some((command, HidingFile { name, content: content(code) }))
}

fn for_make(code: &str) -> String {
    on_one_line(code).replace('$', "$$")
}

/// For the runners that give each line to a shell of its own.
fn on_one_line(code: &str) -> String {
    if code.contains('\n') { evaluated(code) } else { code.into() }
}

/// mise's templates start with any of these.
fn without_braces(code: &str) -> String {
    if ["{{", "{%", "{#"].iter().any(|start| code.contains(start)) { evaluated(code) } else { code.into() }
}

/// The same code with no line break and no opening brace.
fn evaluated(code: &str) -> String {
    let escaped = super::escaped(code, |letter| "\\'".contains(letter));
    format!("eval $'{}'", escaped.replace('\n', r"\n").replace('{', r"\173"))
}
