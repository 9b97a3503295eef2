//! Named lists: a file's `[lists]` table, and the `"@name"` references to it in rules and descriptions.
//!
//! References are replaced in the parsed TOML, before it is decoded, so no other code ever sees one.

use std::collections::BTreeMap;
use std::ops::Range;

use toml::Spanned;
use toml::de::{DeArray, DeTable, DeValue};

pub const LISTS_TABLE: &str = "lists";
/// The arrays of tables that packs and policy files hold.
pub const ENTRY_TABLES: [&str; 5] = ["allow", "ask", "deny", "program", "tool"];
/// `{ literal = "@latest" }` is the text `@latest`. A prefix such as `@@` would not do, since `@@version` is text too.
pub const LITERAL_KEY: &str = "literal";

/// The keys that hold prose, examples or a single value. In these, `@name` is plain text.
const KEYS_WITHOUT_LISTS: [&str; 14] = [
    "id",
    "reason",
    "severity",
    "confine",
    "match",
    "not_match",
    "not-match",
    "server",
    "argument",
    "default_operand",
    "default_path",
    "implies",
    "prints",
    "appends",
];
/// A workspace's file may come from a stranger, and a few lists that each name the next one twice would fill memory.
const MOST_EXPANDED_BYTES: usize = 16 << 20;
const DEEPEST_NESTING: usize = 16;

type Value<'a> = Spanned<DeValue<'a>>;

/// The lists that a file can refer to. Its own hide built-in ones, so a new built-in list never changes a user's file.
pub struct Lists {
    own: BTreeMap<String, Vec<Spanned<Item>>>,
    built_in: fn(&str) -> Option<Vec<String>>,
    /// Given a key and a name that no list has, whether `@name` is text there. Otherwise it is an error.
    pub is_text: fn(&str, &str) -> bool,
}

enum Item {
    Text(String),
    Reference(String),
}

pub struct ListError {
    pub span: Range<usize>,
    pub message: String,
    /// The name that no list has, if that is the error.
    pub unknown_name: Option<String>,
}

/// The list that `text` names, if it stands under `key`. `@scope/pkg`, `@data.json` and `@Test` name none.
pub fn referenced_list<'a>(key: &str, text: &'a str) -> Option<&'a str> {
    if KEYS_WITHOUT_LISTS.contains(&key) { None } else { name_in(text) }
}

fn name_in(text: &str) -> Option<&str> {
    text.strip_prefix('@').filter(|name| is_list_name(name))
}

fn is_list_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_lowercase())
        && name.chars().all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '-' | '_'))
}

impl Lists {
    pub fn new(built_in: fn(&str) -> Option<Vec<String>>) -> Self {
        Self { own: BTreeMap::new(), built_in, is_text: |_, _| false }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.own.keys().map(String::as_str)
    }

    fn is_text_under(&self, key: &str, name: &str) -> bool {
        self.own.is_empty() && (self.built_in)(name).is_none() && (self.is_text)(key, name)
    }

    /// Adds the lists in the `[lists]` table of `file`.
    pub fn define(&mut self, file: &DeTable) -> Result<(), ListError> {
        let Some(lists) = file.get(LISTS_TABLE) else { return Ok(()) };
        let Some(table) = lists.get_ref().as_table() else {
            return Err(ListError::new(lists.span(), "write lists as `name = […]` lines below one `[lists]`"));
        };
        for (key, value) in table {
            let name = key.get_ref().as_ref();
            if !is_list_name(name) {
                let message = "a list's name is a lower-case letter, then lower-case letters, digits, `-` and `_`";
                return Err(ListError::new(key.span(), message));
            }
            let items = one_or_many(value).iter().map(list_item).collect::<Result<Vec<_>, _>>()?;
            // An empty `paths` or `unless` narrows nothing, so an empty list would widen the rules that use it.
            if items.is_empty() {
                return Err(ListError::new(value.span(), format!("the list `{name}` is empty")));
            }
            if self.own.insert(name.into(), items).is_some() {
                return Err(ListError::new(key.span(), format!("the list `{name}` is defined twice")));
            }
        }
        Ok(())
    }

    /// Replaces each reference in `file` with the list's texts, and each `{ literal = … }` with its text. That includes
    /// the `[lists]` table, so a slip in a list that no rule uses yet is an error too.
    pub fn expand(&self, file: &mut DeTable) -> Result<(), ListError> {
        let mut expansion = Expansion { lists: self, open_lists: Vec::new(), bytes: 0 };
        for (key, value) in file.iter_mut() {
            match (key.get_ref().as_ref(), value.get_mut()) {
                (LISTS_TABLE, DeValue::Table(lists)) => {
                    lists.iter_mut().try_for_each(|(_, list)| expansion.replace_references(LISTS_TABLE, list))?;
                }
                (key, tables) if ENTRY_TABLES.contains(&key) => expansion.descend(tables)?,
                _ => {}
            }
        }
        Ok(())
    }
}

