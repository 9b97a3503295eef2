//! Shell code that is found inside the text: the strings of `eval` and `bash -c`, backticks and here-docs.

use std::mem;
use std::rc::Rc;

use super::reader::{Place, Reader, Snippet};
use super::state::State;
use crate::analysis::syntax::{self, Span};
use crate::model::parts::Scrutiny;
use crate::model::text::{Hole, Text};
use crate::model::word::Word;

impl Reader<'_> {
    /// Parses and reads the current source.
    pub fn whole_source(&mut self) -> State {
        let text = Rc::clone(&self.source.text);
        self.budget.spend(text.len());
        let parsed = syntax::parse_in(self.source.dialect, &text);
        let failed = self.list(&parsed.tree);
        self.doubt(parsed.doubt);
        failed
    }

    /// The source for `text`, which was found at `span` of the current one.
    pub fn inner_source(&self, text: &str, span: &Span, scrutiny: Scrutiny) -> Snippet {
        let outer = self.source.in_command(span);
        let place = match (&self.source.place, self.source.typed(span).find(text)) {
            (Place::At(_), Some(offset)) => Place::At(outer.start + offset),
            _ => Place::Within(outer),
        };
        Snippet {
            text: text.into(),
            place,
            dialect: self.source.dialect,
            scrutiny: scrutiny.min(self.source.scrutiny),
            recipe: self.source.recipe.clone(),
        }
    }

    pub fn in_source<T>(&mut self, source: Snippet, step: impl FnOnce(&mut Self) -> T) -> T {
        let outer = mem::replace(&mut self.source, source);
        let result = step(self);
        self.source = outer;
        result
    }

    pub fn code_source(&self, code: &Word, span: &Span, scrutiny: Scrutiny) -> Snippet {
        // The names that a glob finds would be read as code.
        let text = code.text.encoded();
        let text =
            if code.globbed { text.replace(['*', '?', '['], &Hole::Name.mark().to_string()) } else { text.into() };
        self.inner_source(&text, span, scrutiny)
    }

    /// Reads `code` as this shell would run it.
    pub fn evaluate(&mut self, code: &Word, span: &Span, scrutiny: Scrutiny) -> State {
        if Text::new(code.text.encoded().trim_end()).is_any() {
            self.unknown(span, "the code that this runs is computed");
            self.print(&code.obscured());
            return self.state.clone();
        }
        self.in_source(self.code_source(code, span, scrutiny), Self::whole_source)
    }

    /// Takes a step in a new shell, which has these arguments and is sure of only the `exported` variables.
    pub fn in_new_shell(&mut self, args: &[Word], exported: &[String], step: impl FnOnce(&mut Self) -> State) {
        self.in_subshell(|reader| {
            let parent = reader.state.clone();
            reader.state.forget();
            exported.iter().for_each(|name| reader.state.restore(name, &parent));
            reader.state.restore("IFS", &State { variables: Rc::default(), ..parent });
            reader.set_arguments(args);
            step(reader)
        });
    }
}
