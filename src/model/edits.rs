//! What a call of an editing tool does to each file, read from its arguments as the tool's description names them.

use serde_json::{Map, Value};

use super::schema::{Strings, ToolDescription};

/// The lines that begin a file in the `apply_patch` format, with what each does.
const FILE_HEADERS: [(&str, Option<&str>); 3] =
    [("*** Update File:", None), ("*** Add File:", Some("new file")), ("*** Delete File:", Some("deleted"))];
const PATCH_START: &str = "*** Begin Patch";
const PATCH_END: &str = "*** End Patch";

/// A call's arguments, divided so that each is in an edit or among the others.
#[derive(Default)]
pub struct Edits<'a> {
    pub edits: Vec<Edit<'a>>,
    pub other_arguments: Vec<(&'a str, &'a Value)>,
}

pub struct Edit<'a> {
    /// Empty for the lines of a patch that come before any file's name.
    pub file: &'a str,
    pub change: Change<'a>,
    /// The other fields of an element of a list of edits, such as `replace_all`.
    pub options: Vec<(&'a str, &'a Value)>,
}

pub enum Change<'a> {
    /// One text takes the place of another. An insertion has no old text.
    Replace { old: &'a str, new: &'a str },
    /// All that the file holds afterwards.
    Whole(&'a str),
    /// The lines of a patch, and what its header says becomes of the file.
    Patch { lines: Vec<&'a str>, fate: Option<&'static str> },
}

impl<'a> Edits<'a> {
    pub fn of(arguments: &'a Map<String, Value>, tool: &ToolDescription) -> Self {
        let mut rest = fields_of(arguments);
        let file = take_file(&mut rest.clone(), tool);
        let mut edits = Vec::new();
        while let Some(patch) = take_text(&mut rest, tool.patch.strs()) {
            edits.extend(patched(patch));
        }
        let mut uses_file = false;
        if let Some(file) = file
            && let Some(change) = take_change(&mut rest, tool)
        {
            edits.push(Edit { file, change, options: Vec::new() });
            uses_file = true;
        }
        rest.retain(|(_, value)| {
            let Some(listed) = listed_edits(value, file, tool) else { return true };
            uses_file |= listed.iter().any(|edit| Some(edit.file) == file);
            edits.extend(listed);
            false
        });
        if uses_file {
            take_file(&mut rest, tool);
        }
        Self { edits, other_arguments: rest }
    }
}

type Fields<'a> = Vec<(&'a str, &'a Value)>;

fn fields_of(object: &Map<String, Value>) -> Fields<'_> {
    object.iter().map(|(name, value)| (name.as_str(), value)).collect()
}

/// Removes the first of `names` that holds a text from `fields`.
fn take_text<'a, 'n>(fields: &mut Fields<'a>, mut names: impl Iterator<Item = &'n str>) -> Option<&'a str> {
    let place = names.find_map(|name| fields.iter().position(|(own, value)| *own == name && value.is_string()))?;
    fields.remove(place).1.as_str()
}

/// Inside an element of `replacements`, the file that `replacements[].filePath` stands for is `filePath`.
fn take_file<'a>(fields: &mut Fields<'a>, tool: &ToolDescription) -> Option<&'a str> {
    take_text(fields, tool.write.strs().map(|name| name.rsplit("[].").next().unwrap_or(name)))
}

fn take_change<'a>(fields: &mut Fields<'a>, tool: &ToolDescription) -> Option<Change<'a>> {
    let mut take = |names: &Strings| take_text(fields, names.strs());
    match (take(&tool.old_text), take(&tool.new_text)) {
        (None, None) => take(&tool.whole_text).map(Change::Whole),
        (old, new) => Some(Change::Replace { old: old.unwrap_or_default(), new: new.unwrap_or_default() }),
    }
}

/// The edits in an argument such as MultiEdit's `edits`, if every element is one.
fn listed_edits<'a>(list: &'a Value, file: Option<&'a str>, tool: &ToolDescription) -> Option<Vec<Edit<'a>>> {
    let elements_name_files = tool.write.iter().any(|name| name.contains("[]."));
    let edit = |element: &'a Value| {
        let mut options = fields_of(element.as_object()?);
        let own_file = if elements_name_files { take_file(&mut options, tool) } else { None };
        Some(Edit { file: own_file.or(file)?, change: take_change(&mut options, tool)?, options })
    };
    list.as_array().filter(|elements| !elements.is_empty())?.iter().map(edit).collect()
}

/// A patch, file by file. Only the lines that say nothing but a file's name and fate are left out.
fn patched(patch: &str) -> Vec<Edit<'_>> {
    let is_unified = !patch.trim_start().starts_with(PATCH_START);
    let mut files: Vec<(&str, Option<&'static str>, Vec<&str>)> = vec![("", None, Vec::new())];
    let mut lines = patch.split_terminator('\n').filter(|line| ![PATCH_START, PATCH_END].contains(line)).peekable();
    while let Some(line) = lines.next() {
        let header = FILE_HEADERS.iter().find_map(|(header, fate)| Some((line.strip_prefix(header)?.trim(), *fate)));
        if let Some((file, fate)) = header {
            files.push((file, fate, Vec::new()));
            continue;
        }
        let old = line.strip_prefix("--- ").filter(|_| is_unified);
        if let (Some(old), Some(new)) = (old, lines.peek().and_then(|next| next.strip_prefix("+++ "))) {
            let name = if new.starts_with("/dev/null") { old.strip_prefix("a/") } else { new.strip_prefix("b/") };
            files.push((name.unwrap_or(new).split('\t').next().unwrap_or(new), None, Vec::new()));
        }
        if let Some((.., lines)) = files.last_mut() {
            lines.push(line);
        }
    }
    files.retain(|(file, _, lines)| !file.is_empty() || !lines.is_empty());
    let edit = |(file, fate, lines)| Edit { file, change: Change::Patch { lines, fate }, options: Vec::new() };
    files.into_iter().map(edit).collect()
}
