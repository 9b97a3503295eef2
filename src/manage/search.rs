//! Finding rules the way people ask for them: by a command that they match, by words, or by a piece of their text.

use serde_json::Value;

use super::examples::examples_of;
use super::store::RuleRow;
use crate::model::request::Request;
use crate::model::site::Site;
use crate::policy::{Policy, Rule};

/// Whether a rule of `policy` is among those that `text` asks for.
pub fn test<'a>(policy: &'a Policy, text: &str) -> impl Fn(&Rule, &RuleRow) -> bool + use<'a> {
    let (wanted, request, site) = (text.trim().to_lowercase(), Request::shell(text), Site::imaginary());
    let whole_id =
        policy.every_rule().iter().any(|(own, _)| own.rule.id() == text.trim()).then(|| text.trim().to_owned());
    move |rule, row| {
        // `git.push-force` names one rule, although other ids start with it.
        if let Some(id) = whole_id.as_ref().filter(|id| id.contains(['.', '-'])) {
            return row.id == *id;
        }
        let description = description(row);
        description.contains(&wanted)
            || has_words(&description, &wanted)
            // A rule on deleting the home folder does not mention `rm -rf`, but its examples do.
            || examples_of(rule, row).iter().any(|example| has_words(&example.to_lowercase(), &wanted))
            || policy.rule_matches(rule, &request, &site)
    }
}

/// All that a row says, in lower case. A rule's exceptions are what it is not about, so they are left out.
fn description(row: &RuleRow) -> String {
    let mut texts = vec![row.effect.name(), &row.id];
    for (key, value) in row.conditions.iter().filter(|(key, _)| *key != "unless") {
        texts.push(key);
        texts.extend(value.as_array().into_iter().flatten().chain([value]).filter_map(Value::as_str));
    }
    texts.extend(row.reason.as_deref());
    texts.join(" ").to_lowercase()
}

/// Whether each of `words` starts a word of `text`, in any order. `force` is in `--force`, but `rm` is not in `terraform`.
fn has_words(text: &str, words: &str) -> bool {
    let starts_word = |start: usize| !text.get(..start).unwrap_or_default().ends_with(char::is_alphanumeric);
    words.split_whitespace().all(|word| text.match_indices(word).any(|(start, _)| starts_word(start)))
}
