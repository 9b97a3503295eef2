//! Running a program: its own part, then the files, commands and scripts that its arguments name.

use super::assignments::Assigned;
use super::options::reshapes;
use super::reader::Reader;
use super::state::State;
use crate::analysis::programs::{self, Effect, Meaning};
use crate::analysis::syntax::Span;
use crate::base::limits;
use crate::model::parts::{Action, Flag, Invocation, Scrutiny, Standing};
use crate::model::text::{Text, TextBuf};
use crate::model::word::Word;

#[derive(Clone)]
pub struct Launch {
    pub words: Vec<Word>,
    /// The span of each word.
    pub spans: Vec<Span>,
    pub span: Span,
    pub assigned: Assigned,
    pub scrutiny: Scrutiny,
    /// The text of each neutral wrapper around it, outermost first.
    pub wrappers: Vec<TextBuf>,
    /// A caveat of one of those wrappers.
    pub caveat: Option<String>,
    /// The shell itself runs it, so that it can be a builtin.
    pub in_shell: bool,
    /// A runner such as npx starts it, so that a name with a slash is a package.
    pub may_be_package: bool,
    /// One of its wrappers changes the directory.
    pub is_moved: bool,
}

impl Launch {
    /// A command that stands in the text itself, under no wrapper.
    pub fn new(words: Vec<Word>, spans: Vec<Span>, span: Span) -> Self {
        let (assigned, wrappers) = (Assigned::exported(), Vec::new());
        let scrutiny = Scrutiny::Full;
        Self {
            words,
            spans,
            span,
            assigned,
            scrutiny,
            wrappers,
            caveat: None,
            in_shell: true,
            may_be_package: false,
            is_moved: false,
        }
    }

    pub fn span_of(&self, at: usize) -> &Span {
        self.spans.get(at).unwrap_or(&self.span)
    }
}