/// The state of expanding one file.
struct Expansion<'a> {
    lists: &'a Lists,
    /// The lists that are being expanded, outermost first.
    open_lists: Vec<&'a str>,
    /// How much the references have added so far.
    bytes: usize,
}

impl Expansion<'_> {
    /// Visits every key in a table or an array of tables, such as a rule, or a program's `options` and `when`.
    fn descend(&mut self, value: &mut DeValue) -> Result<(), ListError> {
        match value {
            DeValue::Array(tables) => tables.iter_mut().try_for_each(|table| self.descend(table.get_mut())),
            DeValue::Table(table) => {
                for (key, value) in table.iter_mut() {
                    if !KEYS_WITHOUT_LISTS.contains(&key.get_ref().as_ref()) {
                        self.replace_references(key.get_ref(), value)?;
                        self.descend(value.get_mut())?;
                    }
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn replace_references(&mut self, key: &str, value: &mut Value) -> Result<(), ListError> {
        let items = one_or_many(value);
        if !items.iter().any(|item| reference(item).is_some() || literal(item).is_some()) {
            return Ok(());
        }
        let mut expanded = DeArray::new();
        for item in items {
            if reference(item).is_some_and(|name| self.lists.is_text_under(key, name)) {
                expanded.push(item.clone());
                continue;
            }
            let mut texts = Vec::new();
            self.add_texts(&list_item(item)?, &mut texts)?;
            for text in texts {
                expanded.push(Spanned::new(item.span(), DeValue::String(text.into())));
            }
        }
        *value.get_mut() = DeValue::Array(expanded);
        Ok(())
    }

    fn add_texts(&mut self, item: &Spanned<Item>, texts: &mut Vec<String>) -> Result<(), ListError> {
        let name = match item.get_ref() {
            Item::Text(text) => return self.add_text(text.clone(), item.span(), texts),
            Item::Reference(name) => name,
        };
        let Some((name, items)) = self.lists.own.get_key_value(name) else {
            let built_in = (self.lists.built_in)(name).ok_or_else(|| ListError::unknown(item.span(), name))?;
            return built_in.into_iter().try_for_each(|text| self.add_text(text, item.span(), texts));
        };
        if self.open_lists.contains(&name.as_str()) {
            return Err(ListError::new(item.span(), format!("the list `{name}` includes itself")));
        }
        if self.open_lists.len() >= DEEPEST_NESTING {
            return Err(ListError::new(item.span(), format!("lists are nested more than {DEEPEST_NESTING} deep")));
        }
        self.open_lists.push(name);
        items.iter().try_for_each(|item| self.add_texts(item, texts))?;
        self.open_lists.pop();
        Ok(())
    }

    fn add_text(&mut self, text: String, span: Range<usize>, texts: &mut Vec<String>) -> Result<(), ListError> {
        self.bytes += size_of::<Value>() + text.len();
        if self.bytes > MOST_EXPANDED_BYTES {
            let message = format!("this file's lists expand past vetsh's limit of {MOST_EXPANDED_BYTES} bytes");
            return Err(ListError::new(span, message));
        }
        texts.push(text);
        Ok(())
    }
}

fn one_or_many<'a, 'text>(value: &'a Value<'text>) -> &'a [Value<'text>] {
    match value.get_ref() {
        DeValue::Array(items) => items,
        _ => std::slice::from_ref(value),
    }
}

fn reference<'a>(value: &'a Value) -> Option<&'a str> {
    name_in(value.get_ref().as_str()?)
}

fn literal<'a>(value: &'a Value) -> Option<&'a str> {
    let table = value.get_ref().as_table().filter(|table| table.len() == 1)?;
    table.get(LITERAL_KEY)?.get_ref().as_str()
}

fn list_item(value: &Value) -> Result<Spanned<Item>, ListError> {
    let item = match (reference(value), literal(value).or(value.get_ref().as_str())) {
        (Some(name), _) => Item::Reference(name.into()),
        (None, Some(text)) => Item::Text(text.into()),
        (None, None) => return Err(ListError::new(value.span(), "expected a string, or `{ literal = \"…\" }`")),
    };
    Ok(Spanned::new(value.span(), item))
}

impl ListError {
    fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), unknown_name: None }
    }

    fn unknown(span: Range<usize>, name: &str) -> Self {
        Self { span, message: format!("there is no list named `{name}`"), unknown_name: Some(name.into()) }
    }
}
