//! Structured rules: `command` and the keys that narrow it.

use regex_lite::Regex;

use super::shape::{self, flag_fits, is_flag, term_fits, value_fits};
use super::{Match, paths, sql, text};
use crate::model::parts::{Flag, Invocation};
use crate::model::schema::RuleSpec;
use crate::model::site::{Glob, Site};
use crate::model::word::{self, ANY, HOLES, Word};

pub struct StructuredMatcher {
    paths: Vec<Glob>,
    script: Vec<Glob>,
    input: Vec<Regex>,
    fed_by: Vec<String>,
    code_from: Vec<String>,
    /// It denies or asks, so it matches any spelling; an allow matches only what is certain.
    is_broad: bool,
}

impl StructuredMatcher {
    pub fn new(spec: &RuleSpec, is_broad: bool) -> Result<Self, String> {
        Ok(Self {
            paths: paths::globs(&spec.paths, is_broad),
            script: paths::globs(&spec.script, is_broad),
            input: spec.input.strs().map(|pattern| text::regex(pattern, false)).collect::<Result<_, _>>()?,
            fed_by: with_arguments(&spec.fed_by),
            code_from: with_arguments(&spec.code_from),
            is_broad,
        })
    }

    pub fn matches(&self, spec: &RuleSpec, invocation: &Invocation, site: &Site) -> Match {
        let by_shape = |shape: &str| match shape::matches(shape, invocation, self.is_broad) {
            Match::No => Match::No,
            found => found.min(has_only(spec, shape::named_by(shape), invocation).into()),
        };
        let shape = match spec.command.is_empty() {
            true => has_only(spec, (0, Vec::new()), invocation).into(),
            false => Match::best(spec.command.strs().map(by_shape)),
        };
        let holds = |invocation: &Invocation| self.has_circumstances(spec, invocation, site);
        let found = match shape {
            Match::No => return Match::No,
            _ if holds(invocation) => shape,
            _ if self.is_broad && with_empty_holes(invocation).is_some_and(|known| holds(&known)) => Match::Maybe,
            _ => return Match::No,
        };
        let found = found.min(self.has_paths(invocation, site));
        if found == Match::No || self.is_excused(spec, invocation, site) { Match::No } else { found }
    }

    /// The keys that look at known text alone.
    fn has_circumstances(&self, spec: &RuleSpec, invocation: &Invocation, site: &Site) -> bool {
        let comes_from = |wanted: &[String], origins: &[String]| {
            wanted.is_empty() || wanted.iter().any(|pattern| origins.iter().any(|origin| word::fits(pattern, origin)))
        };
        let sets = |pattern: &str| {
            invocation.assignments.iter().any(|own| {
                word::fits(pattern, if pattern.contains('=') { own } else { own.split('=').next().unwrap_or(own) })
            })
        };
        let is_inside = |own: &String| !word::is_computed(own) && site.in_workspace_or_temp(own);
        spec.recursive.is_none_or(|wanted| wanted == invocation.recursive)
            && comes_from(&self.fed_by, &invocation.input.origins)
            && comes_from(&self.code_from, &invocation.code_from)
            && (spec.sets.is_empty() || spec.sets.strs().any(sets))
            && (!spec.in_workspace
                || (invocation.directories.iter().all(is_inside) && (self.is_broad || !invocation.reaches_out)))
            && (spec.sql.is_empty() || has_statement(spec, invocation))
            && (self.input.is_empty() || self.has_input(invocation))
    }

    fn has_input(&self, invocation: &Invocation) -> bool {
        let texts = [invocation.words.get(1..).unwrap_or_default().join("\n"), invocation.input.text.clone()];
        texts
            .iter()
            .map(|text| text.replace(HOLES, "_"))
            .any(|text| self.input.iter().any(|regex| regex.is_match(&text)))
    }

    fn has_paths(&self, invocation: &Invocation, site: &Site) -> Match {
        let lists = [(&self.paths, invocation.paths.as_slice()), (&self.script, invocation.script.as_slice())];
        let matches =
            lists.into_iter().filter(|(globs, _)| !globs.is_empty()).map(|(globs, named)| match self.is_broad {
                true => Match::best(named.iter().map(|path| paths::broadly(globs, path, false, site))),
                false => Match::from(
                    !named.is_empty() && named.iter().all(|path| paths::certainly(globs, path, false, site)),
                ),
            });
        matches.fold(Match::Yes, Match::min)
    }

