//! A request as a person reads it: a command line by line, an edit as a diff under its file's name, and any other
//! argument as the text that it holds. The terminal and the page both draw this value.
//!
//! Its texts are redacted but not escaped. Every argument shows somewhere in it.

mod diff;

use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use super::{Question, Segment};
use crate::analysis::programs::Catalog;
use crate::model::decision::Decision;
use crate::model::edits::{Change, Edit, Edits};
use crate::model::request::Request;
use crate::model::site::Site;
use crate::policy::Policy;
use crate::redaction::redact_json;

/// A write to a larger file is shown without the lines that it replaces.
const LARGEST_COMPARED: usize = 1 << 20;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Block {
    /// The tool with its file, or an argument's name. A command has none.
    pub title: Option<String>,
    /// What the lines do not say, such as `new file`.
    pub note: Option<String>,
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Line {
    pub kind: LineKind,
    /// In a diff, the marked ones are what differs within the line.
    pub segments: Vec<Segment>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LineKind {
    /// It is no part of a diff.
    Plain,
    Kept,
    Removed,
    Added,
    /// It is about the lines around it, as `12 unchanged lines` is.
    Remark,
}

/// What a file that is about to be written holds now.
enum Present {
    Nothing,
    /// With its secrets masked.
    Text(String),
    NotShown,
    NotLookedAt,
}

impl LineKind {
    /// What stands before such a line in a terminal.
    pub fn sign(self) -> &'static str {
        match self {
            Self::Plain => "",
            Self::Kept => "  ",
            Self::Removed => "- ",
            Self::Added => "+ ",
            Self::Remark => "⋯ ",
        }
    }
}

impl Line {
    fn new(kind: LineKind, text: &str) -> Self {
        Self { kind, segments: vec![Segment { text: text.into(), marked: false }] }
    }
}

/// A request that is redacted already, such as one from the log. It looks at no file.
pub fn of_request(request: &Request) -> Vec<Block> {
    match request.command() {
        Some(command) => vec![Block { title: None, note: None, lines: plain_lines(command) }],
        None => of_tool(request, &Catalog::default(), &|_| Present::NotLookedAt),
    }
}

/// A write is compared with its file here, where the question is shown. So no file's text is kept with a pending
/// request or given to an approver program, and whoever sends a question cannot make up what it replaces.
pub fn of_question(question: &Question) -> Vec<Block> {
    if question.request.command().is_some() {
        return vec![Block { title: None, note: None, lines: marked_lines(&question.segments()) }];
    }
    let site = Site::new(Path::new(&question.cwd), Path::new(question.workspace.as_deref().unwrap_or("/")));
    match site.and_then(|site| Ok((Policy::load(&question.policy, &site)?, site))) {
        Ok((policy, site)) => of_tool(&question.request, &policy.catalog, &|file| present(file, &policy, &site)),
        Err(_) => of_request(&question.request),
    }
}

fn present(file: &str, policy: &Policy, site: &Site) -> Present {
    let typed = file.strip_prefix("~/").map_or(file.into(), |rest| format!("{}/{rest}", site.home));
    let real = site.resolve(&site.cwd, typed);
    let Some(path) = real.known() else { return Present::NotLookedAt };
    if site.disk().kind(path).is_none() {
        return Present::Nothing;
    }
    let read = Request { tool: "Read".into(), server: None, arguments: json!({ "path": path }) };
    let ruling = policy.judge(&read, site).ruling;
    if ruling.decision != Decision::Allow && !ruling.rule.starts_with("default-") {
        return Present::NotShown;
    }
    let bytes = site.disk().read(path, LARGEST_COMPARED + 1).filter(|bytes| bytes.len() <= LARGEST_COMPARED);
    let Some(text) = bytes.and_then(|bytes| String::from_utf8(bytes).ok()) else { return Present::NotShown };
    // It is masked as the new text was, which depends on the file's name.
    match redact_json(&json!({ "path": path, "content": text })).get("content") {
        Some(Value::String(masked)) => Present::Text(masked.clone()),
        _ => Present::NotShown,
    }
}

fn of_tool(request: &Request, catalog: &Catalog, present: &dyn Fn(&str) -> Present) -> Vec<Block> {
    let name = request.tool_name();
    let Some(arguments) = request.arguments.as_object() else {
        return vec![Block { title: Some(name), note: None, lines: value_lines(&request.arguments) }];
    };
    let undescribed = Default::default();
    let tool = catalog.tool(&request.tool).filter(|_| request.server.is_none()).unwrap_or(&undescribed);
    let Edits { edits, other_arguments } = Edits::of(arguments, tool);
    let mut blocks: Vec<Block> = edits.iter().map(|edit| of_edit(&name, edit, present)).collect();

    let (mut short, mut long) = (Vec::new(), Vec::new());
    for (argument, value) in other_arguments {
        match value {
            Value::String(text) if !text.contains('\n') => short.extend(plain_lines(&format!("{argument}: {text}"))),
            Value::Null | Value::Bool(_) | Value::Number(_) => {
                short.extend(plain_lines(&format!("{argument}: {value}")))
            }
            _ => long.push(Block { title: Some(argument.into()), note: None, lines: value_lines(value) }),
        }
    }
    if blocks.is_empty() {
        blocks.push(Block { title: Some(name), note: None, lines: short });
    } else if !short.is_empty() {
        blocks.push(Block { title: None, note: None, lines: short });
    }
    blocks.extend(long);
    blocks
}

fn of_edit(tool: &str, edit: &Edit, present: &dyn Fn(&str) -> Present) -> Block {
    let (lines, fate) = match &edit.change {
        Change::Replace { old, new } => (diff::between(old, new), None),
        Change::Patch { lines, fate } => (diff::of_patch(lines), *fate),
        Change::Whole(new) => match present(edit.file) {
            Present::Text(old) => (diff::of_file(&old, new), Some("replaces the file")),
            Present::Nothing => (diff::between("", new), Some("new file")),
            Present::NotShown => (diff::between("", new), Some("replaces a file whose text is not shown")),
            Present::NotLookedAt => (diff::between("", new), Some("the whole file")),
        },
    };
    let options = edit.options.iter().map(|(name, value)| format!("{name}: {value}"));
    let notes: Vec<String> = fate.map(String::from).into_iter().chain(options).collect();
    Block {
        title: Some(format!("{tool} {}", edit.file).trim_end().into()),
        note: (!notes.is_empty()).then(|| notes.join(", ")),
        lines,
    }
}

fn value_lines(value: &Value) -> Vec<Line> {
    match value {
        Value::String(text) => plain_lines(text),
        other => plain_lines(&format!("{other:#}")),
    }
}

fn plain_lines(text: &str) -> Vec<Line> {
    text.split('\n').map(|line| Line::new(LineKind::Plain, line)).collect()
}

fn marked_lines(segments: &[Segment]) -> Vec<Line> {
    let (mut lines, mut line) = (Vec::new(), Vec::new());
    for segment in segments {
        for (index, text) in segment.text.split('\n').enumerate() {
            if index > 0 {
                lines.push(std::mem::take(&mut line));
            }
            line.push(Segment { text: text.into(), marked: segment.marked });
        }
    }
    lines.push(line);
    lines.into_iter().map(|segments| Line { kind: LineKind::Plain, segments }).collect()
}

#[cfg(test)]
mod tests;
