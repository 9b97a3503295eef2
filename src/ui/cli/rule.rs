//! `vetsh rule`: a policy's rules.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args, Subcommand};

use super::output::{DIM, print_json, print_notices, print_rows};
use crate::approval::grants;
use crate::manage::store::{self, Changed, RuleScope};
use crate::manage::{edit, propose};
use crate::model::decision::Decision;
use crate::model::schema::{Level, RuleSpec, Strings};
use crate::model::site::Site;
use crate::policy::{Policy, Rule};
use crate::settings::Settings;

const MATCHERS: [&str; 10] =
    ["exact", "starts_with", "contains", "regex", "read", "write", "delete", "command", "branch", "all"];

/// Add, remove and list a policy's rules
#[derive(Args)]
#[command(after_help = "Example:\n  vetsh rule add allow --starts-with 'just test'\n  vetsh rule list")]
pub struct Rules {
    /// The policy's name or path, in place of the active one
    #[arg(long, global = true, display_order = 100, value_name = "POLICY")]
    policy: Option<String>,
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Add a rule. Over a built-in policy, this creates and activates one of your own
    #[command(group = ArgGroup::new("matcher").args(MATCHERS).multiple(true).required(true))]
    #[command(after_help = "Examples:\n  vetsh rule add allow --starts-with 'just test'\n  \
        vetsh rule add deny --contains '--context prod' --reason 'Production changes go through CI.'\n  \
        vetsh rule add ask --write './migrations'\n  vetsh rule add allow --server github --tool get_issue --all")]
    Add {
        /// What happens when it matches
        #[arg(value_parser = effects(), ignore_case = true)]
        effect: Decision,
        #[command(flatten)]
        matcher: Matcher,
        /// Tell upper from lower case
        #[arg(long)]
        case_sensitive: bool,
        /// How what an allow rule lets through is confined
        #[arg(long, value_name = "LEVEL", value_parser = levels(), ignore_case = true)]
        confine: Option<Level>,
        /// Why, and what to do instead. The agent reads it
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
        /// Its name in verdicts [default: derived from the rule]
        #[arg(long)]
        id: Option<String>,
    },
    /// Remove a rule by its id, or one pattern. An inherited rule is disabled
    #[command(group = ArgGroup::new("matcher").args(MATCHERS).multiple(true))]
    #[command(
        after_help = "Examples:\n  vetsh rule remove git.stash-clear\n  vetsh rule remove allow --starts-with 'just test'"
    )]
    Remove {
        /// A rule's id; or allow, ask or deny, with the options that added the pattern
        rule: String,
        #[command(flatten)]
        matcher: Matcher,
    },
    /// List the rules that are not built in, or search all of them
    #[command(after_help = "Examples:\n  vetsh rule list\n  vetsh rule list 'git push'")]
    List {
        /// Show the rules, built-in ones too, that have this text
        search: Option<String>,
        #[command(flatten)]
        target: Target,
        /// Show the built-in rules too
        #[arg(long)]
        built_in: bool,
        /// Print a JSON line for each
        #[arg(long)]
        json: bool,
    },
}

#[derive(Args)]
struct Target {
    /// A native tool, a tool of the server, or '*' for Global
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// An MCP server
    #[arg(long, value_name = "NAME")]
    server: Option<String>,
}

#[derive(Args)]
#[command(about = None, long_about = None)]
struct Matcher {
    /// The command is this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    exact: Vec<String>,
    /// It starts with this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    starts_with: Vec<String>,
    /// It has this text anywhere
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    contains: Vec<String>,
    /// It matches this regular expression
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    regex: Vec<String>,
    /// It reads such a path: ./ is the workspace, ~/ is home, a bare name is at any depth
    #[arg(long, value_name = "GLOB")]
    read: Vec<String>,
    /// It writes such a path
    #[arg(long, value_name = "GLOB")]
    write: Vec<String>,
    /// It deletes such a path
    #[arg(long, value_name = "GLOB")]
    delete: Vec<String>,
    /// It has this shape, however it is spelled: 'git push --force'
    #[arg(long, value_name = "SHAPE")]
    command: Vec<String>,
    /// It is a git command that changes such a branch, or pushes to it
    #[arg(long, value_name = "GLOB")]
    branch: Vec<String>,
    /// Every call of the tool or server, or of the shell if neither is named
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    target: Target,
    /// Look at this argument of the call alone
    #[arg(long, value_name = "NAME")]
    argument: Option<String>,
    /// The rule counts only in the current project and its git worktrees
    #[arg(long)]
    here: bool,
}

