//! What the shell knows of where a database client connects: its variables, and the wrappers around the client.

use super::launch::Launch;
use super::reader::Reader;
use crate::analysis::databases::{self, Client, WordList};
use crate::analysis::programs::Meaning;
use crate::model::parts::{Action, Database, Invocation};
use crate::model::schema::{DatabaseKind, DatabasePlace};
use crate::model::text::{Hole, Text, TextBuf};
use crate::model::word::Word;

impl Reader<'_> {
    pub fn database(&self, kind: DatabaseKind, launch: &Launch, meaning: &Meaning) -> Database {
        let (remote_wrappers, loaders) = (WordList::named("remote-wrappers"), WordList::named("environment-loaders"));
        let span = self.source.in_command(&launch.span);
        let (mut is_elsewhere, mut has_unseen_variables) = (false, false);
        for part in &self.parts {
            let Action::Run(earlier) = &part.action else { continue };
            let program = earlier.program.encoded();
            if part.span.start <= span.start && span.start < part.span.end {
                is_elsewhere |= remote_wrappers.has(program) || self.is_remote_engine(earlier);
                has_unseen_variables |= loaders.has(program);
            }
            let activates = earlier.script.as_ref().is_some_and(|script| script.real.ends_with("/bin/activate"));
            has_unseen_variables |= program == "source" && !activates;
        }
        let variable = |name: &str| {
            let assigned = launch.assigned.all.iter().rev().find_map(|text| text.strip_prefix(name)?.strip_prefix('='));
            match assigned {
                Some(value) => Some(value.into()),
                None if has_unseen_variables => Some(Hole::Any.into()),
                None => self.exported(name),
            }
        };
        let is_temporary = |file: &Text| {
            let paths = self.locate(&Word::new(file), true);
            !paths.is_empty()
                && paths.iter().all(|path| !path.real.is_computed() && self.site.temp_root_of(&path.real).is_some())
        };
        // Where the disk does not show the workspace, the file could be a link to any other.
        let is_in_workspace = |file: &Text| {
            let paths = self.locate(&Word::new(file), true);
            self.site.workspace.as_deref().is_some_and(|root| self.site.disk().shows(root))
                && !paths.is_empty()
                && !file.contains(['*', '?', '['])
                && paths.iter().all(|path| !path.real.has_holes() && self.site.in_workspace(&path.real))
        };
        let client = Client {
            kind,
            meaning,
            input: &self.input,
            site: self.site,
            variable: &variable,
            is_temporary: &is_temporary,
            is_in_workspace: &is_in_workspace,
        };
        let database = databases::used_by(&client);
        if is_elsewhere && database.place != DatabasePlace::Scratch {
            Database { place: DatabasePlace::Remote, ..database }
        } else {
            database
        }
    }

    fn exported(&self, name: &str) -> Option<TextBuf> {
        if self.state.variables.contains_key(name) {
            return Some(self.state.first(name).text);
        }
        self.site.variable(name).map(TextBuf::from)
    }

    /// Whether it is a container engine that is pointed at another machine, or at production.
    fn is_remote_engine(&self, wrapper: &Invocation) -> bool {
        let names_host = |name: &String| matches!(name.as_str(), "--host" | "--context" | "--remote" | "--connection");
        let is_remote = |name: &&str| self.exported(name).is_some_and(|value| !value.starts_with("unix:"));
        matches!(wrapper.program.encoded(), "docker" | "podman")
            && (wrapper.flags.iter().flat_map(|flag| &flag.names).any(names_host)
                || ["DOCKER_HOST", "DOCKER_CONTEXT"].iter().any(is_remote)
                || wrapper.words.iter().any(|word| databases::is_named_for_production(word.encoded())))
    }
}
