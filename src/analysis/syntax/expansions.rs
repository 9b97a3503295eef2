//! What starts with `$` or a backtick.

use std::mem;

use super::quotes::Quoting;
use super::words::{is_special, push_bare, push_quoted};
use super::{List, Operation, Parameter, Parser, Piece, zsh};

const SPECIAL_PARAMETERS: &[u8] = b"@*#?-$!";

impl Parser<'_> {
    pub fn expansion(&mut self, quoting: Quoting, pieces: &mut Vec<Piece>) {
        let quoted = quoting != Quoting::None;
        self.count_node();
        if self.sees("`") {
            return pieces.push(self.backticks(quoting));
        }
        self.expect("$");
        if let Some(expression) = self.double_parentheses() {
            pieces.push(Piece::Arithmetic(expression));
        } else if self.eat("(") {
            pieces.push(Piece::Substitution { body: self.substitution(), quoted });
        } else if let Some(expression) = self.subscript() {
            pieces.push(Piece::Arithmetic(expression));
        } else if self.eat("{") {
            pieces.push(Piece::Parameter { parameter: Box::new(self.nested(|parser| parser.braced(quoted))), quoted });
        } else if let Some(name) = self.take_name().or_else(|| self.one_character_name()) {
            self.doubt_in_zsh(|parser| parser.zsh_suffix(&name));
            let parameter = Parameter { name, subscript: None, operation: Operation::Value };
            pieces.push(Piece::Parameter { parameter: Box::new(parameter), quoted });
        } else {
            self.doubt_in_zsh(Self::zsh_flags);
            if quoted { push_quoted(pieces, "$") } else { push_bare(pieces, "$") }
        }
    }

    /// Reads the rest of `$(…)` or `<(…)`, which has here-docs of its own.
    pub fn substitution(&mut self) -> List {
        let outer = (mem::take(&mut self.here_docs), mem::replace(&mut self.in_substitution, true));
        let after_here_doc = mem::take(&mut self.after_here_doc);
        let body = self.nested(Self::list);
        self.after_here_doc = after_here_doc;
        if !self.here_docs.is_empty() {
            self.doubt("a here-doc runs past the end of its substitution");
        }
        (self.here_docs, self.in_substitution) = outer;
        self.expect(")");
        body
    }

    fn backticks(&mut self, quoting: Quoting) -> Piece {
        let start = self.at;
        self.expect("`");
        let mut body = String::new();
        while self.peek().is_some_and(|byte| byte != b'`') {
            if !self.eat("\\") {
                body.push_str(self.take_while(|byte| byte != b'`' && byte != b'\\'));
                continue;
            }
            let escaped = self.take_char();
            match (escaped, quoting) {
                (Some('$' | '`' | '\\'), _) | (Some('"'), Quoting::Double) => {}
                (Some('"'), Quoting::Implied) => self.doubt("bash reads `\\\"` in these backticks in two ways"),
                _ => body.push('\\'),
            }
            body.extend(escaped);
        }
        self.close_quote("`");
        Piece::Backticks { body, span: self.span_from(start), quoted: quoting != Quoting::None }
    }

    /// Reads `((…))`. Consumes nothing if the parentheses turn out to open two subshells.
    pub fn double_parentheses(&mut self) -> Option<Vec<Piece>> {
        let start = self.at;
        self.eat("((").then_some(())?;
        let expression = self.arithmetic(b'(', b')');
        if self.eat(")") {
            return Some(expression);
        }
        // Going back more than once could take exponential time.
        if self.doubt.is_some() {
            self.unexpected();
            return Some(expression);
        }
        self.at = start;
        self.doubt("`((` opens two subshells here; put a space between the parentheses");
        None
    }

    pub fn subscript(&mut self) -> Option<Vec<Piece>> {
        self.eat("[").then(|| self.arithmetic(b'[', b']'))
    }

    /// Reads an expression and the bracket that closes it.
    fn arithmetic(&mut self, open: u8, close: u8) -> Vec<Piece> {
        self.nested(|parser| {
            let mut pieces = Vec::new();
            let mut depth = 1_usize;
            while let Some(byte) = parser.peek() {
                depth = depth + usize::from(byte == open) - usize::from(byte == close);
                if depth == 0 {
                    parser.at += 1;
                    return pieces;
                }
                parser.implied_quoted(byte, &mut pieces);
            }
            parser.unexpected();
            pieces
        })
    }

    /// Reads one item where bash uses quotes to find the end, and then expands as if within double quotes.
    fn implied_quoted(&mut self, byte: u8, pieces: &mut Vec<Piece>) {
        const LIVE: [char; 11] = ['$', '`', '"', '\\', '\'', '(', ')', '[', ']', '{', '}'];
        if self.eat("$'") {
            let text = self.ansi_c_quoted();
            if text.contains(LIVE) {
                self.doubt("bash expands this quoted text a second time");
            }
            return push_quoted(pieces, &text);
        }
        match byte {
            b'$' | b'`' => self.expansion(Quoting::Implied, pieces),
            b'\\' => self.quoted_escape("$`\\\"}", pieces),
            b'"' => {
                self.at += 1;
                self.double_quoted(pieces);
            }
            b'\'' => {
                self.at += 1;
                let text = self.take_while(|byte| !LIVE.contains(&char::from(byte)));
                if !self.eat("'") {
                    self.doubt("single quotes do not quote here");
                }
                push_quoted(pieces, &format!("'{text}'"));
            }
            _ => self.plain_run(pieces),
        }
    }

    /// Reads one character, and those after it that can neither start nor end anything.
    fn plain_run(&mut self, pieces: &mut Vec<Piece>) {
        push_bare(pieces, &String::from_iter(self.take_char()));
        push_bare(pieces, self.take_while(|byte| !is_special(byte) && !b"()[]{}<>".contains(&byte)));
    }

    fn one_character_name(&mut self) -> Option<String> {
        self.peek().filter(|byte| byte.is_ascii_digit() || SPECIAL_PARAMETERS.contains(byte))?;
        self.take_char().map(String::from)
    }

    fn parameter_name(&mut self) -> Option<String> {
        let digits = self.take_token(|byte| byte.is_ascii_digit());
        if digits.is_empty() { self.take_name().or_else(|| self.one_character_name()) } else { Some(digits) }
    }

    /// Reads the rest of `${…}`.
    fn braced(&mut self, quoted: bool) -> Parameter {
        let prefix = if self.sees("#}") || self.sees("!}") { None } else { self.eat_any(&["#", "!"]) };
        let name = self.parameter_name().unwrap_or_default();
        if name.is_empty() || (name == "$" && !self.sees("}")) {
            self.fail("syntax error: `${` is not followed by a name");
        }
        if prefix == Some("!") && self.eat_any(&["[@]}", "[*]}", "@}", "*}"]).is_some() {
            return Parameter { name, subscript: None, operation: Operation::Names };
        }
        if prefix == Some("!") && self.eat("}") {
            return Parameter { name, subscript: None, operation: Operation::Indirect };
        }
        if prefix == Some("!") {
            self.doubt("`${!name}` evaluates the variable's value, which can run code");
        }
        let subscript = self.subscript();
        if subscript.iter().flatten().filter_map(Piece::text).any(|text| text.contains('}')) {
            self.doubt("a subscript holds `}`");
        }
        let operation = if prefix == Some("#") { Operation::Length } else { self.operation(quoted) };
        self.expect("}");
        Parameter { name, subscript, operation }
    }

    fn operation(&mut self, quoted: bool) -> Operation {
        if let Some(operator) = self.eat_any(&[":-", ":=", ":?", ":+", "-", "=", "?", "+"]) {
            let (colon, operator) = (operator.len() == 2, operator.bytes().last().unwrap_or_default());
            let operand = self.operand(quoted);
            if !quoted && operator != b'?' {
                self.doubt_in_zsh(|_| zsh::operand_difference(&operand));
            }
            Operation::Fallback { operator, colon, operand }
        } else if let Some(operator) = self.eat_any(&["##", "#", "%%", "%"]) {
            let (suffix, longest) = (operator.starts_with('%'), operator.len() == 2);
            Operation::Trim { suffix, longest, pattern: self.operand(quoted) }
        } else if self.eat(":") {
            self.doubt_in_zsh(Self::zsh_slice);
            Operation::Slice(self.operand(true))
        } else if self.eat_any(&["/", "^", ",", "@Q", "@U", "@L", "@u"]).is_some() {
            Operation::Rewrite(self.operand(quoted))
        } else if self.sees("@") {
            self.doubt("this `${name@…}` can run what the variable holds");
            Operation::Rewrite(self.operand(quoted))
        } else {
            Operation::Value
        }
    }

    /// Reads up to the `}` that ends a parameter.
    fn operand(&mut self, quoted: bool) -> Vec<Piece> {
        let mut pieces = Vec::new();
        while let Some(byte) = self.peek().filter(|byte| *byte != b'}') {
            if self.sees("$${") || self.sees("$$(") {
                self.doubt("bash reads `$$` before a bracket in two ways here");
            }
            let substitutes = self.sees_process_substitution();
            if substitutes && quoted {
                self.doubt("quotes do not always stop `<(` inside `${…}`");
            }
            if quoted && !substitutes {
                self.implied_quoted(byte, &mut pieces);
            } else if substitutes || is_special(byte) {
                self.unquoted_special(&mut pieces);
            } else {
                self.plain_run(&mut pieces);
            }
        }
        pieces
    }
}
