//! Which entries find's expression hands to an action.

use std::iter::Peekable;
use std::slice::Iter;

use crate::model::reach::{Search, Selection, Test};
use crate::model::schema::Syntax;
use crate::model::site::FileKind;
use crate::model::word::Word;

/// A longer expression is taken to select everything. This also bounds its nesting.
const MOST_TOKENS: usize = 256;
const PRINTING: [&str; 2] = ["-print", "-print0"];

/// The primaries and operators so far.
#[derive(Default)]
pub struct Expression {
    tokens: Vec<Token>,
    /// What its options say, wherever they stand.
    options: Selection,
    has_action: bool,
    /// It goes through a folder before it tests it, so `-prune` comes too late.
    is_depth_first: bool,
    /// That of `-regex`, if it is not the default.
    regex_type: Option<String>,
    is_unreadable: bool,
}

#[derive(PartialEq)]
enum Token {
    Open,
    Close,
    Not,
    Or,
    Print,
    Test(Test),
}

impl Expression {
    pub fn add(&mut self, primary: &str, value: Option<&Word>) {
        let value = value.and_then(|value| value.text.known());
        let ignores_case = primary.starts_with("-i");
        self.has_action |=
            ["-print", "-fprint", "-exec", "-ok", "-ls", "-fls", "-delete"].iter().any(|own| primary.starts_with(own));
        let token = match (primary, value) {
            ("-a" | "-and", _) => return,
            ("(", _) => Token::Open,
            (")", _) => Token::Close,
            ("!" | "-not", _) => Token::Not,
            ("-o" | "-or", _) => Token::Or,
            _ if PRINTING.contains(&primary) => Token::Print,
            ("-prune", _) => Token::Test(Test::Prune),
            ("-name" | "-iname", Some(glob)) => Token::Test(Test::Name { glob: glob.into(), ignores_case }),
            ("-path" | "-ipath" | "-wholename" | "-iwholename", Some(glob)) => {
                Token::Test(Test::Path { glob: glob.into(), ignores_case })
            }
            ("-regex" | "-iregex", Some(pattern)) => Token::Test(self.regex(pattern, ignores_case)),
            ("-type", Some("f")) => Token::Test(Test::Kind(FileKind::File)),
            ("-type", Some("d")) => Token::Test(Test::Kind(FileKind::Folder)),
            ("-type", Some("l")) => Token::Test(Test::Kind(FileKind::Link)),
            _ => Token::Test(if self.set_option(primary, value) { Test::True } else { Test::Unknown }),
        };
        self.tokens.push(token);
    }

    /// False if `name` is no option.
    pub fn set_option(&mut self, name: &str, value: Option<&str>) -> bool {
        let number = value.and_then(|value| value.parse().ok());
        match name {
            "-maxdepth" => self.options.most_depth = number,
            "-mindepth" => self.options.least_depth = number.unwrap_or(0),
            "-L" | "-follow" => self.options.follows_links = true,
            "-d" | "-depth" => self.is_depth_first = true,
            "-E" => self.regex_type = Some("posix-extended".into()),
            "-regextype" => self.regex_type = Some(value.unwrap_or_default().into()),
            "," => self.is_unreadable = true,
            _ => return false,
        }
        true
    }

    fn regex(&self, pattern: &str, ignores_case: bool) -> Test {
        let (patterns, syntax) = match self.regex_type.as_deref() {
            // GNU's default has `+` and `?` as operators, and BSD's as characters.
            None => (vec![pattern.replace('+', r"\+").replace('?', r"\?"), pattern.into()], Syntax::Basic),
            Some("posix-extended" | "posix-egrep" | "egrep") => (vec![pattern.into()], Syntax::Extended),
            Some(_) => return Test::Unknown,
        };
        Test::Regex(Search { patterns, syntax, ignores_case, whole_lines: true, ..Search::default() })
    }

    /// What an `-exec` that comes next is run on.
    pub fn for_next_action(&self) -> Selection {
        self.selection(|| self.parse(&Test::True, Some(&Token::Test(Test::Take))))
    }

    /// What the whole expression prints.
    pub fn printed(&self) -> Selection {
        let whole = || self.parse(&Test::Take, None);
        self.selection(|| if self.has_action { whole() } else { Test::All(vec![whole(), Test::Take]) })
    }

    fn selection(&self, test: impl Fn() -> Test) -> Selection {
        let expression = if self.is_unreadable || self.tokens.len() > MOST_TOKENS { None } else { Some(test()) };
        Selection { expression, takes_any_kind: true, leave_out: Some("! -name '{}'".into()), ..self.options.clone() }
    }

    fn parse(&self, print: &Test, last: Option<&Token>) -> Test {
        let tokens: Vec<&Token> = self.tokens.iter().chain(last).collect();
        Parser { rest: tokens.iter().peekable(), print, prunes: !self.is_depth_first }.alternatives()
    }
}

/// It takes a group that is still open as closed, since an action may stand inside one.
struct Parser<'a> {
    rest: Peekable<Iter<'a, &'a Token>>,
    print: &'a Test,
    prunes: bool,
}

impl Parser<'_> {
    fn alternatives(&mut self) -> Test {
        let mut alternatives = Vec::new();
        loop {
            let mut all = Vec::new();
            while self.rest.peek().is_some_and(|next| !matches!(next, Token::Or | Token::Close)) {
                all.push(self.one());
            }
            alternatives.push(Test::All(all));
            if !matches!(self.rest.next(), Some(Token::Or)) {
                return Test::Any(alternatives);
            }
        }
    }

    fn one(&mut self) -> Test {
        match self.rest.next() {
            Some(Token::Open) => self.alternatives(),
            Some(Token::Not) => Test::Not(Box::new(self.one())),
            Some(Token::Print) => self.print.clone(),
            Some(Token::Test(Test::Prune)) if !self.prunes => Test::True,
            Some(Token::Test(test)) => test.clone(),
            Some(Token::Or | Token::Close) | None => Test::Unknown,
        }
    }
}