    /// Whether a term of `unless` is present. For an allow, it is enough that one could be.
    fn is_excused(&self, spec: &RuleSpec, invocation: &Invocation, site: &Site) -> bool {
        let in_workspace = |path| {
            site.workspace_roots()
                .find_map(|root| str::strip_prefix(path, root))
                .map(|rest| rest.trim_start_matches('/'))
        };
        let script = invocation
            .script
            .iter()
            .flat_map(|script| [Some(word::base_name(&script.real)), in_workspace(&script.real)]);
        let words = invocation.operands.iter().map(|operand| operand.text.as_str()).chain(script.flatten());
        let words = words.chain(invocation.assignments.iter().map(String::as_str).filter(|_| self.is_broad));
        let needed = if self.is_broad { Match::Yes } else { Match::Maybe };
        spec.unless.strs().any(|term| match is_flag(term) {
            // The flags of a wrapped command are among the wrapper's operands.
            true => {
                own_flags(invocation).any(|flag| flag_fits(term, flag) >= needed)
                    || (invocation.open_flags && !self.is_broad)
                    || (!self.is_broad && words.clone().any(|text| term_fits(term, text, false)))
            }
            false => words.clone().any(|text| value_fits(term, text, true) >= needed),
        })
    }
}

/// Each command alone, and followed by anything.
fn with_arguments(commands: &[String]) -> Vec<String> {
    commands.iter().flat_map(|command| [command.clone(), format!("{command} *")]).collect()
}

fn own_flags(invocation: &Invocation) -> impl Iterator<Item = &Flag> {
    invocation.flags.iter().filter(|flag| !flag.is_global)
}

/// The command's texts as they are if what is computed inside them is empty. `None` if nothing is.
pub fn with_empty_holes(invocation: &Invocation) -> Option<Invocation> {
    const GAP: &str = "\x1f";
    let Invocation { words, input, assignments, .. } = invocation;
    let mut texts = words.iter().chain(assignments).chain(&input.origins).chain([&input.text]);
    texts.find(|text| word::is_computed(text) && text.contains(|other| other != ANY))?;
    // An unquoted hole has become two, which end one word and start the next.
    let emptied = |text: &str| text.replace("\0\x1f\0", "").replace("\0 \0", "").replace(ANY, "");
    let all = |texts: &[String]| texts.iter().map(|text| emptied(text)).collect();
    Some(Invocation {
        words: emptied(&words.join(GAP)).split(GAP).map(String::from).collect(),
        assignments: all(assignments),
        input: Word { origins: all(&input.origins), ..Word::new(emptied(&input.text)) },
        ..invocation.clone()
    })
}

/// Whether `only` accounts for all that the shape, with so many operands and these flags, does not.
fn has_only(spec: &RuleSpec, (operands, flags): (usize, Vec<&str>), invocation: &Invocation) -> bool {
    let Some(only) = &spec.only else { return true };
    let flag_terms = only.strs().filter(|term| is_flag(term)).chain(flags);
    let is_listed =
        |text: &str| only.strs().any(|term| (!is_flag(term) || is_flag(text)) && term_fits(term, text, false));
    (!invocation.open_flags || only.strs().any(|term| term == "-*"))
        && own_flags(invocation).all(|flag| flag_terms.clone().any(|term| flag_fits(term, flag) == Match::Yes))
        && invocation.operands.iter().skip(operands).all(|operand| is_listed(&operand.text))
}

fn has_statement(spec: &RuleSpec, invocation: &Invocation) -> bool {
    let values = invocation.flags.iter().filter_map(|flag| flag.value.as_deref());
    let texts =
        invocation.words.iter().skip(1).map(String::as_str).chain(values).chain([invocation.input.text.as_str()]);
    let fits = |patterns: &[String], statement: &str| patterns.iter().any(|pattern| word::fits(pattern, statement));
    texts.flat_map(sql::statements).any(|statement| fits(&spec.sql, &statement) && !fits(&spec.unless_sql, &statement))
}
