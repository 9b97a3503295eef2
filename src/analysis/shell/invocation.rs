//! What the rules get to see of a command.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::Path;

use super::expansion::PIPE_PATH;
use super::launch::Launch;
use super::reader::Reader;
use crate::analysis::programs::{Effect, Meaning, addresses, environment};
use crate::model::parts::{FilePath, Invocation, Scrutiny, Spelling};
use crate::model::site::is_within;
use crate::model::text::{Text, TextBuf};
use crate::model::word::{Origin, Word};

impl Reader<'_> {
    pub fn is_installed(&self, program: &Text) -> bool {
        let Some((folder, _)) = program.rsplit_once('/') else { return true };
        let folders = self.locate(&Word::new(TextBuf::from(folder) + "/"), true);
        folders.iter().all(|folder| environment::is_program_folder(&folder.real, self.site))
    }

    pub fn invocation(&mut self, launch: &Launch, meaning: &Meaning, installed: bool) -> Invocation {
        let words: Vec<TextBuf> = launch.words.iter().map(|word| word.text.clone()).collect();
        let mut input = Word::clone(&self.input);
        launch.words.iter().for_each(|word| input.add_origins(&word.origins));
        let spellings = spellings(launch, &words, meaning, installed);
        self.budget.spend(input.text.len() + spellings.iter().map(|spelling| spelling.text.len()).sum::<usize>());
        let mut possible = Vec::new();
        if !meaning.neutral && self.source.scrutiny != Scrutiny::Script {
            possible = self.unexplained_paths(launch, meaning);
            possible.extend(self.guarded_files_reached(meaning));
        }
        Invocation {
            possible,
            unvouched: meaning
                .unvouched
                .clone()
                .or_else(|| self.downloaded_code(launch, meaning))
                .or_else(|| self.namesake_of_zsh_builtin(launch, meaning)),
            words,
            program: meaning.program.clone(),
            installed,
            operands: meaning.operands.clone(),
            flags: meaning.flags.clone(),
            spellings,
            assignments: launch.assigned.all.clone(),
            directories: self.state.directories.iter().map(|directory| directory.real.clone()).collect(),
            reaches_out: !meaning.writer && !meaning.neutral && self.reaches_out(launch, meaning),
            script: self.script_of(meaning),
            task: None,
            is_followed: meaning.neutral,
            recursive: meaning.recursive,
            input,
            code_from: self.code_origins(launch, meaning),
            database: meaning.database.map(|kind| self.database(kind, launch, meaning)),
            names_only_own_jobs: meaning.program == "kill" && super::jobs::are_own(&launch.words),
            runs_inline_code: runs_inline_code(meaning),
            open_flags: meaning.open_flags,
            caveat: launch.caveat.clone(),
            seal_covers_caveat: !meaning.has_lasting_caveat,
            has_doubtful_wrapper: false,
            unsafe_assignment: launch.assigned.caveat(),
            paths: Vec::new(),
            switches: Vec::new(),
        }
    }

    /// Whether the command is pointed at something beyond the workspace: `pytest ../other`, `make -f /srv/app/Makefile`.
    fn reaches_out(&self, launch: &Launch, meaning: &Meaning) -> bool {
        let has_own_part =
            |effect: &Effect| !matches!(effect, Effect::Path(_) | Effect::Command { .. } | Effect::Unexplained { .. });
        let described = || meaning.effects.iter().filter(|(_, effect)| has_own_part(effect)).map(|(at, _)| *at);
        let described = LazyCell::new(|| described().collect::<HashSet<_>>());
        let is_outside = |path: &FilePath| {
            let folder = path.real.rsplit_once('/').map_or(Text::new("/"), |(folder, _)| folder);
            !self.site.in_workspace_or_temp(&path.real) && !environment::is_program_folder(folder, self.site)
        };
        let names_other_project = meaning.effects.iter().any(|(_, effect)| match effect {
            Effect::Path(path) => addresses::is_download(&path.text) || self.is_foreign_from_root(path),
            _ => false,
        });
        // The paths in a wrapped command may be a container's, and an option's text may be a message.
        let wraps = meaning.effects.iter().any(|(_, effect)| matches!(effect, Effect::Command { .. }));
        let operands = LazyCell::new(|| meaning.operands.iter().map(|operand| &operand.text).collect::<HashSet<_>>());
        names_other_project
            || launch.words.iter().enumerate().skip(1).any(|(at, word)| {
                let value = word.text.split_once('=').map_or(&*word.text, |(_, value)| value);
                let may_lead_out = is_within(value, &self.site.home) || value.split('/').any(|name| name == "..");
                if !may_lead_out && value.starts_with('/') && !wraps && operands.contains(&word.text) {
                    return !described.contains(&at) && self.is_foreign_from_root(&word.with_text(value));
                }
                may_lead_out
                    && !described.contains(&at)
                    && self.locate(&word.with_text(value), true).iter().any(is_outside)
            })
    }

    /// A URL or a package is never the project's script, although it reads like a path below the working directory.
    fn downloaded_code(&self, launch: &Launch, meaning: &Meaning) -> Option<String> {
        let is_downloaded = |(at, effect): &(usize, Effect)| match effect {
            Effect::Script { path, .. } => {
                addresses::is_download(&path.text)
                    || (*at == 0 && launch.may_be_package && self.is_missing_package(path))
            }
            _ => false,
        };
        let reason = "what this runs is downloaded, and is not the project's own code";
        meaning.effects.iter().any(is_downloaded).then(|| reason.into())
    }

    /// Whether npx would fetch `name`: `user/repo` from GitHub, or `@scope/tool` if the project has not installed it.
    fn is_missing_package(&self, name: &Word) -> bool {
        if !name.text.starts_with('@') {
            return !name.text.starts_with(['.', '/']) && name.text.split('/').count() == 2;
        }
        let is_installed_above = |directory: &str| {
            let mut folders = Path::new(directory).ancestors().filter_map(Path::to_str);
            folders.any(|folder| self.site.kind_at(TextBuf::from(folder) + "/node_modules/" + &name.text).is_some())
        };
        let mut directories = self.state.directories.iter().filter_map(|directory| directory.real.known());
        self.site.disk().shows(&self.site.cwd) && !directories.any(is_installed_above)
    }

    /// The file that the command runs. Of several candidates, one outside the workspace is the one that matters.
    fn script_of(&self, meaning: &Meaning) -> Option<FilePath> {
        let located = meaning.effects.iter().flat_map(|(_, effect)| match effect {
            Effect::Script { path, .. } => self.locate(path, true),
            _ => Vec::new(),
        });
        located.max_by_key(|path| !self.site.in_workspace(&path.real))
    }

    fn code_origins(&self, launch: &Launch, meaning: &Meaning) -> Vec<Origin> {
        let mut code = Word::default();
        let code_words = if meaning.program == "eval" { launch.words.len() } else { 1 };
        launch.words.iter().take(code_words).for_each(|word| code.add_origins(&word.origins));
        for (_, effect) in &meaning.effects {
            match effect {
                Effect::Code(word) | Effect::Shell { code: word, .. } => code.add_origins(&word.origins),
                Effect::RunsInput { .. } => code.add_origins(&self.input.origins),
                Effect::Script { path, .. } if path.text == PIPE_PATH => code.add_origins(&path.origins),
                Effect::Script { path, .. } => code.add_origins(&self.files.content_origins(&self.locate(path, true))),
                _ => {}
            }
        }
        code.origins
    }
}

