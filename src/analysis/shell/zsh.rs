//! Where zsh does something else with the same values. The reader keeps to bash's meaning, so that deny rules see it, and
//! adds a doubt. `syntax/zsh.rs` has the spellings, and `rules/zsh.toml` the names.

use super::builtins::split_options;
use super::launch::Launch;
use super::reader::{Place, Reader};
use crate::analysis::programs::Meaning;
use crate::analysis::syntax::{self, Command, Operation, Parameter, Piece, Redirect, Span, Target, is_name};
use crate::model::site::Dialect;
use crate::model::text::Hole;
use crate::model::word::Word;
use crate::model::word_lists::zsh::{
    HARMLESS_OPTIONS, HOOK_FUNCTIONS, SPECIAL_VARIABLES, STATEFUL_BUILTINS, UNREAD_BUILTINS,
};

const SPECIAL_VARIABLE: &str = "zsh ties this variable to its own workings, as `path` to PATH; use another name";
const RESHAPING_OPTION: &str = "this option changes how zsh reads the text after it";

impl Reader<'_> {
    pub fn may_be_zsh(&self) -> bool {
        self.source.dialect == Dialect::Zsh
    }

    fn doubt_in_zsh(&mut self, span: &Span, difference: impl FnOnce(&mut Self) -> Option<&'static str>) {
        if self.may_be_zsh()
            && let Some(reason) = difference(self)
        {
            self.unknown(span, reason);
        }
    }

    /// Reads the shell text that a program is given. One that is no shell itself, such as `flock -c`, may start the user's.
    pub fn in_shell_of(&mut self, meaning: &Meaning, read: impl FnOnce(&mut Self)) {
        let is_shell = self.catalog.find(meaning.program.encoded()).is_some_and(|(_, description)| description.shell);
        let inner = match meaning.program.encoded() {
            "zsh" => Dialect::Zsh,
            _ if is_shell => Dialect::Bash,
            _ => self.site.dialect,
        };
        let outer = std::mem::replace(&mut self.source.dialect, inner);
        read(self);
        self.source.dialect = outer;
    }

    /// `whole` is all of the variable's elements, and `values` is what bash makes of the expansion.
    pub fn check_zsh_parameter(&mut self, parameter: &Parameter, whole: &[Word], values: &[Word], span: &Span) {
        self.doubt_in_zsh(span, |_| {
            let is_followed = values.iter().any(|value| !value.is_any());
            if !is_followed || matches!(parameter.operation, Operation::Length) {
                return None;
            }
            match parameter.subscript.as_deref() {
                Some([Piece::Bare(all)]) if all == "@" || all == "*" => None,
                Some(_) => Some("zsh counts an array's elements from 1, and bash from 0"),
                None if is_name(&parameter.name) && whole.len() > 1 => {
                    Some("to zsh this is the whole array, and to bash its first element; write \"${name[@]}\"")
                }
                None => None,
            }
        });
    }

    /// For the values of a variable that bash splits into words.
    pub fn check_zsh_splitting(&mut self, values: &[Word], span: &Span) {
        // The lines of a listing are holes, and joined into one word they name no file.
        let has_words = |value: &Word| {
            value.text.contains([' ', '\t']) && value.text.encoded().contains(|own: char| own.is_ascii_graphic())
                || value.known().is_some_and(|text| text.contains('\n'))
        };
        self.doubt_in_zsh(span, |_| {
            values.iter().any(has_words).then_some("zsh does not split this value into words; use an array or quotes")
        });
    }

    /// For unquoted `text` that only empty pieces precede. zsh expands braces and variables first, so `$empty~` is home.
    pub fn check_zsh_word_start(&mut self, text: &str, is_first: bool, is_last: bool, span: &Span) {
        self.doubt_in_zsh(span, |_| match is_first {
            true => syntax::zsh::start_difference(text, is_last),
            false => text.starts_with(['~', '=']).then_some("zsh expands a `~` or `=` that only empty text precedes"),
        });
    }

    pub fn check_zsh_variable(&mut self, name: &str, span: &Span) {
        self.doubt_in_zsh(span, |_| SPECIAL_VARIABLES.contains(&name).then_some(SPECIAL_VARIABLE));
    }

    /// After `a=(x)`, `a+=y` gives bash the one element `xy`, and zsh two.
    pub fn check_zsh_assignment(&mut self, name: &str, is_array: bool, span: &Span) {
        self.doubt_in_zsh(span, |reader| {
            if is_array {
                reader.arrays.insert(name.into());
            }
            (!is_array && reader.arrays.contains(name))
                .then_some("zsh and bash change different elements of this array; assign a list in parentheses")
        });
    }

    pub fn check_zsh_function(&mut self, name: &str, span: &Span) {
        let is_hook = name.starts_with("TRAP") || HOOK_FUNCTIONS.contains(&name);
        self.doubt_in_zsh(span, |_| is_hook.then_some("zsh calls a function of this name by itself"));
    }

    /// In bash the last redirection of a descriptor wins. zsh writes to all of them, and reads all of them in turn.
    pub fn check_zsh_redirects(&mut self, command: &Command, reads_pipe: bool) {
        self.doubt_in_zsh(&command.span, |_| {
            let inputs = command.redirects.iter().filter(|redirect| gives_input(redirect)).count();
            let outputs = command.redirects.iter().filter(|redirect| takes_output(redirect)).count();
            (inputs + usize::from(reads_pipe) > 1 || outputs > 1)
                .then_some("zsh uses every input and output of this command, and bash only the last; keep one")
        });
    }

    /// Whether a pipe after `command` also gets what it writes to a file.
    pub fn copies_output_in_zsh(&self, command: &Command) -> bool {
        self.may_be_zsh() && command.redirects.iter().any(takes_output)
    }

    /// The options that a new zsh is started with: `zsh -o globsubst -c …`.
    pub fn check_zsh_start(&mut self, meaning: &Meaning, span: &Span) {
        let named = meaning.flags.iter().filter(|flag| flag.names.iter().any(|name| name == "-o"));
        let mut names = named.filter_map(|flag| flag.value.as_deref());
        self.doubt_in_zsh(span, |reader| {
            names.any(|name| !reader.is_harmless_option(name.encoded())).then_some(RESHAPING_OPTION)
        });
    }

    /// Why no built-in rule allows a `print` that is not zsh's.
    pub fn namesake_of_zsh_builtin(&self, launch: &Launch, meaning: &Meaning) -> Option<String> {
        let is_builtin = launch.in_shell && self.may_be_zsh();
        (meaning.program == "print" && !is_builtin).then(|| "outside zsh, print sends files to a printer".into())
    }

    pub fn check_zsh_builtin(&mut self, launch: &Launch) {
        let Some((name, args)) = launch.words.split_first().filter(|_| self.may_be_zsh()) else { return };
        let name = name.text.encoded();
        self.doubt_in_zsh(&launch.span, |reader| reader.builtin_difference(name, args));
        for operand in arithmetic_operands(name, args) {
            // `1.5` is a number to zsh, and no expression to bash.
            if operand.known().is_none_or(|text| text.contains(char::is_alphabetic)) {
                self.calculate(operand, &launch.span);
            }
        }
    }

    fn builtin_difference(&self, name: &str, args: &[Word]) -> Option<&'static str> {
        let (options, operands) = split_options(args, if name == "set" { "o" } else { "" });
        let has_letter_beyond = |known: &str| options.iter().any(|(letter, _)| !known.contains(*letter));
        let is_reshaping = |option: &Word| !self.is_harmless_option(option.text.encoded());
        let is_special = |arg: &Word| SPECIAL_VARIABLES.contains(&arg.text.encoded().split('?').next().unwrap_or(""));
        let is_unread = match name {
            "setopt" | "unsetopt" => return args.iter().any(is_reshaping).then_some(RESHAPING_OPTION),
            "set" => {
                let mut named = options.iter().filter_map(|(_, name)| name.as_ref());
                return (has_letter_beyond("aefouvxCE") || named.any(is_reshaping)).then_some(RESHAPING_OPTION);
            }
            // Options take other values there: in `read -n path`, zsh reads into `path`.
            "read" | "unset" | "local" | "declare" | "typeset" => {
                return args.iter().any(is_special).then_some(SPECIAL_VARIABLE);
            }
            // `-v` assigns, `-P` expands a prompt and `-f` takes a format. A computed word may be any of them.
            "print" => {
                let has_ended = args.iter().any(|arg| arg.text == "--");
                let may_be_option = matches!(operands, [first, _, ..] if first.text.starts_with(Hole::Any));
                has_letter_beyond("rlnNRcoOiu12") || (may_be_option && !has_ended)
            }
            "echo" => self.state.printed.is_some() && matches!(args, [dash, _, ..] if dash.text == "-"),
            "hash" => args.iter().any(|arg| arg.known().is_none_or(|text| text.contains('='))),
            // These keep a builtin in the shell, which the reader takes for a program.
            "noglob" | "nocorrect" => args.first().is_some_and(|inner| {
                let inner = inner.text.encoded();
                STATEFUL_BUILTINS.contains(&inner) || UNREAD_BUILTINS.contains(&inner)
            }),
            _ => UNREAD_BUILTINS.contains(&name),
        };
        is_unread.then_some("this is a builtin of zsh, and vetsh does not follow what it does there")
    }

    fn is_harmless_option(&self, written: &str) -> bool {
        let name = written.to_lowercase().replace('_', "");
        let name = name.strip_prefix("no").unwrap_or(&name);
        if name != "extendedglob" {
            return HARMLESS_OPTIONS.contains(&name);
        }
        // It only makes operators of these three characters. A text inside the command does not show all that follows it.
        let text = &self.source.text;
        matches!(self.source.place, Place::At(0)) && !text.replace(" ~/", "").contains(['^', '#', '~'])
    }
}

