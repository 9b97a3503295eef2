//! `vetsh rule`: a policy's rules.

mod list;

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args, Subcommand};

use super::output::print_notices;
use crate::approval::grants;
use crate::manage::edit::inherited::{self, Override};
use crate::manage::store::Changed;
use crate::manage::{edit, propose};
use crate::model::decision::Decision;
use crate::model::schema::{Level, RuleSpec, Strings};
use crate::model::site::Site;

const MATCHERS: [&str; 10] =
    ["exact", "starts_with", "contains", "regex", "read", "write", "delete", "command", "branch", "all"];

/// Add, remove, change and list a policy's rules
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
    /// Have an inherited deny rule ask instead
    #[command(after_help = "Example:\n  vetsh rule soften git.push-force")]
    Soften {
        /// The rule's id
        id: String,
    },
    /// Turn an inherited rule off
    #[command(after_help = "Example:\n  vetsh rule disable git.stash-clear")]
    Disable {
        /// The rule's id
        id: String,
    },
    /// Take back the softening or disabling of an inherited rule
    #[command(after_help = "Examples:\n  vetsh rule restore git.push-force\n  vetsh rule restore 'git.*'")]
    Restore {
        /// The rule's id, or an entry with `*` as it stands in the policy
        id: String,
    },
    /// List the rules that are not built in, or search all of them
    #[command(after_help = "Examples:\n  vetsh rule list\n  vetsh rule list 'git push --force'")]
    List(list::List),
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
        let (policy, site) = (self.policy.as_deref(), &Site::at(Path::new("."))?);
        let overridden = |how, id: &str| grants::carry_over(|| inherited::apply(policy, how, id, site));
        print_notices(&match self.action {
            Action::Add { effect, matcher, case_sensitive, confine, reason, id } => {
                let spec = RuleSpec { id, reason, confine, case_sensitive, ..matcher.spec(site)? };
                grants::carry_over(|| edit::add(policy, effect, spec, site))
            }
            Action::Remove { rule, matcher } => grants::carry_over(|| remove(policy, &rule, matcher.spec(site)?, site)),
            Action::Soften { id } => overridden(Override::Soften, &id),
            Action::Disable { id } => overridden(Override::Disable, &id),
            Action::Restore { id } => overridden(Override::Restore, &id),
            Action::List(list) => return list.run(policy, site),
        }?)
    }
}

impl Matcher {
    fn spec(self, site: &Site) -> Result<RuleSpec> {
        let project = || propose::project_of(site).context("--here needs a project, and this folder is in none");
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

fn remove(policy: Option<&str>, rule: &str, spec: RuleSpec, site: &Site) -> Result<Changed> {
    match (Decision::named(rule), spec == RuleSpec::default()) {
        (Some(effect), false) => edit::remove_pattern(policy, effect, spec),
        (None, true) => edit::remove(policy, rule, site),
        _ => anyhow::bail!("give a rule's id alone, or allow, ask or deny with a pattern such as --starts-with TEXT"),
    }
}
