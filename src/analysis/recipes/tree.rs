//! JSON, TOML and YAML as one kind of tree, in which each value knows its line.

use std::collections::HashMap;
use std::rc::Rc;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use toml::de::{DeTable, DeValue};
use yaml_rust2::parser::{Event, Parser};

use crate::analysis::budget::Budget;
use crate::base::limits;

/// Cheap to copy, so that YAML's aliases cannot multiply its size.
#[derive(Clone)]
pub struct Node {
    pub line: usize,
    value: Value,
    depth: usize,
}

#[derive(Clone)]
enum Value {
    Text(Rc<str>),
    List(Rc<[Node]>),
    Table(Rc<[(Rc<str>, Node)]>),
    Other,
}

impl Node {
    fn new(line: usize, value: Value) -> Self {
        let deepest = match &value {
            Value::List(items) => items.iter().map(|item| item.depth).max(),
            Value::Table(entries) => entries.iter().map(|(_, item)| item.depth).max(),
            Value::Text(_) | Value::Other => None,
        };
        Self { line, value, depth: deepest.map_or(0, |depth| depth + 1) }
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    /// A list's items. Any other value stands for a list of one.
    pub fn items(&self) -> &[Node] {
        if let Value::List(items) = &self.value { items } else { std::slice::from_ref(self) }
    }

    pub fn texts(&self) -> Vec<&str> {
        self.items().iter().filter_map(Self::text).collect()
    }

    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (&str, &Node)> {
        let entries = if let Value::Table(entries) = &self.value { &**entries } else { &[] };
        entries.iter().map(|(key, node)| (&**key, node))
    }

    /// Of two equal keys the last counts, as in `JSON.parse`.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().rfind(|(own, _)| *own == key).map(|(_, node)| node)
    }

    pub fn at(&self, keys: &[&str]) -> Option<&Node> {
        keys.iter().try_fold(self, |node, key| node.get(key))
    }

    pub fn text_of(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    pub fn items_of(&self, key: &str) -> &[Node] {
        self.get(key).map(Self::items).unwrap_or_default()
    }
}

/// The offsets of a text's newlines.
struct Lines(Vec<usize>);

impl Lines {
    fn of(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(offset, _)| offset).collect())
    }

    fn at(&self, offset: usize) -> usize {
        self.0.partition_point(|newline| *newline < offset) + 1
    }
}

/// The line at which a file stops making sense.
pub struct BadLine(pub usize);

pub fn of_json(text: &str, budget: &Budget) -> Result<Node, BadLine> {
    match jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default()) {
        Ok(parsed) => Ok(from_json(&parsed.value.ok_or(BadLine(1))?, &Lines::of(text))),
        Err(error) => {
            // The runner's own parser goes deeper, so this is no broken file.
            if matches!(error.kind(), jsonc_parser::errors::ParseErrorKind::NestingDepthExceeded) {
                budget.exceed(&limits::NESTING);
            }
            Err(BadLine(error.line_display()))
        }
    }
}

fn from_json(json: &ast::Value, lines: &Lines) -> Node {
    let value = match json {
        ast::Value::StringLit(text) => Value::Text(text.value.as_ref().into()),
        ast::Value::Array(array) => Value::List(array.elements.iter().map(|item| from_json(item, lines)).collect()),
        ast::Value::Object(object) => {
            let entry = |property: &ast::ObjectProp| (property.name.as_str().into(), from_json(&property.value, lines));
            Value::Table(object.properties.iter().map(entry).collect())
        }
        _ => Value::Other,
    };
    Node::new(lines.at(json.start()), value)
}

pub fn of_toml(text: &str) -> Result<Node, BadLine> {
    let lines = Lines::of(text);
    let table = DeTable::parse(text).map_err(|error| BadLine(lines.at(error.span().unwrap_or_default().start)))?;
    Ok(from_toml(&DeValue::Table(table.into_inner()), 0, &lines))
}

fn from_toml(toml: &DeValue, offset: usize, lines: &Lines) -> Node {
    let inner = |item: &toml::Spanned<DeValue>| from_toml(item.get_ref(), item.span().start, lines);
    let value = match toml {
        DeValue::String(text) => Value::Text(text.as_ref().into()),
        DeValue::Array(items) => Value::List(items.iter().map(inner).collect()),
        DeValue::Table(table) => {
            Value::Table(table.iter().map(|(key, item)| (key.get_ref().as_ref().into(), inner(item))).collect())
        }
        _ => Value::Other,
    };
    Node::new(lines.at(offset), value)
}

pub fn of_yaml(text: &str, budget: &Budget) -> Result<Node, BadLine> {
    let mut line = 1;
    from_yaml(text, budget, &mut line).ok_or(BadLine(line))
}

/// `reached` is left at the line that was last read.
fn from_yaml(text: &str, budget: &Budget, reached: &mut usize) -> Option<Node> {
    let mut parser = Parser::new_from_str(text);
    let mut anchors: HashMap<usize, Node> = HashMap::new();
    // The line, anchor and items of each list or table that has begun.
    let mut open: Vec<(usize, usize, Vec<Node>)> = Vec::new();
    loop {
        let (event, mark) = parser.next_token().inspect_err(|error| *reached = error.marker().line()).ok()?;
        *reached = mark.line();
        let (anchor, node) = match event {
            Event::StreamEnd => return None,
            Event::Scalar(text, _, anchor, _) => (anchor, Node::new(mark.line(), Value::Text(text.as_str().into()))),
            Event::Alias(anchor) => (0, anchors.get(&anchor)?.clone()),
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                open.push((mark.line(), anchor, Vec::new()));
                continue;
            }
            Event::SequenceEnd => {
                let (line, anchor, items) = open.pop()?;
                (anchor, Node::new(line, Value::List(items.into())))
            }
            Event::MappingEnd => {
                let (line, anchor, items) = open.pop()?;
                (anchor, Node::new(line, yaml_table(&items, budget)?))
            }
            _ => continue,
        };
        if !budget.within(&limits::NESTING, node.depth + open.len()) {
            return None;
        }
        anchors.insert(anchor, node.clone());
        match open.last_mut() {
            Some((_, _, items)) => items.push(node),
            None => return Some(node),
        }
    }
}

/// `items` are keys and values in turn. What `<<` merges comes first, so that the table's own keys win.
fn yaml_table(items: &[Node], budget: &Budget) -> Option<Value> {
    let (mut merged, mut own) = (Vec::new(), Vec::new());
    for [key, node] in items.as_chunks().0 {
        let Value::Text(key) = &key.value else { continue };
        if &**key != "<<" {
            own.push((Rc::clone(key), node.clone()));
            continue;
        }
        for (key, node) in node.items().iter().rev().flat_map(Node::entries) {
            budget.spend(key.len()).then(|| merged.push((key.into(), node.clone())))?;
        }
    }
    Some(Value::Table(merged.into_iter().chain(own).collect()))
}