/// The arguments that zsh evaluates as arithmetic and bash does not: `printf %d 'path[$(command)]'` runs the command.
fn arithmetic_operands<'w>(builtin: &str, args: &'w [Word]) -> Vec<&'w Word> {
    match builtin {
        "exit" | "return" | "shift" | "break" | "continue" => args.iter().collect(),
        "test" | "[" => {
            let pairs = args.iter().zip(args.iter().skip(1));
            pairs.filter(|(operator, _)| operator.text == "-t").map(|(_, descriptor)| descriptor).collect()
        }
        "printf" => {
            let Some((format, values)) = split_options(args, "v").1.split_first() else { return Vec::new() };
            let format = format.text.encoded().replace("%%", "");
            let conversions = format.split('%').skip(1).filter_map(|rest| rest.chars().find(char::is_ascii_alphabetic));
            let takes_number: Vec<bool> = conversions.map(|letter| !"sbcq".contains(letter)).collect();
            // A `*` takes a width from the arguments, and `%2$d` picks its own.
            let mut widths = format.split('%').skip(1).filter_map(|rest| rest.split(char::is_alphabetic).next());
            if widths.any(|width| width.contains(['*', '$'])) {
                return values.iter().collect();
            }
            values.iter().zip(takes_number.iter().cycle()).filter(|(_, is)| **is).map(|(value, _)| value).collect()
        }
        _ => Vec::new(),
    }
}

fn gives_input(redirect: &Redirect) -> bool {
    let is_input = matches!(redirect.target, Target::Read(_) | Target::HereString(_) | Target::HereDoc(_));
    is_input && redirect.descriptor.as_deref().is_none_or(|number| number == "0")
}

fn takes_output(redirect: &Redirect) -> bool {
    let is_output = match &redirect.target {
        Target::Write(_) | Target::Append(_) => true,
        Target::CopyOutput(word) => word.bare() != Some("1"),
        _ => false,
    };
    is_output && redirect.descriptor.as_deref().is_none_or(|number| number == "1")
}
