//! What a page of Markdown holds that can be checked.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// Each item comes with its line.
#[derive(Default)]
pub struct Page {
    /// The path from the repository's root.
    pub name: String,
    pub blocks: Vec<(usize, Block)>,
    pub links: Vec<(usize, String)>,
    /// What stands between backticks.
    pub spans: Vec<(usize, String)>,
    pub anchors: Vec<String>,
}

pub enum Block {
    Code { language: String, text: String },
    Comment(String),
    Table(Vec<Column>),
}

pub struct Column {
    pub heading: String,
    pub spans: Vec<String>,
}

pub struct Fault {
    pub line: usize,
    pub message: String,
}

pub fn in_repository(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

impl Page {
    pub fn all() -> Vec<Self> {
        let files = fs::read_dir(in_repository("docs")).unwrap().map(|entry| entry.unwrap().file_name());
        let mut names: Vec<String> = files.map(|file| format!("docs/{}", file.display())).collect();
        names.retain(|name| name.ends_with(".md"));
        names.extend(["README.md", "CHANGELOG.md", "rules/README.md"].map(String::from));
        names.sort();
        names.iter().map(|name| Self::parse(name, &fs::read_to_string(in_repository(name)).unwrap())).collect()
    }

    pub fn parse(name: &str, markdown: &str) -> Self {
        let mut page = Self { name: name.into(), ..Self::default() };
        // The text of the innermost block, and the code spans of the current table cell.
        let (mut text, mut spans) = (String::new(), Vec::new());
        let (mut language, mut columns, mut column) = (String::new(), Vec::<Column>::new(), 0);
        for (event, range) in Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter() {
            let line = markdown.bytes().take(range.start).filter(|byte| *byte == b'\n').count() + 1;
            match event {
                Event::Text(more) | Event::Html(more) => text.push_str(&more),
                Event::Code(span) => {
                    text.push_str(&span);
                    spans.push(span.to_string());
                    page.spans.push((line, span.into_string()));
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push((line, dest_url.into_string()));
                }
                Event::Start(Tag::CodeBlock(kind)) => {
                    text.clear();
                    language = if let CodeBlockKind::Fenced(name) = kind { name.into_string() } else { String::new() };
                }
                Event::Start(Tag::Heading { .. } | Tag::HtmlBlock | Tag::TableCell) => {
                    text.clear();
                    spans.clear();
                }
                Event::Start(Tag::TableHead | Tag::TableRow) => column = 0,
                Event::End(TagEnd::TableCell) => {
                    match columns.get_mut(column) {
                        Some(column) => column.spans.append(&mut spans),
                        None => columns.push(Column { heading: text.clone(), spans: Vec::new() }),
                    }
                    column += 1;
                }
                Event::End(TagEnd::Table) => page.blocks.push((line, Block::Table(std::mem::take(&mut columns)))),
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor_of(&text)),
                Event::End(TagEnd::CodeBlock) => {
                    page.blocks.push((line, Block::Code { language: language.clone(), text: text.clone() }));
                }
                Event::End(TagEnd::HtmlBlock) => {
                    if let Some(comment) = text.trim().strip_prefix("<!--").and_then(|rest| rest.strip_suffix("-->")) {
                        page.blocks.push((line, Block::Comment(comment.trim().into())));
                    }
                }
                _ => {}
            }
        }
        page
    }
}

/// The anchor that GitHub gives a heading.
fn anchor_of(heading: &str) -> String {
    heading.to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
}
