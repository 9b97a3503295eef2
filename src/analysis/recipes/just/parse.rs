//! A justfile's items, as tokens.

use std::collections::HashMap;
use std::rc::Rc;

use crate::analysis::recipes::{Planner, folder_of};

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Name(String),
    Text(String),
    Backticks(String),
    Sign(char),
}

#[derive(Clone, Default)]
pub struct Place {
    pub file: Rc<str>,
    pub line: usize,
}

#[derive(Default)]
pub struct Recipe {
    pub place: Place,
    pub attributes: Vec<Token>,
    pub parameters: Vec<Token>,
    pub dependencies: Vec<Token>,
    /// Each line with its number.
    pub body: Vec<(usize, String)>,
}

#[derive(Default)]
pub struct Justfile {
    pub folder: String,
    pub recipes: HashMap<String, Recipe>,
    pub default: Option<String>,
    pub aliases: HashMap<String, String>,
    pub variables: Vec<(String, Vec<Token>, Place)>,
    pub settings: HashMap<String, Vec<Token>>,
    /// The file of each module.
    pub modules: HashMap<String, String>,
    files: Vec<String>,
}

impl Justfile {
    pub fn load(path: &str, planner: &mut Planner) -> Option<Self> {
        let mut justfile = Self { folder: folder_of(path).into(), ..Self::default() };
        justfile.import(path, planner)?;
        Some(justfile)
    }

    fn import(&mut self, path: &str, planner: &mut Planner) -> Option<()> {
        use Token::{Name, Sign, Text};
        if self.files.iter().any(|file| file == path) {
            return Some(());
        }
        self.files.push(path.into());
        let (text, file) = (planner.text(path)?, Rc::<str>::from(path));
        let (mut rest, mut line, mut attributes) = (text.as_str(), 1, Vec::new());
        while !rest.is_empty() && planner.budget.spend(0) {
            let place = Place { file: Rc::clone(&file), line };
            let (mut tokens, after) = statement(rest);
            line += rest.strip_suffix(after)?.matches('\n').count();
            rest = after;
            let is_optional = tokens.get(1) == Some(&Sign('?'));
            tokens.retain(|token| !matches!(token, Sign('@' | '?')));
            match tokens.as_slice() {
                [] => {}
                [Sign('['), ..] => attributes.append(&mut tokens),
                [Name(word), Name(alias), Sign(':'), Sign('='), Name(name)] if word == "alias" => {
                    self.aliases.insert(alias.clone(), name.clone());
                }
                [Name(word), Name(name), value @ ..]
                    if word == "set" && (value.is_empty() || value.starts_with(&[Sign(':'), Sign('=')])) =>
                {
                    self.settings.insert(name.clone(), value.get(2..).unwrap_or_default().into());
                }
                [Name(name), Sign(':'), Sign('='), value @ ..]
                | [Name(_), Name(name), Sign(':'), Sign('='), value @ ..] => {
                    self.variables.push((name.clone(), value.into(), place));
                }
                [Name(word), Text(name)] if word == "import" => {
                    let (other, budget) = (planner.path(folder_of(path), name), planner.budget);
                    if budget.nested(0, || self.import(&other, planner)).flatten().is_none() && !is_optional {
                        planner.note_gap();
                    }
                }
                [Name(word), Name(name), given @ ..] if word == "mod" && !given.contains(&Sign(':')) => {
                    let stem = if let [Text(given)] = given { given } else { name };
                    let names = ["", ".just", "/mod.just", "/justfile"].map(|end| format!("{stem}{end}"));
                    let found = planner.find_in(folder_of(path), &names.each_ref().map(String::as_str));
                    self.modules.extend(found.map(|file| (name.clone(), file)));
                }
                [Name(name), header @ ..] if let Some(colon) = header.iter().position(|token| *token == Sign(':')) => {
                    let (parameters, dependencies) = (header.get(..colon)?.into(), header.get(colon + 1..)?.into());
                    let (attributes, body) = (std::mem::take(&mut attributes), body(&mut rest, &mut line));
                    if attributes.contains(&Name("default".into()))
                        || (self.default.is_none() && self.files.first()? == path)
                    {
                        self.default = Some(name.clone());
                    }
                    let mut recipe = Recipe { place, attributes, parameters, dependencies, body };
                    // Recipes for different systems share a name, and either may be the one that runs.
                    if let Some(other) = self.recipes.remove(name) {
                        planner.budget.spend((other.body.len() + other.dependencies.len()) * 64);
                        recipe.body.extend(other.body);
                        recipe.dependencies.extend(other.dependencies);
                    }
                    self.recipes.insert(name.clone(), recipe);
                }
                _ => planner.note_bad_line(path, place.line),
            }
        }
        Some(())
    }
}

/// Takes the indented lines at the start of `rest`, whose first line has the number `line`.
fn body(rest: &mut &str, line: &mut usize) -> Vec<(usize, String)> {
    let mut lines = Vec::new();
    while rest.starts_with([' ', '\t', '\n']) {
        let (text, after) = rest.split_once('\n').unwrap_or((rest, ""));
        if !text.trim().is_empty() {
            lines.push((*line, text.trim_start().to_owned()));
        }
        (*rest, *line) = (after, *line + 1);
    }
    lines
}

/// The tokens up to the end of the line, or further while a bracket or a string is open, and the text after them.
pub fn statement(mut text: &str) -> (Vec<Token>, &str) {
    let is_in_name = |letter: char| letter.is_alphanumeric() || "_-".contains(letter);
    let (mut tokens, mut depth) = (Vec::new(), 0_usize);
    while let Some(first) = text.chars().next() {
        let after = text.get(first.len_utf8()..).unwrap_or_default();
        text = match first {
            '\n' if depth == 0 => return (tokens, after),
            '\\' => after.strip_prefix('\n').unwrap_or(after),
            '#' => after.trim_start_matches(|letter| letter != '\n'),
            '\'' | '"' | '`' => {
                let (content, rest) = string(text, first);
                tokens.push(if first == '`' { Token::Backticks(content) } else { Token::Text(content) });
                rest
            }
            _ if first.is_whitespace() => after,
            _ if is_in_name(first) => {
                let rest = text.trim_start_matches(is_in_name);
                tokens.push(Token::Name(text.strip_suffix(rest).unwrap_or_default().into()));
                rest
            }
            _ => {
                depth = (depth + usize::from("([{".contains(first))).saturating_sub(usize::from(")]}".contains(first)));
                tokens.push(Token::Sign(first));
                after
            }
        };
    }
    (tokens, text)
}

/// The content of the string at the start of `text`, and the text after it.
fn string(text: &str, quote: char) -> (String, &str) {
    let triple = quote.to_string().repeat(3);
    let delimiter = if text.starts_with(&triple) { triple } else { quote.into() };
    let (mut content, mut rest) = (String::new(), text.get(delimiter.len()..).unwrap_or_default().chars());
    while !rest.as_str().starts_with(&delimiter) {
        match rest.next() {
            Some('\\') if quote == '"' => content.extend(rest.next().map(|next| if next == 'n' { '\n' } else { next })),
            Some(letter) => content.push(letter),
            None => break,
        }
    }
    (content, rest.as_str().get(delimiter.len()..).unwrap_or_default())
}
