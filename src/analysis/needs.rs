//! The `# vetsh-needs:` lines at the start of a command, by which a model asks for more than its confinement gives.
//!
//! Each line becomes the parts that doing the thing would be, so the same rules allow or deny it.

use std::ops::Range;

use super::programs::Catalog;
use super::shell::{self, Author};
use crate::model::analysis::{Extra, Requested};
use crate::model::parts::{Access, Action, FileAccess, FilePath, Invocation, Part, Scrutiny};
use crate::model::schema::Need;
use crate::model::site::{Links, Site};

const MARK: &str = "vetsh-needs:";
const MOST_LINES: usize = 64;
/// The command as which rules see the line `network`.
pub const NETWORK: [&str; 2] = ["vetsh-needs", "network"];
/// Why the line `unconfined` goes to a person.
pub const UNCONFINED: &str = "the command asks to run unconfined";

/// What the lines ask for, and their parts.
pub fn read(command: &str, site: &Site, catalog: &Catalog) -> (Requested, Vec<Part>) {
    let (mut requested, mut parts) = (Requested::default(), Vec::new());
    for (number, (span, text)) in lines(command).take(MOST_LINES + 1).enumerate() {
        let need = match number {
            MOST_LINES => Err(format!("this is past vetsh's limit of {MOST_LINES} `{MARK}` lines")),
            _ => Need::try_from(text.to_owned()),
        };
        let (extra, actions) = match need {
            Ok(need) => meaning(need, site, catalog),
            Err(reason) => (None, vec![(Scrutiny::Full, Action::Unknown(reason))]),
        };
        requested.extras.extend(extra);
        requested.lines.push(span.clone());
        let typed = format!("# {MARK} {text}");
        parts.extend(actions.into_iter().map(|(scrutiny, action)| Part::new(span.clone(), &typed, scrutiny, action)));
    }
    (requested, parts)
}

/// The text after the mark in each such comment before the first command, with the span of its line.
fn lines(command: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    let with_spans = command.split_inclusive('\n').scan(0, |start, line| {
        let span = *start..*start + line.trim_end().len();
        *start += line.len();
        // To bash, a `#` after any other kind of blank is in the middle of a word, and the line is a command.
        Some((span, line.trim_end().trim_start_matches([' ', '\t'])))
    });
    let opening = with_spans.take_while(|(_, line)| line.is_empty() || line.starts_with('#'));
    opening.filter_map(|(span, line)| Some((span, line.strip_prefix('#')?.trim_start().strip_prefix(MARK)?.trim())))
}

fn meaning(need: Need, site: &Site, catalog: &Catalog) -> (Option<Extra>, Vec<(Scrutiny, Action)>) {
    let actions =
        |parts: Vec<Part>| parts.into_iter().map(|part| (part.scrutiny, standing_alone(part.action))).collect();
    let unknown = |reason: &str| vec![(Scrutiny::Full, Action::Unknown(reason.into()))];
    let on_file = |access, written: &str, extra: fn(String) -> Extra| {
        let path = place(written, site);
        match path.real.known().filter(|real| !real.contains(['$', '*', '`'])) {
            Some(real) => {
                (Some(extra(real.into())), vec![(Scrutiny::Full, Action::File(FileAccess::new(access, path)))])
            }
            None => (None, unknown("a need names one plain path, which may start with `~`")),
        }
    };
    match need {
        Need::Write(path) => on_file(Access::Write, &path, Extra::Write),
        Need::Read(path) => on_file(Access::Read, &path, Extra::Read),
        Need::Network => {
            (Some(Extra::Network), actions(shell::parts_of_argv(&NETWORK.join(" "), &NETWORK, site, catalog)))
        }
        // The parts come from the same words that will be let through, so that a rule sees just what is asked for.
        Need::Run(text) => match plain_words(&text, site, catalog) {
            Some(words) => {
                let argv: Vec<&str> = words.iter().map(String::as_str).collect();
                let parts = actions(shell::parts_of_argv(&text, &argv, site, catalog));
                (Some(Extra::Run(words)), parts)
            }
            None => (None, unknown("`run` takes one program and its arguments, with nothing for a shell to expand")),
        },
        Need::Unconfined => (Some(Extra::Unconfined), unknown(UNCONFINED)),
    }
}

/// The words of `text`, if it is one command that a shell would start with just those.
fn plain_words(text: &str, site: &Site, catalog: &Catalog) -> Option<Vec<String>> {
    let words = shlex::split(text)?;
    let parts = shell::parts(text, &[], site, catalog, Author::Model);
    let Action::Run(first) = &parts.first()?.action else { return None };
    first.words.iter().map(|word| word.known()).eq(words.iter().map(|word| Some(word.as_str()))).then_some(words)
}

/// Drops the positions of other parts, which do not hold once these stand among the command's.
fn standing_alone(mut action: Action) -> Action {
    match &mut action {
        Action::Run(invocation) => invocation.task = None,
        Action::File(file) => file.writer = None,
        Action::Call | Action::Unknown(_) => {}
    }
    action
}

fn place(written: &str, site: &Site) -> FilePath {
    let unquoted = shlex::split(written).and_then(|words| <[String; 1]>::try_from(words).ok());
    let path = unquoted.as_ref().map_or(written, |[only]| only);
    let in_home = ["~", "$HOME"]
        .iter()
        .find_map(|home| path.strip_prefix(home).filter(|rest| rest.is_empty() || rest.starts_with('/')));
    let (base, relative) = in_home.map_or((&site.cwd, path), |rest| (&site.home, rest.trim_start_matches('/')));
    FilePath::new(site.disk(), base, relative, true, &Links::new())
}

/// The needs in the descriptions of a command's program and of each of its subcommands.
pub fn needs_of<'a>(invocation: &Invocation, catalog: &'a Catalog) -> Vec<&'a Need> {
    let mut name = invocation.program.encoded().to_owned();
    let mut needs = Vec::new();
    if let Some((_, description)) = catalog.find(&name) {
        needs.extend(&description.needs);
        // In `npm --loglevel warn ci`, either word could be the subcommand.
        let doubtful = invocation.operands.iter().take_while(|operand| operand.may_be_value).count();
        let is_given = |name: &str| invocation.operands.iter().take(doubtful + 1).any(|operand| operand.text == name);
        let of_subcommand = description.subcommand_needs.iter().filter(|(names, _)| names.split('|').any(is_given));
        needs.extend(of_subcommand.flat_map(|(_, needs)| needs));
    }
    for operand in &invocation.operands {
        name.push(' ');
        if !catalog.continues(&name) {
            break;
        }
        name.push_str(operand.text.encoded());
        needs.extend(catalog.find(&name).into_iter().flat_map(|(_, description)| &description.needs));
    }
    needs
}