impl Reader<'_> {
    pub fn launch(&mut self, mut launch: Launch) -> State {
        let bytes = launch.words.iter().map(|word| word.text.len()).sum();
        let is_within_limits =
            self.budget.within(&limits::WORDS, launch.words.len()) && self.budget.within(&limits::ARGUMENTS, bytes);
        let Some(program) = launch.words.first().filter(|_| is_within_limits).cloned() else {
            return self.state.clone();
        };
        if program.known().is_none() {
            self.unknown(&launch.span, "the program's name is computed");
        }
        let mut meaning = self.interpret(&launch.words);
        let outside = self.state.clone();
        self.prepare(&mut launch, &meaning);
        self.add_options_from_variable(&mut meaning);
        if !self.budget.spend((launch.words.len() + meaning.flags.len() + meaning.effects.len()) * size_of::<Effect>())
        {
            return outside;
        }
        let installed = self.is_installed(&program.text);
        let plan = self.plan_tasks(&launch, &meaning, installed, &outside);
        // In `pnpm build` and `pdm run build`, the task's name would otherwise be taken for a program.
        let is_only_task = plan.as_ref().is_some_and(|plan| !plan.has_gap);
        meaning.neutral &= installed && !is_only_task;
        launch.in_shell &= !program.text.contains('/');
        if !installed {
            let args = launch.words.get(1..).unwrap_or_default().to_vec();
            meaning.effects.push((0, Effect::Script { path: program, args, shell: false }));
        }
        let has_doubtful_wrapper = launch.caveat.is_some();
        launch.caveat = launch.caveat.take().or(meaning.caveat.take());
        let is_peeled = meaning.neutral || (launch.in_shell && meaning.program == "eval");
        let invocation = Invocation { has_doubtful_wrapper, ..self.invocation(&launch, &meaning, installed) };
        let scrutiny = if is_peeled { Scrutiny::Covered } else { Scrutiny::Full };
        let part = self.add(&launch.span, scrutiny.min(launch.scrutiny), Action::Run(Box::new(invocation)));
        let printed = self.output(&launch.words, &meaning, installed);
        self.touch_files(&launch, &meaning, part, &printed);
        if launch.in_shell {
            self.check_zsh_builtin(&launch);
        }
        if launch.in_shell
            && let Some(failed) = self.builtin(&launch, part)
        {
            return failed;
        }
        if let Some(plan) = plan {
            self.run_tasks(&launch, plan, part);
        }
        if is_only_task {
            meaning.effects.retain(|(_, effect)| !matches!(effect, Effect::Command { .. } | Effect::Script { .. }));
        }
        let mut failed = self.run_inner(&launch, &meaning, part);
        if !meaning.neutral {
            self.print(&printed);
            failed = State { printed: outside.printed.clone(), ..self.state.clone() };
        }
        if !(launch.in_shell && stays_in_shell(&launch.words)) {
            self.state = State { printed: self.state.printed.take(), ..outside.clone() };
            failed = State { printed: failed.printed, ..outside };
        }
        failed
    }

    /// `python -m app` runs the project's own code if `app` is a package here, so it is read as `python -m app.__main__`.
    fn interpret(&self, words: &[Word]) -> Meaning {
        let meaning = programs::interpret(words, &self.input, self.catalog);
        let is_here = |name: &str| {
            let places = [name.into(), format!("{name}.py"), format!("src/{name}")];
            places.iter().any(|place| self.exists(&Word::new(place)))
        };
        let mut words = meaning.module.map(|_| words.to_vec()).unwrap_or_default();
        match meaning.module.and_then(|at| words.get_mut(at)).filter(|name| name.known().is_some_and(is_here)) {
            Some(name) => name.text.push(".__main__"),
            None => return meaning,
        }
        programs::interpret(&words, &self.input, self.catalog)
    }

    /// Applies the directory and the variables that a wrapper gives to everything else that it does.
    fn prepare(&mut self, launch: &mut Launch, meaning: &Meaning) {
        for (at, effect) in &meaning.effects {
            match effect {
                Effect::Chdir(folder) => self.state.directories = self.directories_after(folder, true),
                Effect::Assignment(word) => {
                    let (name, value) = word.text.split_once('=').unwrap_or((&word.text, Text::new("")));
                    let span = launch.span_of(*at).clone();
                    self.assign(name.encoded(), vec![word.with_text(value)], &span, &mut launch.assigned);
                }
                Effect::Unknown(reason) => self.unknown(&launch.span, reason),
                Effect::Exceeds(limit) => self.budget.exceed(limit),
                _ => {}
            }
        }
    }

    /// Lets the rules see `GOFLAGS=-mod=mod go list` as `go list -mod=mod`.
    fn add_options_from_variable(&self, meaning: &mut Meaning) {
        let Some(name) = &meaning.options_variable else { return };
        for option in self.state.first(name).text.split(' ').filter(|option| option.starts_with('-')) {
            let (name, value) = option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
            let names = ["-", "--"].map(|dashes| format!("{dashes}{}", name.encoded().trim_start_matches('-'))).into();
            meaning.flags.push(Flag { names, value: value.map(Into::into), is_global: false, standing: Standing::On });
        }
    }

    /// Reads the commands, shell text and scripts that the program runs.
    fn run_inner(&mut self, launch: &Launch, meaning: &Meaning, part: usize) -> State {
        let mut failed = self.state.clone();
        let exported = &launch.assigned.names;
        let scrutiny = |covered: bool| if covered { Scrutiny::Covered } else { launch.scrutiny };
        for (at, effect) in &meaning.effects {
            let span = launch.span_of(*at).start..launch.span.end;
            match effect {
                Effect::Command { words, covered } => {
                    failed = self.wrapped(launch, meaning, *at, words, scrutiny(*covered))
                }
                Effect::Shell { code, args, covered } => self.in_shell_of(meaning, |reader| {
                    reader.judge_shell_start(launch, meaning);
                    reader.in_new_shell(args, exported, |reader| reader.evaluate(code, &span, scrutiny(*covered)));
                }),
                Effect::RunsInput { shell: true } => self.in_shell_of(meaning, |reader| {
                    reader.judge_shell_start(launch, meaning);
                    reader.shell_on_input(launch);
                }),
                Effect::Script { path, args, .. } if launch.in_shell && meaning.program == "source" => {
                    self.source_script(path, args, &launch.span);
                }
                Effect::Script { path, args, shell } if *shell || *at == 0 => {
                    let is_read = self.run_script(launch, path, args, *shell);
                    if let Some(Action::Run(invocation)) = self.parts.get_mut(part).map(|part| &mut part.action) {
                        invocation.is_followed = is_read;
                    }
                }
                Effect::Script { path, args, .. } => {
                    // Deny rules know `python manage.py flush` as `manage.py flush`.
                    let name = path.with_text(path.text.base_name());
                    let is_no_shell = |name| self.catalog.find(name).is_none_or(|(_, own)| !own.shell);
                    if name.known().is_some_and(is_no_shell) || (name.text.is_computed() && !args.is_empty()) {
                        self.wrapped(launch, meaning, *at, &[&[name], args.as_slice()].concat(), Scrutiny::Covered);
                    }
                }
                _ => {}
            }
        }
        failed
    }

    fn wrapped(&mut self, outer: &Launch, meaning: &Meaning, at: usize, words: &[Word], scrutiny: Scrutiny) -> State {
        let last = outer.spans.len().saturating_sub(1);
        let spans: Vec<Span> = (at..at + words.len()).map(|at| outer.span_of(at.min(last)).clone()).collect();
        let span = outer.span_of(at).start..spans.last().map_or(outer.span.end, |last| last.end);
        let mut wrappers = if meaning.neutral { outer.wrappers.clone() } else { Vec::new() };
        wrappers.extend(meaning.neutral.then(|| Word::join(outer.words.iter().take(at), " ").text));
        let in_shell = outer.in_shell && stays_in_shell(&outer.words);
        let (assigned, caveat) = (outer.assigned.clone(), outer.caveat.clone().filter(|_| meaning.neutral));
        let may_be_package = meaning.runs_packages;
        let inner = Launch {
            words: words.to_vec(),
            spans,
            span,
            assigned,
            scrutiny,
            wrappers,
            caveat,
            in_shell,
            may_be_package,
            is_moved: outer.is_moved || meaning.effects.iter().any(|(_, effect)| matches!(effect, Effect::Chdir(_))),
        };
        self.budget.spend(size_of_val(words));
        self.nested(|reader| reader.launch(inner)).unwrap_or_else(|| self.state.clone())
    }

    /// A neutral shell needs no allow rule, unless it is started in a way that the commands inside do not show.
    fn judge_shell_start(&mut self, launch: &Launch, meaning: &Meaning) {
        let named = meaning.flags.iter().filter(|flag| flag.names.iter().any(|name| name.eq_ignore_ascii_case("-o")));
        let is_reshaping =
            |name: &Text| name.is_computed() || [true, false].iter().any(|on| reshapes(name.encoded(), *on));
        if meaning.neutral && named.filter_map(|flag| flag.value.as_deref()).any(is_reshaping) {
            self.unknown(&launch.span, "this option changes how the shell reads its text");
        }
        if meaning.program == "zsh" {
            self.check_zsh_start(meaning, &launch.span);
        }
        if meaning.neutral && (launch.caveat.is_some() || !launch.assigned.unsafe_ones.is_empty()) {
            let has_doubtful_wrapper = launch.caveat.is_some() && !launch.wrappers.is_empty();
            let invocation = Invocation { has_doubtful_wrapper, ..self.invocation(launch, meaning, true) };
            self.add(&launch.span, launch.scrutiny, Action::Run(Box::new(invocation)));
        }
    }
}

/// Whether the command runs what it is given in the shell itself.
fn stays_in_shell(words: &[Word]) -> bool {
    words.first().is_some_and(|first| ["builtin", "command", "source", "."].contains(&first.text.encoded()))
}
