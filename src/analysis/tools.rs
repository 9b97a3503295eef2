//! The parts of a call to a native or MCP tool, as `rules/tools.toml` or the policy describes them.

use std::rc::Rc;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::programs::{Catalog, filters};
use super::shell;
use super::tool_search::{self, Printed};
use crate::base::limits::{self, Limit};
use crate::model::parts::{Access, Action, FileAccess, FilePath, Part, Scrutiny};
use crate::model::reach::Reach;
use crate::model::request::Request;
use crate::model::schema::{Strings, ToolDescription};
use crate::model::site::{self, FileKind, Links, Site};
use crate::model::text::{Text, TextBuf};

/// The lines of a patch that name a file, in the `apply_patch` format and in git's diffs.
const PATCH_HEADERS: [(&str, Access); 7] = [
    ("*** Add File:", Access::Write),
    ("*** Update File:", Access::Write),
    (MOVE_HEADER, Access::Write),
    ("*** Delete File:", Access::Delete),
    ("rename from ", Access::Delete),
    ("rename to ", Access::Write),
    ("copy to ", Access::Write),
];
const MOVE_HEADER: &str = "*** Move to:";

/// An MCP tool has no description, whatever its name: nothing is known of what it does.
fn description<'a>(request: &Request, catalog: &'a Catalog) -> Option<&'a ToolDescription> {
    catalog.tool(&request.tool).filter(|_| request.server.is_none())
}

/// The shell text of a request, under whatever name its agent has for the shell.
pub fn shell_text<'a>(request: &'a Request, catalog: &Catalog) -> Option<&'a str> {
    request.command().or_else(|| named(request, &description(request, catalog)?.shell).next())
}

/// The strings that an allow pattern must all match, such as a fetch's URLs, if the tool's description names them.
pub fn subjects<'a>(request: &'a Request, catalog: &Catalog) -> Option<Vec<&'a str>> {
    let tool = description(request, catalog).filter(|tool| !tool.subject.is_empty() || !tool.urls.is_empty())?;
    Some(named(request, &tool.subject).chain(urls(request, tool)).collect())
}

pub fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        Value::Null | Value::Bool(_) | Value::Number(_) => Vec::new(),
    }
}

pub fn parts(request: &Request, site: &Site, catalog: &Catalog) -> Vec<Part> {
    let name = request.server.iter().chain([&request.tool]).map(String::as_str).collect::<Vec<_>>().join("/");
    let unknown = |reason: &str| part(&name, Scrutiny::Full, Action::Unknown(reason.into()));
    let Some(tool) = description(request, catalog) else {
        let call = || part(&name, Scrutiny::Full, Action::Call);
        return vec![if request.is_shell() { unknown("the call has no `command` text") } else { call() }];
    };
    let is_about_files = !tool.does_more
        && [&tool.read, &tool.filter, &tool.write, &tool.delete, &tool.patch, &tool.shell]
            .iter()
            .any(|names| !names.is_empty());
    let mut parts = vec![part(&name, if is_about_files { Scrutiny::Covered } else { Scrutiny::Full }, Action::Call)];
    let mut files = files(request, tool);
    if files.iter().any(|(_, text)| Text::new(text).has_holes()) {
        parts.push(unknown("a path holds NUL or a Unicode noncharacter"));
    }
    let exceeded = keep_within_limits(&mut files);
    let search = tool_search::printed(request, tool, catalog);
    let prints_no_lines = matches!(search, Some(Printed::NamesOrCounts));
    let patterns = if prints_no_lines { Ok(Vec::new()) } else { singled_out(&files, request, tool) };
    parts.extend(exceeded.or(patterns.as_ref().err().copied()).map(|limit| unknown(&limit.exceeded())));
    files.extend(patterns.iter().flatten().map(|pattern| (Access::Read, pattern.encoded())));
    for (access, text) in files {
        for path in places(text, access, site) {
            let file = file_access(access, path, text, search.as_ref(), site);
            parts.push(part(&Text::new(text).shown(), Scrutiny::Full, Action::File(file)));
        }
    }
    if is_about_files && parts.len() == 1 {
        parts.push(unknown("the call lacks the arguments that say what it touches"));
    }
    for code in named(request, &tool.code) {
        if !tool.runs_like.is_empty() {
            let argv: Vec<&str> = tool.runs_like.strs().chain([code]).collect();
            parts = shell::parts_for_deny_rules(parts, &Request::quoted(&argv), site, catalog);
        }
        // `git push --force` is the same words in any shell.
        parts = shell::parts_for_deny_rules(parts, code, site, catalog);
    }
    parts
}

