//! An agent's JSON settings, with their order and their lines.

use anyhow::{Error, Result};
use jsonc_parser::ast::{Object, ObjectProp, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};

use crate::base::document::Document;

pub struct Json<'a>(pub &'a Document);

impl<'a> Json<'a> {
    /// The properties at the top. Comments and trailing commas are taken.
    pub fn root(&self) -> Result<Vec<ObjectProp<'a>>> {
        let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
        let parsed = jsonc_parser::parse_to_ast(&self.0.text, &CollectOptions::default(), &options)
            .map_err(|error| self.0.error(error.range().start..error.range().end, &error.kind().to_string()))?;
        parsed.value.map_or(Ok(Vec::new()), |value| Ok(self.object(&value)?.to_vec()))
    }

    /// A repeated key is refused: the agent would drop one of its values, and that may be the one that was meant.
    pub fn object<'v>(&self, value: &'v Value<'a>) -> Result<&'v [ObjectProp<'a>]> {
        let Value::Object(Object { properties, .. }) = value else { return Err(self.expected(value, "an object")) };
        let mut seen = std::collections::HashSet::new();
        match properties.iter().find(|property| !seen.insert(property.name.as_str())) {
            Some(again) => Err(self.0.error(again.name.start()..again.name.end(), "this key is given twice; keep one")),
            None => Ok(properties),
        }
    }

    pub fn list<'v>(&self, value: &'v Value<'a>) -> Result<&'v [Value<'a>]> {
        value.as_array().map(|array| array.elements.as_slice()).ok_or_else(|| self.expected(value, "a list"))
    }

    pub fn text<'v>(&self, value: &'v Value<'a>) -> Result<&'v str> {
        value.as_string_lit().map(|text| text.value.as_ref()).ok_or_else(|| self.expected(value, "a string"))
    }

    pub fn expected(&self, value: &Value, what: &str) -> Error {
        self.0.error(value.start()..value.end(), &format!("expected {what}"))
    }
}

/// The value of `key`, in whatever case that is written.
pub fn get<'v, 'a>(properties: &'v [ObjectProp<'a>], key: &str) -> Option<&'v Value<'a>> {
    properties.iter().find(|property| property.name.as_str().eq_ignore_ascii_case(key)).map(|property| &property.value)
}