fn effects() -> impl TypedValueParser<Value = Decision> {
    PossibleValuesParser::new(Decision::ALL.map(Decision::name))
        .try_map(|name| Decision::named(&name).ok_or("not an effect"))
}

fn levels() -> impl TypedValueParser<Value = Level> {
    const LEVELS: [Level; 3] = [Level::None, Level::Work, Level::Sealed];
    let named = |name: String| LEVELS.into_iter().find(|level| name.eq_ignore_ascii_case(level.name()));
    PossibleValuesParser::new(LEVELS.map(Level::name)).try_map(move |name| named(name).ok_or("not a level"))
}

impl Rules {
    pub fn run(self) -> Result<ExitCode> {
        let policy = self.policy.as_deref();
        match self.action {
            Action::Add { effect, matcher, case_sensitive, confine, reason, id } => {
                let spec = RuleSpec { id, reason, confine, case_sensitive, ..matcher.spec()? };
                print_notices(&grants::carry_over(|| edit::add(policy, effect, spec))?)
            }
            Action::Remove { rule, matcher } => print_notices(&remove(policy, &rule, matcher.spec()?)?),
            Action::List { search, target, built_in, json } => list(policy, search, target, built_in, json),
        }
    }
}

impl Matcher {
    fn spec(self) -> Result<RuleSpec> {
        let project = || {
            propose::project_of(&Site::at(Path::new("."))?)
                .context("--here needs a project, and this folder is in none")
        };
        Ok(RuleSpec {
            workspace: self.here.then(project).transpose()?,
            exact: Strings(self.exact),
            starts_with: Strings(self.starts_with),
            contains: Strings(self.contains),
            regex: Strings(self.regex),
            read: Strings(self.read),
            write: Strings(self.write),
            delete: Strings(self.delete),
            command: Strings(self.command),
            branch: Strings(self.branch),
            all: self.all,
            argument: self.argument,
            ..self.target.spec()
        })
    }
}

impl Target {
    fn spec(self) -> RuleSpec {
        RuleSpec { tool: Strings(Vec::from_iter(self.tool)), server: self.server, ..RuleSpec::default() }
    }
}

fn remove(policy: Option<&str>, rule: &str, spec: RuleSpec) -> Result<Changed> {
    match (Decision::named(rule), spec == RuleSpec::default()) {
        (Some(effect), false) => edit::remove_pattern(policy, effect, spec),
        (None, true) => edit::remove(policy, rule),
        _ => anyhow::bail!("give a rule's id alone, or allow, ask or deny with a pattern such as --starts-with TEXT"),
    }
}

fn list(name: Option<&str>, search: Option<String>, target: Target, built_in: bool, json: bool) -> Result<ExitCode> {
    let policy = Policy::load(&Settings::load()?.policy_name(name)?, &Site::at(Path::new("."))?)?;
    let mut rows = store::rows(&policy);
    if target.tool.is_some() || target.server.is_some() {
        let wide =
            Rule::written(Decision::Deny, RuleSpec { all: true, ..target.spec() }, 0).map_err(anyhow::Error::msg)?;
        rows.retain(|row| row.is_about(&RuleScope::of(&wide)));
    }
    if let Some(search) = search.as_deref().map(str::to_lowercase) {
        rows.retain(|row| format!("{} {} {}", row.effect, row.id, row.summary()).to_lowercase().contains(&search));
    }
    let (shown, hidden): (Vec<_>, Vec<_>) =
        rows.into_iter().partition(|row| built_in || search.is_some() || row.pack.is_none());
    if json {
        return print_json(&shown);
    }
    print_rows(&policy, &shown)?;
    match (shown.len(), hidden.len()) {
        (0, 0) => writeln!(io::stdout(), "No such rule.")?,
        (_, 0) => {}
        (_, count) => {
            writeln!(anstream::stdout(), "{DIM}{count} built-in rules are not shown; add --built-in.{DIM:#}")?
        }
    }
    Ok(ExitCode::SUCCESS)
}
