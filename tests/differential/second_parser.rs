//! conch-parser as a second opinion: on POSIX text that it accepts, every command that it finds is among vetsh's parts.
//!
//! Bash shows only the commands that happen to run. A parser also shows those in the branches that were not taken.

use conch_parser::ast::*;
use conch_parser::lexer::Lexer;
use conch_parser::parse::DefaultParser;

use super::*;

/// What bash reads in another way than POSIX, which is all that conch-parser knows.
const BASH_ONLY: &str = r#"\$['"\[]|\[\[|\(\(|<<<|&>|\|&|[<>]\(|;&|=\(|\]=|\+=|\b(function|select|coproc|time)\b|(^|[^$])\{(\S.*)?,|\{\w+\}[<>]|! !"#;
/// What conch-parser reads in another way than every shell: it takes any white space for a blank, mishandles line
/// continuations, ends a word at `#` or after a first `!`, and mishandles backslashes inside backquotes.
const MISREAD: &str = r#"[\s&&[^ \t\n]]|\\\n|\\\z|[^\s$;&|(]#|(^|[\s;&|(`])!\S|`.*\\"#;

#[test]
fn vetsh_lists_the_commands_that_conch_parser_finds_in_the_corpus() {
    let mut commands = Vec::new();
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus")).unwrap() {
        let file: toml::Table = toml::from_str(&fs::read_to_string(file.unwrap().path()).unwrap()).unwrap();
        let cases = file["cases"].as_array().unwrap().iter().flat_map(toml::Value::as_table).flatten();
        let lists = cases.flat_map(|(_, list)| list.as_array()).flatten();
        commands.extend(lists.filter_map(toml::Value::as_str).map(String::from));
    }
    compare_with_conch(&commands);
}

#[test]
fn vetsh_lists_the_commands_that_conch_parser_finds_in_generated_scripts() {
    compare_with_conch(&[generated("script"), generated("soup")].concat());
}

#[test]
fn commands_are_found_wherever_a_word_can_hold_them() {
    let script =
        "A=$(a) b \"x\"'y' $z \"${v:-`c`}\" >$(d) <<E\n$(e)\nE\nfor v in $(f); do case $(g) in $(h)) i;; esac; done";
    let found = Vec::from_iter(found_in(script).unwrap().iter().map(|words| words.join(" ")));
    assert_eq!(found, ["a", "c", "d", "e", "b xy", "f", "g", "h", "i"]);
}

fn compare_with_conch(scripts: &[String]) {
    let sandbox = Sandbox::new();
    let (bash_only, misread) = (Regex::new(BASH_ONLY).unwrap(), Regex::new(MISREAD).unwrap());
    let posix = scripts.iter().filter(|script| !bash_only.is_match(script) && !misread.is_match(script));
    let (scripts, found): (Vec<_>, Vec<_>) = posix.filter_map(|text| Some((text.clone(), found_in(text)?))).unzip();
    let (mut compared, mut faults) = (0, Vec::new());
    for ((script, commands), parts) in scripts.iter().zip(found).zip(parts_of(&sandbox, &scripts)) {
        if parts.iter().any(|part| part["kind"] == "unknown") {
            continue;
        }
        let is_listed = |words: &&Vec<String>| parts.iter().any(|part| starts_with(part, words));
        compared += commands.len();
        if let Some(missing) = commands.iter().find(|words| !is_listed(words)) {
            faults.push((script.len(), format!("{}\n    missing: {missing:?}", script.replace('\n', "⏎"))));
        }
    }
    println!("conch-parser accepts {} POSIX texts, with {compared} commands", scripts.len());
    assert_none_differs(faults);
    assert!(compared > 100, "too little was compared");
}

fn starts_with(part: &Value, words: &[String]) -> bool {
    match part["words"].as_array() {
        Some(listed) => listed.get(..words.len()).is_some_and(|start| start == words),
        // The words of a command that holds a secret are left out.
        None => part["kind"] == "run" && part["resolved"].as_str().unwrap().split(' ').next() == Some(&words[0]),
    }
}

/// Each command of the script that has a plain name, up to its first word that is not plain. A call of a function is
/// none, since vetsh lists what the function runs.
fn found_in(script: &str) -> Option<Vec<Vec<String>>> {
    let commands: Vec<_> = DefaultParser::new(Lexer::new(script.chars())).into_iter().collect::<Result<_, _>>().ok()?;
    let mut found = Found::default();
    found.list(&commands);
    found.commands.retain(|words| !found.functions.contains(&words[0]));
    Some(found.commands)
}

#[derive(Default)]
struct Found {
    commands: Vec<Vec<String>>,
    functions: Vec<String>,
}

