//! Redirections and the bodies of here-docs.

use std::cell::OnceCell;
use std::rc::Rc;

use super::words::Mode;
use super::{HereDoc, Parser, Redirect, Target};

const OPERATORS: [&str; 10] = ["<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">"];

pub struct PendingHereDoc {
    delimiter: String,
    strips_tabs: bool,
    expands: bool,
    body: Rc<OnceCell<HereDoc>>,
}

impl Parser<'_> {
    pub fn redirect(&mut self) -> Option<Redirect> {
        self.peek().filter(|first| matches!(first, b'<' | b'>' | b'&' | b'{' | b'0'..=b'9'))?;
        self.look(Self::redirect_operator)?;
        let start = self.at;
        let (descriptor, operator) = self.redirect_operator()?;
        self.doubt_in_zsh(|parser| parser.zsh_redirect(operator));
        self.skip_blanks();
        // Bash takes the dash as a token of its own, so `>&-x` closes the output and leaves the word `x`.
        if operator.ends_with('&') && self.look(|parser| parser.eat("-") && !parser.at_word_end()) {
            self.doubt("text follows the `-` that closes a descriptor");
        }
        let target = match operator {
            "<<" | "<<-" => self.here_doc(operator == "<<-"),
            "<<<" => Target::HereString(self.required_word(Mode::Plain)),
            "<" => Target::Read(self.required_word(Mode::Plain)),
            "<&" => Target::CopyInput(self.required_word(Mode::Plain)),
            ">&" => Target::CopyOutput(self.required_word(Mode::Plain)),
            "<>" => Target::ReadWrite(self.required_word(Mode::Plain)),
            ">>" | "&>>" => Target::Append(self.required_word(Mode::Plain)),
            _ => Target::Write(self.required_word(Mode::Plain)),
        };
        Some(Redirect { span: self.span_from(start), descriptor, target })
    }

    fn redirect_operator(&mut self) -> Option<(Option<String>, &'static str)> {
        if let Some(operator) = self.eat_any(&["&>>", "&>"]) {
            return Some((None, operator));
        }
        let descriptor = if self.eat("{") {
            self.take_name().filter(|_| self.eat("}"))?
        } else {
            // A number too large for a descriptor is an ordinary word.
            Some(self.take_token(|byte| byte.is_ascii_digit()))
                .filter(|digits| digits.is_empty() || digits.parse::<i32>().is_ok())?
        };
        if self.sees_process_substitution() {
            return None;
        }
        Some(((!descriptor.is_empty()).then_some(descriptor), self.eat_any(&OPERATORS)?))
    }

    fn here_doc(&mut self, strips_tabs: bool) -> Target {
        let word = self.required_word(Mode::Plain);
        let delimiter = word.literal().filter(|text| !text.contains(['\n', '\t']) && !text.is_empty());
        if delimiter.is_none() {
            self.fail("a here-doc's delimiter is not plain text");
        }
        self.after_here_doc = self.in_substitution;
        let body = Rc::new(OnceCell::new());
        let (delimiter, expands) = (delimiter.unwrap_or_default(), word.bare().is_some());
        self.here_docs.push(PendingHereDoc { delimiter, strips_tabs, expands, body: Rc::clone(&body) });
        Target::HereDoc(body)
    }

    /// Reads the bodies of the here-docs that the line just ended has opened.
    pub fn read_here_docs(&mut self) {
        for pending in std::mem::take(&mut self.here_docs) {
            let body = self.here_doc_body(&pending);
            pending.body.get_or_init(|| body);
        }
    }

    fn here_doc_body(&mut self, pending: &PendingHereDoc) -> HereDoc {
        let mut body = HereDoc { span: self.span_from(self.at), text: String::new(), expands: pending.expands };
        while !self.rest().is_empty() {
            let joined = self.here_doc_line(pending.expands);
            let line = if pending.strips_tabs { joined.trim_start_matches('\t') } else { &joined };
            if line == pending.delimiter {
                return body;
            }
            if self.in_substitution && line.starts_with(&pending.delimiter) && line.contains(')') {
                self.doubt("a here-doc's delimiter shares its line with `)`");
            }
            body.text.push_str(line);
            body.text.push('\n');
            body.span.end = self.at;
        }
        self.doubt(format!("the here-doc never reaches its delimiter `{}`", pending.delimiter));
        body
    }

    fn here_doc_line(&mut self, joins_lines: bool) -> String {
        let mut line = String::new();
        loop {
            let physical = self.take_while(|byte| byte != b'\n');
            line.push_str(physical);
            let backslashes = physical.bytes().rev().take_while(|byte| *byte == b'\\').count();
            if self.take_char().is_none() || !joins_lines || backslashes % 2 == 0 {
                return line;
            }
            line.pop();
        }
    }
}
