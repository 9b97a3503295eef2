//! Which programs confined code may start, and at what level.

use std::path::Path;

use super::PolicyReferee;
use super::notes::Stop;
use crate::analysis::needs::needs_of;
use crate::base::wildcard;
use crate::model::analysis::Analysis;
use crate::model::built_in;
use crate::model::decision::Decision;
use crate::model::parts::{Access, Action, Part, Scrutiny};
use crate::model::request::Request;
use crate::model::schema::{Level, Need};
use crate::model::site::{Glob, Site};
use crate::model::word::base_name;
use crate::policy::{JudgedPart, JudgingMode, MatchContext, Objection, Verdict, is_unknown_program};
use crate::sandbox::Actor;

/// A program that is about to start, as the policy sees it.
struct Starting<'a> {
    argv: &'a [&'a str],
    request: Request,
    site: Site,
    analysis: Analysis,
}

impl PolicyReferee<'_> {
    /// The level that the program gets, or `None` if it keeps that of the process which starts it.
    pub(super) fn start(
        &self,
        actor: &Actor,
        program: &Path,
        argv: &[&str],
        cwd: &Path,
    ) -> Result<Option<Level>, Stop> {
        let program = &*program.to_string_lossy();
        if !self.profile.has_several_levels && self.was_judged(program, argv, cwd) {
            return Ok(None);
        }
        let argv = &self.as_typed(program, argv);
        let catalog = &self.context.policy.catalog;
        let is_shell = catalog.find_program(base_name(program)).is_some_and(|(_, description)| description.shell);
        let is_asked_for = self.allowances.commands.iter().any(|command| is_same_command(command, argv));
        // Each program that a shell starts comes here in its turn, with its real words.
        if actor.level == Level::None || (is_shell && !self.profile.has_several_levels) {
            return Ok(None);
        } else if is_asked_for {
            return Ok((actor.level == Level::Sealed).then_some(Level::Work));
        }
        let mut site = self.site.in_directory(&cwd.to_string_lossy());
        // What a program does to files is judged when it does it. Only git's rules need the disk, for the branch.
        if !self.profile.has_several_levels && base_name(program) != "git" {
            site = site.without_files();
        }
        let analysis = self.context.policy.analyse_argv(argv, &site);
        let starting = Starting { argv, request: Request::shell(&Request::quoted(argv)), site, analysis };
        if !is_shell {
            self.find_objection(&starting)?;
        }
        if !self.profile.has_several_levels {
            return Ok(None);
        }
        self.own_level(actor, &starting, is_shell || self.is_launcher(program))
    }

    /// Whether the gate has allowed these very words in this directory. Git's rules also go by the branch, which can change.
    fn was_judged(&self, program: &str, argv: &[&str], cwd: &Path) -> bool {
        let is_same = |part: &Part| match &part.action {
            Action::Run(judged) if part.scrutiny == Scrutiny::Full && judged.program != "git" => {
                judged.words == argv && judged.directories.iter().all(|directory| cwd == Path::new(directory.encoded()))
            }
            _ => false,
        };
        argv.first().is_some_and(|name| base_name(name) == base_name(program))
            && self.analysis.parts.iter().any(|part| is_same(part))
    }

    /// The words as an agent would have typed them. The kernel goes by the file, whatever the first word says.
    fn as_typed<'a>(&self, program: &'a str, argv: &[&'a str]) -> Vec<&'a str> {
        let is_bare_name = argv.first().is_some_and(|name| *name == base_name(program));
        let is_installed = is_bare_name && !self.site.in_workspace_or_temp(program);
        let first = if is_installed { base_name(program) } else { program };
        [first].into_iter().chain(argv.iter().skip(1).copied()).collect()
    }

    /// Tries the deny and ask rules on effects that the profile and undo do not cover.
    fn find_objection(&self, starting: &Starting) -> Result<(), Stop> {
        let Starting { argv, request, site, analysis } = starting;
        let (policy, lists) = (self.context.policy, built_in::confinement());
        let context = MatchContext::new(policy, request, site);
        if analysis.invocations().next().is_some_and(|it| needs_of(it, &policy.catalog).contains(&&Need::Unconfined)) {
            return Err(Stop::cannot_be_confined(argv));
        }
        let is_ordinary = || {
            let words: Vec<&str> =
                argv.iter().take(1).map(|program| base_name(program)).chain(argv.iter().skip(1).copied()).collect();
            lists.ordinary_commands.strs().any(|command| wildcard::matches(command, &words.join(" ")))
        };
        // The files that it names are judged when it touches them, and a script's commands when they start.
        let commands = analysis.parts.iter().filter(|part| part.scrutiny != Scrutiny::Script);
        for part in commands.filter(|part| matches!(part.action, Action::Run(_))) {
            let heeds = |objection: &Objection| {
                let is_covered = || lists.covered_commands.strs().any(|id| wildcard::matches(id, objection.rule.id()));
                let is_lifted = self.lifts_asks && objection.decision == Decision::Ask && !objection.is_managed;
                !is_lifted && !(objection.is_built_in && (is_covered() || is_ordinary() || self.is_scratch_git(part)))
            };
            if let Some(objection) = context.objection(part, heeds) {
                return Err(Stop::command_by_rule(argv, &objection));
            }
        }
        Ok(())
    }

    /// In a command with several levels each program is judged as if the agent had typed it. Sealed code can start only
    /// what is allowed, and what passes its seal on to the programs that it starts in turn.
    fn own_level(&self, actor: &Actor, starting: &Starting, passes_seal_on: bool) -> Result<Option<Level>, Stop> {
        let Starting { argv, request, site, analysis } = starting;
        let verdict = self.context.policy.judge_analysis(analysis, request, site, JudgingMode::Direct);
        let own = allowed_level(&verdict);
        if actor.level == Level::Work {
            // What the project's code starts stays at its level, unless a user's rule frees it.
            return Ok(own.filter(|level| *level == Level::None));
        }
        if own != Some(Level::Sealed) && self.level_of_script(starting, own.is_some()) == Some(Level::Sealed) {
            return Ok(Some(Level::Sealed));
        }
        let runs_launcher = || {
            analysis
                .invocations()
                .filter_map(|it| it.script.as_ref())
                .any(|script| self.is_launcher(script.real.encoded()))
        };
        let asks_only_about_files = || {
            let passes = |judged: &JudgedPart| judged.ruling.decision == Decision::Allow || judged.ruling.rests_on_seal;
            verdict.parts.iter().all(|judged| passes(judged) || self.is_left_to_seal(&judged.part))
        };
        match own {
            Some(level) => Ok(Some(level)),
            None if passes_seal_on || runs_launcher() || (!verdict.parts.is_empty() && asks_only_about_files()) => {
                Ok(Some(Level::Sealed))
            }
            None => Err(Stop::command_not_allowed(argv, &verdict.ruling)),
        }
    }

    /// The level of the program that an interpreter's script stands for. `npx tsx -e …` arrives here again as
    /// `node /usr/bin/npx tsx -e …`, and then as `node node_modules/.bin/tsx -e …`, which must not pass for the project's code.
    fn level_of_script(&self, Starting { argv, site, analysis, .. }: &Starting, is_allowed: bool) -> Option<Level> {
        let script = analysis.invocations().next()?.script.as_ref()?;
        let is_script = |word: &&str| script.names().any(|name| name.base_name() == base_name(word));
        let position = argv.iter().position(is_script).filter(|position| *position > 0)?;
        let (path, arguments) = argv.get(position..)?.split_first()?;
        let package = path.rsplit_once("node_modules/").and_then(|(_, inside)| inside.split('/').next());
        let program = package.filter(|name| !name.starts_with(['.', '@'])).unwrap_or(path);
        let (argv, policy) = ([&[program], arguments].concat(), self.context.policy);
        let request = Request::shell(&Request::quoted(&argv));
        let analysis = policy.analyse_argv(&argv, site);
        // `python3 app.py` is allowed as the project's code, though a rule on unknown programs would take `app.py` for one.
        if is_allowed && analysis.invocations().next().is_some_and(|it| it.script.is_none() && is_unknown_program(it)) {
            return None;
        }
        allowed_level(&policy.judge_analysis(&analysis, &request, site, JudgingMode::Direct))
    }

    /// Whether the part is a file that can be judged when the program touches it.
    fn is_left_to_seal(&self, part: &Part) -> bool {
        let Action::File(file) = &part.action else { return false };
        if file.access == Access::Read {
            // Not every read is an open of that path: `git show HEAD:.env`.
            let path = file.path.real.known().map(Path::new);
            return path.is_some_and(|path| self.allowances.reads.iter().any(|root| root == path));
        }
        // A tree goes file by file, which a user's rule on whole trees would not see.
        !file.recursive || self.context.objection(part, |objection| !objection.is_built_in).is_none()
    }

    fn is_launcher(&self, program: &str) -> bool {
        built_in::confinement().launchers.strs().any(|glob| Glob::new(glob, false).covers(program, self.site))
    }
}

/// `None` if the command is not allowed.
fn allowed_level(verdict: &Verdict) -> Option<Level> {
    let strictest = verdict.parts.iter().filter_map(|judged| judged.ruling.confine).max();
    (verdict.decision() == Decision::Allow).then(|| strictest.unwrap_or(Level::Work))
}

fn is_same_command(allowed: &[String], argv: &[&str]) -> bool {
    let (Some((name, arguments)), Some((program, given))) = (allowed.split_first(), argv.split_first()) else {
        return false;
    };
    base_name(name) == base_name(program) && arguments == given
}
