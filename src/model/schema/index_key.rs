//! The keys of the index of built-in rules. The build script files rules under them, and a run looks them up.

use std::borrow::Cow;

/// How many letters of a program's name count. They are few, so that a rule for `mkfs*` is found for `mkfs.ext4`.
const PROGRAM_LETTERS: usize = 4;

/// What a part must be like for a rule to be worth trying on it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IndexKey<'a> {
    /// Every part, and the request as a whole.
    Any,
    Read,
    Write,
    Delete,
    /// A call to a native or MCP tool.
    Call,
    /// Any command.
    Run,
    /// A program that the packs do not know, so it may be the project's own.
    RunsUnknown,
    RunsScript,
    /// A script with this base name.
    Script(&'a str),
    SetsVariable,
    /// A command whose input or arguments come from a known program or variable.
    IsFed,
    /// A command that runs another's output as code.
    RunsOutput,
    /// A part with a computed word, which no other rule allows.
    ComputedWords,
    /// A program, whatever its operands.
    Program(&'a str),
    /// A program and its first operand.
    Subcommand(&'a str, &'a str),
}

impl<'a> IndexKey<'a> {
    /// The key for a `command` pattern's program and first operand, either of which may hold `*`.
    #[allow(dead_code, reason = "only the build script files rules")]
    pub fn for_pattern(program: &'a str, subcommand: Option<&'a str>) -> Self {
        // `py*` could go on with any letters, so it has no key of its own.
        if start_of(program).contains('*') {
            return Self::Any;
        }
        subcommand.map_or(Self::Program(program), |subcommand| Self::Subcommand(program, subcommand))
    }

    /// What the index is sorted by. A program's text is a prefix of the texts of all its subcommands.
    pub fn text(self) -> Cow<'static, str> {
        match self {
            Self::Any => ":any".into(),
            Self::Read => ":read".into(),
            Self::Write => ":write".into(),
            Self::Delete => ":delete".into(),
            Self::Call => ":call".into(),
            Self::Run => ":run".into(),
            Self::RunsUnknown => ":unknown".into(),
            Self::RunsScript => ":script".into(),
            Self::Script(name) => [":script ", name].concat().into(),
            Self::SetsVariable => ":sets".into(),
            Self::IsFed => ":fed".into(),
            Self::RunsOutput => ":code".into(),
            Self::ComputedWords => ":computed".into(),
            Self::Program(program) => (start_of(program) + " ").into(),
            Self::Subcommand(program, operand) => (start_of(program) + " " + &operand.to_lowercase()).into(),
        }
    }
}

fn start_of(program: &str) -> String {
    // There is room for a subcommand, so that most keys cost one allocation.
    let mut start = String::with_capacity(32);
    start.extend(program.chars().take(PROGRAM_LETTERS).map(|letter| letter.to_ascii_lowercase()));
    start
}
