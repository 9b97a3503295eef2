//! Commands that start with a reserved word or a parenthesis.

use super::words::Mode;
use super::{Arm, Command, Form, List, Parser, WrittenWord};

impl Parser<'_> {
    pub fn compound_command(&mut self) -> Option<Command> {
        let start = self.at;
        let form = match self.keyword() {
            // After a pipe, `time` is the program of that name.
            None | Some("time") if self.peek() != Some(b'(') => return None,
            None => self.parenthesized(),
            Some(keyword) => self.reserved(keyword),
        };
        let mut command = Command { span: self.span_from(start), form, redirects: Vec::new() };
        self.skip_blanks();
        while let Some(redirect) = self.redirect() {
            command.span.end = self.at;
            command.redirects.push(redirect);
            self.skip_blanks();
        }
        Some(command)
    }

    fn parenthesized(&mut self) -> Form {
        if let Some(expression) = self.double_parentheses() {
            return Form::Arithmetic(expression);
        }
        self.expect("(");
        let body = self.nonempty_list();
        self.expect(")");
        Form::Subshell(body)
    }

    fn reserved(&mut self, keyword: &str) -> Form {
        let rule: fn(&mut Self) -> Form = match keyword {
            "{" => |parser| Form::Group(parser.list_until("}")),
            "[[" => Self::test,
            "case" => Self::case,
            "coproc" => Self::coprocess,
            "for" => |parser| parser.for_loop(false),
            "function" => Self::named_function,
            "if" => Self::conditional,
            "select" => |parser| parser.for_loop(true),
            "until" | "while" => {
                |parser| Form::While { condition: parser.list_until("do"), body: parser.list_until("done") }
            }
            _ => {
                self.unexpected();
                return Form::Group(Vec::new());
            }
        };
        self.expect_word(keyword);
        self.skip_blanks();
        rule(self)
    }

    fn list_until(&mut self, closer: &str) -> List {
        let list = self.nonempty_list();
        self.expect_word(closer);
        list
    }

    fn conditional(&mut self) -> Form {
        let mut branches = vec![(self.list_until("then"), self.nonempty_list())];
        while self.eat_word("elif") {
            branches.push((self.list_until("then"), self.nonempty_list()));
        }
        let otherwise = if self.eat_word("else") { self.nonempty_list() } else { Vec::new() };
        self.expect_word("fi");
        Form::If { branches, otherwise }
    }

    fn for_loop(&mut self, select: bool) -> Form {
        if let Some(header) = self.double_parentheses() {
            return Form::ArithmeticFor { header, body: self.loop_body() };
        }
        let name = self.take_name().unwrap_or_default();
        if name.is_empty() || !self.at_word_end() {
            self.unexpected();
        }
        self.skip_lines();
        let words = self.eat_word("in").then(|| {
            let mut words = Vec::new();
            self.skip_blanks();
            while !self.at_word_end() {
                words.push(self.word(Mode::Plain));
                self.skip_blanks();
            }
            words
        });
        Form::For { name, words, body: self.loop_body(), select }
    }

    fn loop_body(&mut self) -> List {
        self.skip_blanks();
        self.eat(";");
        self.skip_lines();
        if self.eat_word("{") {
            return self.list_until("}");
        }
        self.expect_word("do");
        self.list_until("done")
    }

    fn case(&mut self) -> Form {
        let subject = self.required_word(Mode::Plain);
        self.skip_lines();
        self.expect_word("in");
        let mut arms = Vec::new();
        loop {
            self.skip_lines();
            if self.peek().is_none() || self.keyword() == Some("esac") {
                break;
            }
            let (patterns, body) = (self.case_patterns(), self.list());
            arms.push(Arm { patterns, body, goes_on: self.sees(";&") || self.sees(";;&") });
            if self.eat_any(&[";;&", ";;", ";&"]).is_none() {
                break;
            }
        }
        self.expect_word("esac");
        Form::Case { subject, arms }
    }

    fn case_patterns(&mut self) -> Vec<WrittenWord> {
        self.eat("(");
        let mut patterns = Vec::new();
        loop {
            self.skip_blanks();
            patterns.push(self.required_word(Mode::Plain));
            self.skip_blanks();
            if !self.eat("|") {
                self.expect(")");
                return patterns;
            }
        }
    }

    fn test(&mut self) -> Form {
        let mut words: Vec<WrittenWord> = Vec::new();
        loop {
            self.skip_lines();
            let mode = match words.last().and_then(WrittenWord::bare) {
                Some("=~") => Mode::Regex,
                _ => Mode::Pattern,
            };
            if self.eat_word("]]") {
                return Form::Test(words);
            } else if !self.at_word_end() || (mode == Mode::Regex && self.sees("(")) {
                words.push(self.word(mode));
            } else if self.eat_any(&["&&", "||", "(", ")", "<", ">"]).is_none() {
                self.unexpected();
                return Form::Test(words);
            }
        }
    }

    fn named_function(&mut self) -> Form {
        let name = self.required_word(Mode::Plain).bare().map(String::from);
        if name.is_none() {
            self.fail("a function's name is not plain text");
        }
        self.function(name.unwrap_or_default())
    }

    fn coprocess(&mut self) -> Form {
        let starts_compound = |parser: &mut Self| parser.keyword().is_some() || parser.sees("(");
        let name = |parser: &mut Self| {
            let found = parser.take_name().is_some() && parser.at_word_end();
            parser.skip_blanks();
            found
        };
        if !starts_compound(self) && self.look(|parser| name(parser) && starts_compound(parser)) {
            name(self);
            self.doubt("a coprocess sets a variable of its own name");
        }
        Form::Coprocess(Box::new(self.command()))
    }
}