fn runs_inline_code(meaning: &Meaning) -> bool {
    let is_code = |effect: &Effect| matches!(effect, Effect::Code(_) | Effect::RunsInput { shell: false });
    meaning.has_unread_script || meaning.effects.iter().any(|(_, effect)| is_code(effect))
}

fn spellings(launch: &Launch, words: &[TextBuf], meaning: &Meaning, installed: bool) -> Vec<Spelling> {
    // A blank in the program's name would let it pass for another program with an argument.
    let Some((program, args)) = words.split_first().filter(|(program, _)| !program.contains([' ', '\t'])) else {
        return Vec::new();
    };
    let spell = |program: &Text, args: &[TextBuf]| {
        TextBuf::join([program].into_iter().chain(args.iter().map(|arg| &**arg)), " ")
    };
    let mut own = vec![spell(program, args)];
    let name = if installed { program.base_name() } else { program };
    own.extend((*name != **program).then(|| spell(name, args)));
    let with_options = own.len();
    own.extend(meaning.past_globals.and_then(|at| words.get(at..)).map(|args| spell(name, args)));
    let mut spellings = Vec::new();
    for outermost in (0..=launch.wrappers.len()).rev() {
        let before_program = launch.assigned.unsafe_ones.iter().chain(launch.wrappers.iter().skip(outermost));
        let prefix = before_program.fold(TextBuf::default(), |prefix, text| prefix + text + " ");
        let skips_move = launch.is_moved && outermost > 0;
        spellings.extend(own.iter().enumerate().map(|(position, own)| Spelling {
            text: prefix.clone() + own,
            wrapper_length: prefix.len(),
            skips_options: skips_move || position >= with_options,
        }));
    }
    spellings
}
