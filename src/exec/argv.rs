//! Reading bash's command line, and the script that it names.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::REFUSED;
use crate::analysis::shell::reshapes;

const LARGEST_SCRIPT: u64 = 16 << 20;
const LONG_OPTIONS: [&str; 7] = ["login", "noediting", "noprofile", "norc", "posix", "restricted", "verbose"];
/// These make bash run a file of their choosing.
const FILE_OPTIONS: [&str; 3] = ["debugger", "init-file", "rcfile"];
/// The options of `set` that bash also takes at start, but for `-k` and `-H`.
const SHORT_OPTIONS: &str = "abefhilmnprtuvxBCDEPT";
/// With these, bash would read the text otherwise than vetsh did.
const REREADING_OPTIONS: [&str; 4] = ["-k", "-H", "keyword", "histexpand"];

pub enum Invocation {
    /// `--version` or `--help`.
    About(&'static str),
    Run(Shell),
}

/// A shell that is to run some text.
pub struct Shell {
    /// The name that bash is to run under.
    pub name: String,
    /// Without `-c` and `-s`.
    pub options: Vec<String>,
    pub origin: Origin,
    pub text: String,
    /// `$0`, `$1` and so on.
    pub parameters: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Argument,
    File,
    Stdin,
}

/// A script that is not there, for which bash has a status of its own.
#[derive(Debug)]
struct Missing;

/// Whether these are bash's arguments rather than a subcommand's. `is_subcommand` is slow, so it is asked last.
pub fn is_shell_call(arguments: &[OsString], is_subcommand: impl Fn(&OsStr) -> bool) -> bool {
    let [name, rest @ ..] = arguments else { return false };
    let Some(first) = rest.first() else { return is_bash(name) || !io::stdin().is_terminal() };
    match first.as_bytes() {
        _ if is_bash(name) => true,
        b"-V" => false,
        [b'-', b'-', option @ ..] if !option.is_empty() => {
            LONG_OPTIONS.iter().chain(&FILE_OPTIONS).any(|known| known.as_bytes() == option)
        }
        b"-h" => rest.len() > 1,
        [b'-' | b'+', ..] => true,
        word => word.contains(&b'/') || word.contains(&b'.') || (Path::new(first).is_file() && !is_subcommand(first)),
    }
}

fn is_bash(name: &OsStr) -> bool {
    name.as_bytes().ends_with(b"bash")
}

pub fn status_of(error: &anyhow::Error) -> u8 {
    if error.is::<Missing>() { 127 } else { REFUSED }
}

impl Invocation {
    pub fn read(arguments: &[OsString]) -> Result<Self> {
        let words =
            arguments.iter().map(|word| word.to_str().context("the command is not UTF-8, so it cannot be judged"));
        let words = words.collect::<Result<Vec<_>>>()?;
        let (name, mut rest) = words.split_first().context("there are no arguments")?;
        let mut options = Options::default();
        while let [word, after @ ..] = rest
            && word.starts_with(['-', '+'])
        {
            rest = after;
            match *word {
                "-" | "--" => break,
                "--version" | "-version" => return Ok(Self::About("--version")),
                "--help" | "-help" => return Ok(Self::About("--help")),
                _ => rest = options.take(word, rest)?,
            }
        }
        let name = if is_bash(name.as_ref()) { name } else { "bash" };
        options.into_shell(name, rest).map(Self::Run)
    }
}

#[derive(Default)]
struct Options {
    kept: Vec<String>,
    /// Commands that repeat the options which vetsh doubts, so that they are judged and shown with the text.
    preamble: String,
    command: bool,
    stdin: bool,
}

impl Options {
    /// Takes one word of options, and from `rest` the values that they need. Returns what is left.
    fn take<'a>(&mut self, word: &str, mut rest: &'a [&'a str]) -> Result<&'a [&'a str]> {
        let long = word.trim_start_matches('-');
        ensure!(!FILE_OPTIONS.contains(&long), "the option {word} runs a file that vetsh does not judge");
        if LONG_OPTIONS.contains(&long) {
            self.kept.push(word.into());
            return Ok(rest);
        }
        ensure!(!word.starts_with("--"), "the option {word} is unknown");
        let sign = if word.starts_with('+') { '+' } else { '-' };
        for letter in word.chars().skip(1) {
            let option = format!("{sign}{letter}");
            match letter {
                'c' => self.command = true,
                's' => self.stdin = true,
                'o' | 'O' => {
                    let (value, after) = rest.split_first().with_context(|| format!("{option} needs a name"))?;
                    rest = after;
                    ensure!(sign == '+' || !REREADING_OPTIONS.contains(value), rereads(value));
                    if reshapes(value, sign == '-') {
                        let setter = match (letter, sign) {
                            ('o', '-') => "set -o",
                            ('o', _) => "set +o",
                            (_, '-') => "shopt -s",
                            _ => "shopt -u",
                        };
                        self.preamble += &format!("{setter} {}; ", shlex::try_quote(value)?);
                    }
                    self.kept.extend([option, (*value).into()]);
                }
                _ if REREADING_OPTIONS.contains(&option.as_str()) => bail!(rereads(&option)),
                _ if SHORT_OPTIONS.contains(letter) || "kH".contains(letter) => self.kept.push(option),
                _ => bail!("bash has no option {option}"),
            }
        }
        Ok(rest)
    }

    fn into_shell(self, name: &str, operands: &[&str]) -> Result<Shell> {
        let (origin, text, parameters): (_, String, _) = match operands {
            [text, parameters @ ..] if self.command => (Origin::Argument, (*text).into(), parameters.into()),
            [] if self.command => bail!("-c needs a command"),
            [path, ..] if !self.stdin => (Origin::File, read_file(path)?, operands.into()),
            _ => {
                ensure!(
                    !io::stdin().is_terminal() && !self.kept.iter().any(|option| option == "-i"),
                    "an interactive shell cannot be judged, because its commands are not known in advance. \
                     Give the command with -c"
                );
                let parameters = if operands.is_empty() { Vec::new() } else { [&[name], operands].concat() };
                (Origin::Stdin, read_script(io::stdin()).context("cannot judge standard input")?, parameters)
            }
        };
        let parameters = parameters.into_iter().map(String::from).collect();
        Ok(Shell { name: name.into(), options: self.kept, origin, text: self.preamble + &text, parameters })
    }
}

fn rereads(option: &str) -> String {
    format!("the option {option} changes how bash reads a command, so the command cannot be judged")
}

fn read_file(path: &str) -> Result<String> {
    let file = File::open(path).or_else(|error| match error.kind() {
        // bash looks for a bare name along PATH too.
        ErrorKind::NotFound => {
            let on_path = crate::base::folders::on_path(path).find_map(|found| File::open(found).ok());
            on_path.ok_or(anyhow!(Missing))
        }
        _ => Err(error.into()),
    });
    file.and_then(read_script).with_context(|| format!("cannot judge the script {path}"))
}

fn read_script(source: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    let length = source.take(LARGEST_SCRIPT + 1).read_to_end(&mut bytes)?;
    ensure!(length as u64 <= LARGEST_SCRIPT, "it is over the limit of {} MiB", LARGEST_SCRIPT >> 20);
    ensure!(!bytes.contains(&0), "it holds a NUL byte, so it is not UTF-8 text");
    String::from_utf8(bytes).context("it is not UTF-8")
}

impl std::fmt::Display for Missing {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("No such file or directory")
    }
}