/// Whether the request runs text that deny and ask rules on commands should see, and that no allow rule on commands covers.
pub fn runs_code(request: &Request, catalog: &Catalog) -> bool {
    description(request, catalog).is_some_and(|tool| !tool.code.is_empty())
}

fn file_access(access: Access, path: FilePath, typed: &str, search: Option<&Printed>, site: &Site) -> FileAccess {
    let kind = || site.kind_at(&path.real);
    match search.filter(|_| access == Access::Read) {
        Some(Printed::LinesOf(selection)) if kind() == Some(FileKind::Folder) => {
            let reach = Reach { stages: vec![Rc::clone(selection)], ..Reach::new(path.real.encoded(), typed) };
            FileAccess { reaches: vec![reach], ..FileAccess::new(access, path) }
        }
        // A count in one file tells no more than the same search of its folder.
        Some(Printed::NamesOrCounts) if kind() == Some(FileKind::File) => {
            FileAccess::new(access, FilePath::new(site.disk(), &path.real, "..", true, &Links::new()))
        }
        _ => {
            let recursive = access == Access::Delete && kind() == Some(FileKind::Folder);
            FileAccess { recursive, ..FileAccess::new(access, path) }
        }
    }
}

fn part(typed: &str, scrutiny: Scrutiny, action: Action) -> Part {
    Part { span: 0..0, typed: typed.into(), scrutiny, action, recipe: None, loss: None }
}

fn files<'a>(request: &'a Request, tool: &'a ToolDescription) -> Vec<(Access, &'a str)> {
    let is_given = |(name, value): (&String, &String)| request.arguments.get(name).is_some_and(|own| own == value);
    let writing = if tool.only_reads_when.iter().any(is_given) { Access::Read } else { Access::Write };
    let lists = [(Access::Read, &tool.read), (writing, &tool.write), (Access::Delete, &tool.delete)];
    let mut files: Vec<_> =
        lists.iter().flat_map(|(access, names)| named(request, names).map(|path| (*access, path))).collect();
    files.extend(named(request, &tool.patch).flat_map(patched));
    files.extend(urls(request, tool).filter(|url| local(url).is_some()).map(|url| (Access::Read, url)));
    if files.is_empty() {
        files.extend(tool.default_path.as_deref().map(|path| (Access::Read, path)));
    }
    files
}

/// A search reads its root only, unless a filter names files below it: `.env` is such a name, and so is `**/.env*`.
fn singled_out(
    files: &[(Access, &str)],
    request: &Request,
    tool: &ToolDescription,
) -> Result<Vec<TextBuf>, &'static Limit> {
    let mut patterns = Vec::new();
    for filter in named(request, &tool.filter) {
        patterns.extend(filters::picked(filter).ok_or(&limits::PATH)?);
        if files.len() * patterns.len() > limits::PARTS.most {
            return Err(&limits::PARTS);
        }
    }
    let below =
        |root: &str, pattern: &TextBuf| if root == "." { pattern.clone() } else { TextBuf::from(root) + "/" + pattern };
    Ok(files.iter().flat_map(|(_, root)| patterns.iter().map(|pattern| below(root, pattern))).collect())
}

/// Drops the files that are past a limit, and names it.
fn keep_within_limits(files: &mut Vec<(Access, &str)>) -> Option<&'static Limit> {
    let count = files.len();
    files.retain(|(_, path)| path.len() <= limits::PATH.most);
    let too_long = (files.len() < count).then_some(&limits::PATH);
    files.truncate(limits::PARTS.most);
    too_long.or((count > limits::PARTS.most).then_some(&limits::PARTS))
}