impl Found {
    fn list(&mut self, commands: &[TopLevelCommand<String>]) {
        for TopLevelCommand(Command::Job(chain) | Command::List(chain)) in commands {
            let rest = chain.rest.iter().map(|(AndOr::And(pipeline) | AndOr::Or(pipeline))| pipeline);
            for pipeline in [&chain.first].into_iter().chain(rest) {
                match pipeline {
                    ListableCommand::Single(command) => self.command(command),
                    ListableCommand::Pipe(_, commands) => commands.iter().for_each(|command| self.command(command)),
                }
            }
        }
    }

    fn command(&mut self, command: &DefaultPipeableCommand) {
        match command {
            PipeableCommand::Simple(simple) => self.simple(simple),
            PipeableCommand::Compound(compound) => self.compound(compound),
            PipeableCommand::FunctionDef(name, body) => {
                self.functions.push(name.clone());
                self.compound(body);
            }
        }
    }

    fn simple(&mut self, command: &DefaultSimpleCommand) {
        for prefix in &command.redirects_or_env_vars {
            match prefix {
                RedirectOrEnvVar::Redirect(redirect) => self.redirect(redirect),
                RedirectOrEnvVar::EnvVar(_, value) => self.words(value),
            }
        }
        let mut words = Vec::new();
        for item in &command.redirects_or_cmd_words {
            match item {
                RedirectOrCmdWord::Redirect(redirect) => self.redirect(redirect),
                RedirectOrCmdWord::CmdWord(word) => words.push(self.word(word)),
            }
        }
        let plain: Vec<String> = words.into_iter().map_while(|word| word).collect();
        self.commands.extend(Some(plain).filter(|words| !words.is_empty()));
    }

    fn compound(&mut self, command: &DefaultCompoundCommand) {
        use CompoundCommandKind::*;
        match &command.kind {
            Brace(body) | Subshell(body) => self.list(body),
            While(pair) | Until(pair) => self.guarded(pair),
            If { conditionals, else_branch } => {
                conditionals.iter().for_each(|pair| self.guarded(pair));
                self.list(else_branch.as_deref().unwrap_or_default());
            }
            For { words, body, .. } => {
                self.words(words.iter().flatten());
                self.list(body);
            }
            Case { word, arms } => {
                self.word(word);
                for arm in arms {
                    self.words(&arm.patterns);
                    self.list(&arm.body);
                }
            }
        }
        command.io.iter().for_each(|redirect| self.redirect(redirect));
    }

    fn guarded(&mut self, pair: &GuardBodyPair<TopLevelCommand<String>>) {
        self.list(&pair.guard);
        self.list(&pair.body);
    }

    fn redirect(&mut self, redirect: &DefaultRedirect) {
        use Redirect::*;
        let (Read(_, word)
        | Write(_, word)
        | ReadWrite(_, word)
        | Append(_, word)
        | Clobber(_, word)
        | Heredoc(_, word)
        | DupRead(_, word)
        | DupWrite(_, word)) = redirect;
        self.word(word);
    }

    fn words<'a>(&mut self, words: impl IntoIterator<Item = &'a TopLevelWord<String>>) {
        for word in words {
            self.word(word);
        }
    }

    /// Finds the commands in a word, and gives its text if that is plain.
    fn word(&mut self, TopLevelWord(word): &TopLevelWord<String>) -> Option<String> {
        let pieces = match word {
            ComplexWord::Single(piece) => std::slice::from_ref(piece),
            ComplexWord::Concat(pieces) => pieces,
        };
        let mut texts = Vec::new();
        for piece in pieces {
            match piece {
                Word::SingleQuoted(text) => texts.push(Some(text.clone())),
                Word::Simple(inner) => texts.push(self.piece(inner)),
                Word::DoubleQuoted(inner) => texts.extend(inner.iter().map(|inner| self.piece(inner))),
            }
        }
        texts.into_iter().collect()
    }

    fn piece(&mut self, piece: &DefaultSimpleWord) -> Option<String> {
        use ParameterSubstitution::*;
        match piece {
            SimpleWord::Literal(text) | SimpleWord::Escaped(text) => return Some(text.clone()),
            SimpleWord::Colon => return Some(":".into()),
            SimpleWord::Subst(substitution) => match &**substitution {
                Command(commands) => self.list(commands),
                Default(_, _, word) | Assign(_, _, word) | Error(_, _, word) | Alternative(_, _, word) => {
                    self.words(word)
                }
                RemoveSmallestSuffix(_, word) | RemoveLargestSuffix(_, word) => self.words(word),
                RemoveSmallestPrefix(_, word) | RemoveLargestPrefix(_, word) => self.words(word),
                Len(_) | Arith(_) => {}
            },
            _ => {}
        }
        None
    }
}
