//! Finds what an awk program reads, writes or runs beyond its operands.

use super::Effect;
use crate::base::limits;
use crate::model::parts::Access;
use crate::model::word::Word;

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Name(&'a str),
    /// The inside of a string.
    Text(&'a str),
    Regex,
    Mark(char),
}

/// After these, `/` starts a pattern although a name precedes it.
const KEYWORDS: [&str; 7] = ["print", "printf", "return", "case", "do", "else", "in"];

/// The effects of `program`, or why they cannot be known.
pub fn effects(program: &Word) -> Result<Vec<Effect>, String> {
    if program.text.is_computed() {
        return Err("part of the awk program is computed".into());
    } else if program.text.len() > limits::SCRIPT_SIZE.most {
        return Ok(vec![Effect::Exceeds(&limits::SCRIPT_SIZE)]);
    }
    let tokens = tokens(program.text.encoded()).ok_or("vetsh cannot read this awk program")?;
    let mut effects = Vec::new();
    let mut caveat = None;
    // The depth of parentheses inside a `print` statement, where `>` at depth 0 redirects.
    let mut printing: Option<usize> = None;
    let mut reading = false;
    for (position, token) in tokens.iter().enumerate() {
        let (before, after) =
            (tokens.get(..position).unwrap_or_default(), tokens.get(position + 1..).unwrap_or_default());
        match (token, after) {
            (Token::Name("print" | "printf"), _) => printing = Some(0),
            (Token::Name("getline"), _) => reading = true,
            (Token::Name("system"), _) => effects.push(Effect::runs(literal(after.get(1..).unwrap_or_default()))),
            (Token::Name("ENVIRON" | "ARGV" | "SYMTAB") | Token::Mark('@'), _) => {
                caveat = Some("the awk program reaches the environment, its own arguments or other code");
            }
            (Token::Mark('('), _) => printing = printing.map(|depth| depth + 1),
            (Token::Mark(')'), _) => printing = printing.and_then(|depth| depth.checked_sub(1)),
            (Token::Mark('\n'), _)
                if matches!(before.last(), Some(Token::Mark(',' | '&' | '|' | '?' | ':' | '\n'))) => {}
            (Token::Mark(';' | '\n' | '}' | '{'), _) => (printing, reading) = (None, false),
            (Token::Mark('>'), [Token::Mark('>'), ..]) | (Token::Mark('|'), [Token::Mark('|'), ..]) => {}
            (Token::Mark('|'), _) if before.last() == Some(&Token::Mark('|')) => {}
            (Token::Mark('|'), _) => effects.push(Effect::runs(literal(after))),
            (Token::Mark('>'), _) if printing == Some(0) => effects.push(Effect::file(Access::Write, literal(after))),
            (Token::Mark('<'), _) if reading => effects.push(Effect::file(Access::Read, literal(after))),
            _ => {}
        }
    }
    match caveat {
        Some(_) if !effects.is_empty() => effects.push(Effect::runs(Word::any())),
        Some(caveat) => return Err(caveat.into()),
        None => {}
    }
    Ok(effects)
}

/// The value of an expression that is one plain string.
fn literal(tokens: &[Token]) -> Word {
    match tokens {
        [Token::Text(text)] | [Token::Text(text), Token::Mark(';' | '\n' | '}' | ')'), ..] if !text.contains('\\') => {
            Word::new(*text)
        }
        _ => Word::any(),
    }
}

fn tokens(program: &str) -> Option<Vec<Token<'_>>> {
    let is_name = |next: char| next.is_ascii_alphabetic() || next == '_';
    let mut tokens = Vec::new();
    let mut rest = program;
    while let Some(first) = rest.chars().next() {
        let after_first = rest.get(first.len_utf8()..)?;
        let (token, after) = match first {
            ' ' | '\t' => (None, after_first),
            '\\' => (None, after_first.strip_prefix('\n')?),
            '#' => (None, rest.trim_start_matches(|next| next != '\n')),
            '"' => delimited(after_first, '"').map(|(text, after)| (Some(Token::Text(text)), after))?,
            '/' if starts_pattern(&tokens) => (Some(Token::Regex), delimited(after_first, '/')?.1),
            // After `)` a slash may start a pattern too, and then a quote or `#` in it would hide what follows.
            '/' if after_first.split_once('/').is_some_and(|(between, _)| hides_code(between, &tokens)) => return None,
            _ if is_name(first) => {
                let after = rest.trim_start_matches(|next: char| is_name(next) || next.is_ascii_digit());
                (Some(Token::Name(rest.strip_suffix(after)?)), after)
            }
            _ => (Some(Token::Mark(first)), after_first),
        };
        tokens.extend(token);
        rest = after;
    }
    Some(tokens)
}

fn hides_code(between: &str, before: &[Token]) -> bool {
    before.last() == Some(&Token::Mark(')')) && (between.matches('"').count() % 2 == 1 || between.contains('#'))
}

fn starts_pattern(before: &[Token]) -> bool {
    match before {
        [] => true,
        [.., Token::Name(name)] => KEYWORDS.contains(name),
        [.., Token::Mark('+'), Token::Mark('+')] | [.., Token::Mark('-'), Token::Mark('-')] => false,
        [.., Token::Mark(mark)] => mark.is_ascii() && !mark.is_ascii_digit() && !").]".contains(*mark),
        [.., Token::Text(_) | Token::Regex] => false,
    }
}

/// The text before the next unescaped `delimiter` on this line, and the text after it.
fn delimited(text: &str, delimiter: char) -> Option<(&str, &str)> {
    let mut escaped = false;
    let end = text.find(|next| {
        let ends = !escaped && (next == delimiter || next == '\n');
        escaped = !escaped && next == '\\';
        ends
    })?;
    Some((text.get(..end)?, text.get(end..)?.strip_prefix(delimiter)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(program: &str) -> Result<Vec<Effect>, String> {
        effects(&Word::new(program))
    }

    #[test]
    fn comparisons_patterns_and_strings_have_no_effects() {
        for program in ["$1 > 5 {print $2}", "/a|system/ || NR<3", r#"{printf "%s > |\n", ($1 > 2); x = $1 / 2 / 3}"#] {
            assert_eq!(of(program), Ok(vec![]), "{program}");
        }
    }

    #[test]
    fn files_and_commands_are_found() {
        for (program, effect) in [
            (r#"{print > "out"}"#, Effect::file(Access::Write, Word::new("out"))),
            ("{print $1,\n$2 >> $3}", Effect::file(Access::Write, Word::any())),
            (r#"{getline x < "in"}"#, Effect::file(Access::Read, Word::new("in"))),
            (r#"{system("date")}"#, Effect::runs(Word::new("date"))),
            (r#"{system("a" $1)}"#, Effect::runs(Word::any())),
            (r#"{print | "sort"}"#, Effect::runs(Word::new("sort"))),
            (r#"{"date" | getline}"#, Effect::runs(Word::any())),
        ] {
            assert_eq!(of(program), Ok(vec![effect]), "{program}");
        }
    }

    #[test]
    fn a_program_that_cannot_be_read_is_a_caveat() {
        for program in [r#"{print "a}"#, r#"{print ENVIRON["KEY"]}"#, r#"{if (1) /"/; system("x") #""#] {
            assert!(of(program).is_err(), "{program}");
        }
    }
}
