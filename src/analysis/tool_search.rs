//! An agent's own search tool, read as the command that it is like.

use std::rc::Rc;

use serde_json::Value;

use super::programs::{self, Catalog, Effect};
use super::tools::strings;
use crate::model::parts::Access;
use crate::model::reach::Selection;
use crate::model::request::Request;
use crate::model::schema::ToolDescription;
use crate::model::word::Word;

/// What a search prints.
pub enum Printed {
    NamesOrCounts,
    LinesOf(Rc<Selection>),
}

/// `None` if the tool is no search.
pub fn printed(request: &Request, tool: &ToolDescription, catalog: &Catalog) -> Option<Printed> {
    if tool.searches_like.is_empty() {
        return None;
    }
    let mut words = tool.searches_like.to_vec();
    for (argument, option) in &tool.search_options {
        let (name, wanted) =
            argument.split_once('=').map_or((argument.as_str(), None), |(name, value)| (name, Some(value)));
        match (request.arguments.get(name), wanted) {
            (Some(Value::Bool(true)), None) => words.push(option.clone()),
            (Some(Value::String(value)), Some(wanted)) if value == wanted => words.push(option.clone()),
            (Some(value), None) => {
                let is_filter = tool.filter.strs().any(|own| own == name);
                for text in strings(value) {
                    let values = if is_filter { globs(text) } else { vec![text] };
                    words.extend(values.iter().map(|value| format!("{option}={value}")));
                }
            }
            _ => {}
        }
    }
    let words: Vec<Word> = words.into_iter().map(Word::new).collect();
    let meaning = programs::interpret(&words, &Word::any(), catalog);
    let reading = meaning.reading?;
    if !meaning.effects.iter().any(|(_, effect)| matches!(effect, Effect::File { access: Access::Read, .. })) {
        return Some(Printed::NamesOrCounts);
    }
    let leave_out = tool.filter.strs().next().map(|argument| format!("{argument}=\"!{{}}\""));
    Some(Printed::LinesOf(Rc::new(Selection { leave_out, ..Selection::clone(&reading.selection) })))
}

/// Agents take several globs in one text, between blanks, or between commas where there are no braces.
fn globs(filter: &str) -> Vec<&str> {
    filter.split_whitespace().flat_map(|glob| glob.split(move |mark| mark == ',' && !glob.contains('{'))).collect()
}