fn patched(patch: &str) -> Vec<(Access, &str)> {
    let (mut files, mut previous) = (Vec::new(), "");
    for line in patch.lines() {
        if line.trim_start().starts_with(MOVE_HEADER) {
            files.extend(files.last().map(|(_, moved)| (Access::Delete, *moved)));
        }
        let mut headers = PATCH_HEADERS.iter();
        files.extend(headers.find_map(|(header, access)| Some((*access, line.trim().strip_prefix(header)?.trim()))));
        files.extend(match (diffed(previous, "--- ", "a/"), diffed(line, "+++ ", "b/")) {
            (Some(old), Some("/dev/null")) => vec![(Access::Delete, old)],
            (Some(old), Some(new)) if old != new && old != "/dev/null" => {
                vec![(Access::Write, old), (Access::Write, new)]
            }
            (Some(_), Some(new)) => vec![(Access::Write, new)],
            _ => Vec::new(),
        });
        previous = line;
    }
    files
}

/// The file in one of the two lines that head a unified diff.
fn diffed<'a>(line: &'a str, mark: &str, side: &str) -> Option<&'a str> {
    let name = line.strip_prefix(mark)?.split('\t').next()?.trim().trim_matches('"');
    Some(name.strip_prefix(side).unwrap_or(name))
}

/// Everywhere that `text` can lead. Agents differ in how they tidy a path, so each way counts: trimming it, dropping an
/// `@`, reading it as a URL, and taking `..` before or after symlinks.
fn places(text: &str, access: Access, site: &Site) -> Vec<FilePath> {
    let trimmed = text.trim();
    let mentioned = trimmed.strip_prefix('@').into_iter().flat_map(|path| [path, path.trim_start_matches('/')]);
    let spellings = [text, trimmed].into_iter().chain(mentioned).map(|path| local(path).unwrap_or(path));
    let mut places = Vec::new();
    for spelling in spellings.flat_map(|path| [path.into(), percent_decode_str(path).decode_utf8_lossy()]) {
        let in_home = spelling.strip_prefix("~/").or((spelling == "~").then_some(""));
        let (base, relative) =
            in_home.map_or((&site.cwd, &*spelling), |rest| (&site.home, rest.trim_start_matches('/')));
        for relative in [Text::new(relative), &site::lexical(base, relative)] {
            let path = FilePath::new(site.disk(), base, relative, access != Access::Delete, &Links::new());
            if !places.contains(&path) {
                places.push(path);
            }
        }
    }
    places
}

/// The path in a `file:` URL.
fn local(url: &str) -> Option<&str> {
    let (scheme, rest) = url.split_once("://")?;
    rest.get(rest.find('/')?..).filter(|_| scheme.eq_ignore_ascii_case("file"))
}

fn urls<'a>(request: &'a Request, tool: &ToolDescription) -> impl Iterator<Item = &'a str> {
    let words = named(request, &tool.urls).flat_map(str::split_whitespace);
    // Such a word may be one URL or a list of them, so both readings count.
    let listed = |word: &'a str| word.split([',', ';', '|', '"', '<', '>']).filter(move |piece| *piece != word);
    words.flat_map(move |word| listed(word).chain([word])).filter(|word| word.contains("://"))
}

fn named<'a>(request: &'a Request, names: &Strings) -> impl Iterator<Item = &'a str> {
    names.iter().flat_map(|name| values(&request.arguments, name)).flat_map(strings)
}

/// The argument of this name. `edits[].path` stands for the `path` of each element of `edits`.
fn values<'a>(arguments: &'a Value, name: &str) -> Vec<&'a Value> {
    let Some((list, field)) = name.split_once("[].") else { return Vec::from_iter(arguments.get(name)) };
    let elements = arguments.get(list).and_then(Value::as_array).into_iter().flatten();
    elements.filter_map(|element| element.get(field)).collect()
}
