//! Lists, pipelines and simple commands.

use std::rc::Rc;

use super::words::Mode;
use super::{Assignment, Chain, Command, Connector, Form, List, Parser, Piece, Pipeline, WrittenWord};

/// Builtins whose arguments may be array assignments.
const DECLARERS: [&str; 5] = ["declare", "export", "local", "readonly", "typeset"];

impl Parser<'_> {
    /// Reads commands up to whatever cannot start one.
    pub fn list(&mut self) -> List {
        let mut chains = Vec::new();
        loop {
            self.skip_lines();
            if self.at_list_end() {
                return chains;
            }
            let mut chain = self.chain();
            chain.background = self.eat("&");
            if self.after_here_doc && self.sees(";") {
                self.doubt("bash 5.2 can lose a `;` after a here-doc in a substitution, and join two commands");
            }
            let separated = chain.background || self.peek() == Some(b'\n') || (!self.at_arm_end() && self.eat(";"));
            chains.push(chain);
            if !separated {
                return chains;
            }
        }
    }

    pub fn nonempty_list(&mut self) -> List {
        let list = self.list();
        if list.is_empty() {
            self.unexpected();
        }
        list
    }

    fn at_list_end(&mut self) -> bool {
        matches!(self.peek(), None | Some(b')'))
            || self.at_arm_end()
            || matches!(self.keyword(), Some("}" | "do" | "done" | "elif" | "else" | "esac" | "fi" | "then"))
    }

    fn at_arm_end(&mut self) -> bool {
        self.sees(";;") || self.sees(";&")
    }

    fn chain(&mut self) -> Chain {
        let mut chain = Chain { first: self.pipeline(), rest: Vec::new(), background: false };
        while let Some(operator) = self.eat_any(&["&&", "||"]) {
            self.skip_lines();
            chain.rest.push((if operator == "&&" { Connector::And } else { Connector::Or }, self.pipeline()));
        }
        chain
    }

    fn pipeline(&mut self) -> Pipeline {
        let mut negated = false;
        loop {
            if self.eat_word("!") {
                negated = !negated;
            } else if self.eat_word("time") {
                for option in ["-p", "--"] {
                    self.skip_blanks();
                    self.eat_word(option);
                }
            } else {
                break;
            }
            self.skip_blanks();
        }
        let mut commands = vec![self.command()];
        while !self.sees("||") && self.eat_any(&["|&", "|"]).is_some() {
            self.skip_lines();
            commands.push(self.command());
        }
        Pipeline { negated, commands }
    }

    /// Reads a command and the blanks after it.
    pub fn command(&mut self) -> Command {
        self.nested(|parser| parser.compound_command().unwrap_or_else(|| parser.simple_command()))
    }

    fn simple_command(&mut self) -> Command {
        let mut span = self.span_from(self.at);
        let (mut assignments, mut words, mut redirects) = (Vec::new(), Vec::<WrittenWord>::new(), Vec::new());
        loop {
            if let Some(redirect) = self.redirect() {
                redirects.push(redirect);
            } else if self.at_word_end() {
                break;
            } else if let Some(assignment) = words.is_empty().then(|| self.assignment()).flatten() {
                assignments.push(assignment);
            } else {
                let declares = words.first().and_then(WrittenWord::bare).is_some_and(|name| DECLARERS.contains(&name));
                words.push(self.argument(declares));
            }
            span.end = self.at;
            self.skip_blanks();
        }
        if let ([], [name], []) = (assignments.as_slice(), words.as_slice(), redirects.as_slice())
            && let Some(name) = name.bare()
            && self.sees("(")
        {
            let form = self.function(name.into());
            return Command { span: self.span_from(span.start), form, redirects };
        }
        if span.is_empty() {
            self.unexpected();
        }
        Command { span, form: Form::Simple { assignments, words }, redirects }
    }

    fn argument(&mut self, declares: bool) -> WrittenWord {
        let mut word = self.word(Mode::Plain);
        if declares && word.bare().is_some_and(|text| text.ends_with('=')) && self.sees("(") {
            word.pieces.push(self.array());
            word.span.end = self.at;
        }
        word
    }

    /// Reads what follows a function's name.
    pub fn function(&mut self, name: String) -> Form {
        self.skip_blanks();
        let empty_parentheses = |parser: &mut Self| {
            parser.eat("(") && {
                parser.skip_blanks();
                parser.eat(")")
            }
        };
        if self.look(empty_parentheses) {
            empty_parentheses(self);
        } else if self.sees("(") {
            self.unexpected();
        }
        self.skip_lines();
        let body = self.nested(Self::compound_command).unwrap_or_else(|| {
            self.unexpected();
            self.simple_command()
        });
        Form::Function { name, body: Rc::new(body) }
    }

    fn assignment(&mut self) -> Option<Assignment> {
        self.look(|parser| parser.take_name().and_then(|_| parser.eat_any(&["=", "+=", "["])))?;
        let start = self.at;
        let name = self.take_name()?;
        let subscript = self.subscript();
        let operator = self.eat_any(&["=", "+="]);
        if operator.is_none() {
            self.fail("a command's name holds `[`");
        }
        let value = if self.sees("(") { vec![self.array()] } else { self.pieces(Mode::Plain) };
        Some(Assignment { span: self.span_from(start), name, subscript, appends: operator == Some("+="), value })
    }

    fn array(&mut self) -> Piece {
        self.expect("(");
        if !self.here_docs.is_empty() {
            self.doubt("an array follows a here-doc on its line");
        }
        let mut elements = Vec::new();
        self.skip_lines();
        while !self.at_word_end() {
            let subscript = self.subscript();
            if subscript.is_some() && self.eat_any(&["=", "+="]).is_none() {
                self.doubt("an array element starts with `[`");
            }
            elements.push((subscript, self.word(Mode::Plain)));
            self.skip_lines();
        }
        self.expect(")");
        if !self.at_word_end() {
            self.fail("text follows an array");
        }
        Piece::Array(elements)
    }
}
