//! The recipes of the tasks that a command runs.

use std::rc::Rc;

use super::launch::Launch;
use super::reader::{Place, Reader, Snippet};
use super::state::{Directory, State};
use crate::analysis::programs::{Effect, Meaning, orders};
use crate::analysis::recipes::{self, Order, Plan, Planner, Step};
use crate::model::parts::{Access, Action, Part, Scrutiny};
use crate::model::recipe::{RecipeLine, TaskRun};
use crate::model::site::Dialect;
use crate::model::site::is_within;
use crate::model::text::Text;
use crate::model::word::Word;

impl Reader<'_> {
    /// What the command's tasks would run. `None` if it runs no task. `outside` is the state before its options applied.
    pub fn plan_tasks(&self, launch: &Launch, meaning: &Meaning, installed: bool, outside: &State) -> Option<Plan> {
        let tasks = self.catalog.find(meaning.program.encoded())?.1.tasks.as_ref()?;
        let (mut order, is_all) = orders::of(tasks, meaning, &launch.words, self.catalog)?;
        order.environment = self.environment_of(launch);
        let mut planner = Planner::new(self.site, self.budget, &self.files);
        planner.plan.has_gap = !is_all || !installed;
        // In `pnpm run build -C web` the `-C` is the script's, and pnpm stays where it is.
        let own_words = launch.words.len().saturating_sub(order.arguments.len());
        let stays = meaning.effects.iter().any(|(at, effect)| matches!(effect, Effect::Chdir(_)) && *at >= own_words);
        for directory in self.state.directories.iter().chain(outside.directories.iter().filter(|_| stays)) {
            let Some(folder) = directory
                .real
                .known()
                .filter(|folder| self.site.disk().shows(folder) || self.files.is_folder(&(*folder).into()))
            else {
                planner.note_gap();
                continue;
            };
            let order = Order { folder: folder.into(), ..order.clone() };
            planner.prefers_written = false;
            recipes::read(tasks.format, &order, &mut planner);
            if planner.plan.files.iter().any(|file| self.may_have_changed(file)) {
                planner.prefers_written = true;
                planner.note_gap();
                recipes::read(tasks.format, &order, &mut planner);
            }
        }
        if let Some(line) = self.source.recipe.as_ref().filter(|_| !tasks.prefixes.is_empty()) {
            // What has no prefix in `concurrently "npm:api" "tsc -w"` is shell text.
            let commands = meaning.operands.iter().map(|operand| operand.text.encoded());
            for code in commands.filter(|code| !tasks.prefixes.strs().any(|prefix| code.starts_with(prefix))) {
                let outer = self.open_steps.last().cloned().unwrap_or_default();
                planner.add(Step {
                    task: format!("{} ({})", line.task, meaning.program.shown()),
                    code: code.into(),
                    ..outer
                });
            }
        }
        Some(planner.plan)
    }

    /// The variables that the text itself gives the runner: `OUT=x make`, or `export OUT=x; make`.
    fn environment_of(&self, launch: &Launch) -> Vec<(String, String)> {
        self.budget.spend(self.parts.len());
        let exports = self.parts.iter().filter_map(|part| match &part.action {
            Action::Run(invocation) if invocation.program == "export" => Some(&invocation.assignments),
            _ => None,
        });
        let exported = exports.flatten().filter_map(|assignment| assignment.encoded().split('=').next());
        let names = ["HOME"].into_iter().chain(exported).chain(launch.assigned.names.iter().map(String::as_str));
        let variables = names.map(|name| (name.to_owned(), self.state.first(name).text.encoded().to_owned()));
        variables.take_while(|(_, value)| self.budget.spend(value.len())).collect()
    }

    /// Whether an earlier part writes the file, as in `cp other.mk Makefile && make`.
    fn may_have_changed(&self, path: &str) -> bool {
        let changes = |part: &Part| match &part.action {
            Action::File(file) => file.access != Access::Read && is_within(path, &file.path.real),
            _ => false,
        };
        self.budget.spend(self.parts.len()) && self.parts.iter().any(changes)
    }

    /// Reads the steps, and notes them in the runner's part.
    pub fn run_tasks(&mut self, launch: &Launch, plan: Plan, part: usize) {
        let first = self.parts.len();
        let mut has_gap = plan.has_gap;
        for step in &plan.steps {
            let is_same = |open: &Step| (&open.file, open.line, &open.task) == (&step.file, step.line, &step.task);
            if self.open_steps.iter().any(is_same) {
                // It may come round with other arguments.
                has_gap |= !self.open_steps.contains(step);
                continue;
            }
            self.open_steps.push(step.clone());
            self.nested(|reader| reader.step(launch, step, part));
            self.open_steps.pop();
        }
        let files = plan.files.iter().map(Into::into).collect();
        let task = TaskRun { files, parts: first..self.parts.len(), is_whole: !has_gap, bad_line: plan.bad_line };
        if let Some(Action::Run(invocation)) = self.parts.get_mut(part).map(|part| &mut part.action) {
            invocation.task = Some(task);
        }
    }

    fn step(&mut self, launch: &Launch, step: &Step, part: usize) {
        let line = RecipeLine {
            task: Text::new(&step.task).shown(),
            file: recipes::from_workspace(&step.file, self.site).into(),
            line: step.line,
            text: Text::new(step.written.trim()).shown(),
            runner: self.source.recipe.as_ref().map_or(part, |outer| outer.runner),
        };
        let place = Place::Within(self.source.in_command(&launch.span));
        let source = Snippet {
            text: step.code.as_str().into(),
            place,
            dialect: Dialect::Bash,
            scrutiny: Scrutiny::Script,
            recipe: Some(Rc::new(line)),
        };
        let args: Vec<Word> = [Word::new("sh")].into_iter().chain(step.arguments.iter().map(Word::new)).collect();
        self.in_new_shell(&args, &launch.assigned.names, |reader| {
            let folder = Directory { real: (&step.folder).into(), logical: (&step.folder).into() };
            reader.state.directories = [if folder.real.is_computed() { Directory::unknown() } else { folder }].into();
            reader.in_source(source, Self::whole_source)
        });
    }
}
