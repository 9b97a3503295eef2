//! Reading bash's command line, and the script that it names.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::REFUSED;
use crate::analysis::shell::reshapes;
use crate::base::folders;

const LARGEST_SCRIPT: u64 = 16 << 20;
const LONG_OPTIONS: [&str; 7] = ["login", "noediting", "noprofile", "norc", "posix", "restricted", "verbose"];
/// With these, bash would run a file that vetsh has not judged.
const FILE_OPTIONS: [&str; 3] = ["debugger", "init-file", "rcfile"];
/// The options of `set` that bash also takes at start, but for `-k` and `-H`.
const SHORT_OPTIONS: &str = "abefhilmnprtuvxBCDEPT";
/// With these, the text would mean something else to bash than it did to vetsh: `-H` expands `!!`, for example.
const REREADING_OPTIONS: [&str; 4] = ["-k", "-H", "keyword", "histexpand"];

/// What a bash command line asks for.
pub enum BashCall {
    /// `--version` or `--help`.
    About(&'static str),
    Run(BashJob),
}

/// Text for bash to run, with the options and arguments that go with it.
pub struct BashJob {
    /// The name that bash is to run under.
    pub name: String,
    /// Bash's options, one to a word, apart from `-c` and `-s`.
    pub options: Vec<String>,
    pub origin: TextOrigin,
    pub text: String,
    /// `$0`, `$1` and so on. It is empty when the command line gives none.
    pub parameters: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TextOrigin {
    Argument,
    File,
    Stdin,
}

/// The error for a script that does not exist, for which bash exits with 127.
#[derive(Debug)]
struct MissingScript;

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
    if error.is::<MissingScript>() { 127 } else { REFUSED }
}

impl BashCall {
    pub fn read(arguments: &[OsString]) -> Result<Self> {
        let words =
            arguments.iter().map(|word| word.to_str().context("the command is not UTF-8, so it cannot be judged"));
        let words = words.collect::<Result<Vec<_>>>()?;
        let (name, mut rest) = words.split_first().context("there are no arguments")?;
        let mut options = BashOptions::default();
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
        options.into_job(name, rest).map(Self::Run)
    }
}

impl BashJob {
    /// The value of `$0`.
    pub fn script_name(&self) -> &str {
        self.parameters.first().unwrap_or(&self.name)
    }

    /// Whether bash is certain to read the text without running it, as with `-n`. An interactive shell ignores that option.
    pub fn only_checks_syntax(&self) -> bool {
        let mut is_on = false;
        let mut options = self.options.iter().map(String::as_str);
        while let Some(option) = options.next() {
            let is_noexec = match option {
                "-i" => return false,
                "-o" | "+o" => options.next() == Some("noexec"),
                _ => option == "-n" || option == "+n",
            };
            if is_noexec {
                is_on = option.starts_with('-');
            }
        }
        is_on
    }

    /// Whether this is a login or an interactive shell, which runs a profile or `.bashrc` first.
    pub fn reads_startup_files(&self) -> bool {
        let has_option = self.options.iter().any(|option| ["-i", "-l", "-login", "--login"].contains(&option.as_str()));
        has_option || self.name.starts_with('-')
    }
}

#[derive(Default)]
struct BashOptions {
    kept: Vec<String>,
    /// Options that change how text expands, written as commands: `-O dotglob` becomes `shopt -s dotglob; `. They go before
    /// the text, so that they are judged and shown with it.
    preamble: String,
    command: bool,
    stdin: bool,
}

impl BashOptions {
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

    fn into_job(self, name: &str, operands: &[&str]) -> Result<BashJob> {
        let script;
        let (origin, text, parameters): (_, String, _) = match operands {
            [text, parameters @ ..] if self.command => (TextOrigin::Argument, (*text).into(), parameters.into()),
            [] if self.command => bail!("-c needs a command"),
            [path, arguments @ ..] if !self.stdin => {
                script = locate(path)?;
                (TextOrigin::File, read_file(&script)?, [&[script.as_str()], arguments].concat())
            }
            _ => {
                ensure!(
                    !io::stdin().is_terminal() && !self.kept.iter().any(|option| option == "-i"),
                    "an interactive shell cannot be judged, because its commands are not known in advance. \
                     Give the command with -c"
                );
                let parameters = if operands.is_empty() { Vec::new() } else { [&[name], operands].concat() };
                (TextOrigin::Stdin, read_script(io::stdin()).context("cannot judge standard input")?, parameters)
            }
        };
        let parameters = parameters.into_iter().map(String::from).collect();
        Ok(BashJob { name: name.into(), options: self.kept, origin, text: self.preamble + &text, parameters })
    }
}

fn rereads(option: &str) -> String {
    format!("the option {option} changes how bash reads a command, so the command cannot be judged")
}

/// The path of the script that bash would run. It looks for a bare name along PATH too.
fn locate(script: &str) -> Result<String> {
    if !matches!(Path::new(script).try_exists(), Ok(false)) {
        return Ok(script.into());
    }
    let found = folders::on_path(script).find_map(|path| path.into_os_string().into_string().ok());
    found.ok_or(anyhow!(MissingScript)).with_context(|| format!("cannot judge the script {script}"))
}

fn read_file(path: &str) -> Result<String> {
    let file = File::open(path).map_err(anyhow::Error::from);
    file.and_then(read_script).with_context(|| format!("cannot judge the script {path}"))
}

fn read_script(source: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    let length = source.take(LARGEST_SCRIPT + 1).read_to_end(&mut bytes)?;
    ensure!(length as u64 <= LARGEST_SCRIPT, "it is over the limit of {} MiB", LARGEST_SCRIPT >> 20);
    ensure!(!bytes.contains(&0), "it holds a NUL byte, so it is not UTF-8 text");
    String::from_utf8(bytes).context("it is not UTF-8")
}

impl std::fmt::Display for MissingScript {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("No such file or directory")
    }
}
