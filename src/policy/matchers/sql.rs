//! `sql` and `unless_sql`. SQL is reduced to plain statements, so that a rule sees neither strings nor comments.

use crate::base::wildcard;
use crate::model::parts::Invocation;
use crate::model::schema::RuleSpec;
use crate::model::text::Hole;

pub struct SqlMatcher {
    wanted: Vec<String>,
    exempt: Vec<String>,
}

impl SqlMatcher {
    /// `None` if the rule says nothing about SQL.
    pub fn new(spec: &RuleSpec) -> Option<Self> {
        (!spec.sql.is_empty()).then(|| Self { wanted: spec.sql.to_vec(), exempt: spec.unless_sql.to_vec() })
    }

    /// Whether a wanted statement stands in an argument, in an option's value or in the input.
    pub fn matches(&self, invocation: &Invocation) -> bool {
        let arguments = invocation.words.iter().skip(1).map(|word| &**word);
        let values = invocation.flags.iter().filter_map(|flag| flag.value.as_deref());
        let texts = arguments.chain(values).chain([&*invocation.input.text]);
        texts.flat_map(|text| statements(text.encoded())).any(|statement| {
            let matches = |pattern: &String| wildcard::matches(pattern, &statement);
            self.wanted.iter().any(matches) && !self.exempt.iter().any(matches)
        })
    }
}

/// The statements in `text`: lower-cased, with single spaces, no comments and every string emptied.
fn statements(text: &str) -> Vec<String> {
    let (mut statements, mut current, mut rest) = (Vec::new(), String::new(), text);
    while let Some(first) = rest.chars().next() {
        if current.is_empty()
            && let Some(after) = after_preamble(rest)
        {
            rest = after;
        } else if let Some(after) = after_span(rest, "--", "\n").or_else(|| after_span(rest, "/*", "*/")) {
            if !current.is_empty() {
                current.push(' ');
            }
            rest = after;
        } else if let Some(after) = after_span(rest, "'", "'") {
            // `'it''s'` is one string, although it is read here as two.
            if !current.ends_with('\'') {
                current.push_str("''");
            }
            rest = after;
        } else {
            match first {
                ';' => statements.push(std::mem::take(&mut current)),
                blank if blank.is_whitespace() && current.is_empty() => {}
                hole if Hole::is_mark(hole) => current.push('_'),
                _ => current.extend(first.to_lowercase()),
            }
            rest = rest.get(first.len_utf8()..).unwrap_or_default();
        }
    }
    statements.push(current);
    statements.iter().map(|statement| statement.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

/// Skips a line before a statement that is no part of it: a client's command such as psql's `\c shop`, or unknown text.
fn after_preamble(text: &str) -> Option<&str> {
    after_span(text, "\\", "\n").or_else(|| text.strip_prefix(Hole::Any.mark())?.strip_prefix('\n'))
}

/// If `text` starts with `opener`, what follows the next `closer`. A span that is never closed takes all the rest.
fn after_span<'a>(text: &'a str, opener: &str, closer: &str) -> Option<&'a str> {
    let inside = text.strip_prefix(opener)?;
    Some(inside.split_once(closer).map_or("", |(_, after)| after))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_and_comments_hide_nothing_and_add_nothing() {
        let text = "\\c shop\nSELECT 'it''s; DROP' -- DROP\n;DELETE/* x */FROM\n  t";
        assert_eq!(statements(text), ["select ''", "delete from t"]);
    }
}
