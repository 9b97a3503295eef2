//! Brace expansion.

use crate::analysis::syntax::{Operation, Piece};
use crate::base::limits;
use crate::model::text::Hole;

/// A longer run of numbers becomes one word that stands for them all.
const LONGEST_SEQUENCE: u64 = 16;

/// A character that is not quoted, or any other piece of a word.
#[derive(Clone, Copy)]
pub enum Atom<'a> {
    Bare(char),
    Other(&'a Piece),
}

pub fn has_braces(pieces: &[Piece]) -> bool {
    let has = |mark: &str| pieces.iter().any(|piece| matches!(piece, Piece::Bare(text) if text.contains(mark)));
    // To brace expansion, the inner quotes of `"${a:-"{b,c}"}"` close the outer ones.
    let is_group = |inner: &Piece| matches!(inner, Piece::Quoted(text) if text.contains('{') && text.contains(','));
    (has("{") && has("}") && (has(",") || has("..")))
        || pieces.iter().any(|piece| hides_brace(piece) && operand_of(piece).iter().any(is_group))
}

/// The words that `pieces` expand to, or `None` if they take too many `steps` or would form a new expansion.
pub fn expand<'a>(pieces: &'a [Piece], steps: &mut usize) -> Option<Vec<Vec<Atom<'a>>>> {
    let mut atoms = Vec::new();
    for piece in pieces {
        match piece {
            _ if atoms.len() > limits::BRACES.most => break,
            _ if hides_brace(piece) => return None,
            Piece::Bare(text) => atoms.extend(text.chars().take(limits::BRACES.most + 1).map(Atom::Bare)),
            other => atoms.push(Atom::Other(other)),
        }
    }
    // After a group, bash takes `{}` for the start of a word, which opens nothing.
    if atoms.windows(3).any(|three| matches!(three, [Atom::Bare('}'), Atom::Bare('{'), Atom::Bare('}')])) {
        return None;
    }
    let (mut pending, mut done) = (vec![atoms], Vec::new());
    while let Some(word) = pending.pop() {
        let opens = word.iter().enumerate().filter(|(_, atom)| matches!(atom, Atom::Bare('{')));
        *steps += word.len() * (1 + opens.clone().count());
        if *steps > limits::BRACES.most {
            return None;
        }
        let Some((open, (close, choices))) = opens.clone().find_map(|(open, _)| Some((open, group(&word, open)?)))
        else {
            done.push(word);
            continue;
        };
        let (before, after) = (word.get(..open)?, word.get(close + 1..)?);
        // Braces are expanded first, so `$a{b,c}` is `$ab $ac`, and `{$,}x` is `$x x`.
        let could_extend = |atoms: &[Atom]| {
            matches!(atoms.last(), Some(Atom::Bare('$') | Atom::Other(Piece::Parameter { quoted: false, .. })))
        };
        let goes_on = |next: &[Atom]| !matches!(next.first(), None | Some(Atom::Bare('/' | '.' | '-')));
        for choice in choices.iter().rev() {
            let rest = [choice, after].concat();
            *steps += before.len() + rest.len();
            if *steps > limits::BRACES.most
                || (could_extend(before) && goes_on(&rest))
                || (could_extend(choice) && goes_on(after))
            {
                return None;
            }
            pending.push([before, &rest].concat());
        }
    }
    Some(done)
}

/// Whether a `${…}` holds what bash counts when it pairs the braces of the word: a `{`, or quotes inside quotes.
fn hides_brace(piece: &Piece) -> bool {
    let is_quoted = matches!(piece, Piece::Parameter { quoted: true, .. });
    operand_of(piece).iter().any(|inner| match inner {
        Piece::Bare(text) => !is_quoted && text.contains('{'),
        Piece::Quoted(_) => is_quoted,
        _ => hides_brace(inner),
    })
}

fn operand_of(piece: &Piece) -> &[Piece] {
    let Piece::Parameter { parameter, .. } = piece else { return &[] };
    match &parameter.operation {
        Operation::Fallback { operand, .. }
        | Operation::Trim { pattern: operand, .. }
        | Operation::Rewrite(operand) => operand,
        _ => &[],
    }
}

/// The closing position and the choices of the group that opens at `open`, if it is one.
fn group<'a>(word: &[Atom<'a>], open: usize) -> Option<(usize, Vec<Vec<Atom<'a>>>)> {
    let (mut choices, mut current, mut depth) = (Vec::new(), Vec::new(), 0_usize);
    if open == 0 && matches!(word.get(1), Some(Atom::Bare('}'))) {
        return None;
    }
    for (at, atom) in word.iter().enumerate().skip(open + 1) {
        match (atom, depth) {
            (Atom::Bare(','), 0) => choices.push(std::mem::take(&mut current)),
            (Atom::Bare('}'), 0) if !choices.is_empty() => {
                choices.push(current);
                return Some((at, choices));
            }
            // Bash looks past a `}` that comes before any comma or `..`.
            (Atom::Bare('}'), 0) if has_dots(&current) => return Some((at, sequence(&current)?)),
            _ => {
                depth = (depth + usize::from(matches!(atom, Atom::Bare('{'))))
                    .saturating_sub(usize::from(matches!(atom, Atom::Bare('}'))));
                current.push(*atom);
            }
        }
    }
    None
}

fn has_dots(atoms: &[Atom]) -> bool {
    atoms.windows(2).any(|pair| matches!(pair, [Atom::Bare('.'), Atom::Bare('.')]))
}

fn sequence<'a>(inside: &[Atom]) -> Option<Vec<Vec<Atom<'a>>>> {
    let bare = |atom: &Atom| if let Atom::Bare(character) = atom { Some(*character) } else { None };
    let atoms = |text: String| text.chars().map(Atom::Bare).collect();
    let Some(text) = inside.iter().map(bare).collect::<Option<String>>().filter(|text| !text.contains([',', '{']))
    else {
        return Some(vec![atoms(Hole::Any.mark().into())]);
    };
    let (first, last) = text.split_once("..")?;
    let (last, stepped) = last.split_once("..").map_or((last, false), |(last, _)| (last, true));
    if let (Ok(from), Ok(to)) = (first.parse::<u64>(), last.parse::<u64>()) {
        let is_plain = !stepped && from.to_string() == first && to.to_string() == last;
        let is_short = is_plain && from <= to && to - from < LONGEST_SEQUENCE;
        return Some(if is_short {
            (from..=to).map(|number| atoms(number.to_string())).collect()
        } else {
            vec![atoms(Hole::Number.mark().into())]
        });
    }
    match (first.parse::<char>(), last.parse::<char>()) {
        (Ok(from @ 'a'..='z'), Ok(to @ 'a'..='z')) | (Ok(from @ 'A'..='Z'), Ok(to @ 'A'..='Z'))
            if from <= to && !stepped =>
        {
            Some((from..=to).map(|letter| vec![Atom::Bare(letter)]).collect())
        }
        (Ok(_), Ok(_)) => Some(vec![atoms(Hole::Any.mark().into())]),
        _ if first.parse::<i64>().is_ok() && last.parse::<i64>().is_ok() => Some(vec![atoms(Hole::Any.mark().into())]),
        _ => None,
    }
}
