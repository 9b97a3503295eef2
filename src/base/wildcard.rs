//! Patterns in which `*` stands for any run of characters. Nothing here backs up, so the time is linear in the input.

use memchr::memmem;

pub fn matches(pattern: &str, text: &str) -> bool {
    // Nearly every call is settled by the first or the last bytes.
    let (mut pattern, mut text) = (pattern.as_bytes(), text.as_bytes());
    while !pattern.starts_with(b"*") {
        match (pattern, text) {
            ([wanted, rest @ ..], [found, left @ ..]) if wanted == found => (pattern, text) = (rest, left),
            _ => return pattern.is_empty() && text.is_empty(),
        }
    }
    while !pattern.ends_with(b"*") {
        match (pattern, text) {
            ([rest @ .., wanted], [left @ .., found]) if wanted == found => (pattern, text) = (rest, left),
            _ => return false,
        }
    }
    holds_in_order(text, pattern.split(|byte| *byte == b'*'))
}

/// The earliest place for each piece leaves the most room for those after it.
fn holds_in_order<'a>(mut text: &[u8], pieces: impl Iterator<Item = &'a [u8]>) -> bool {
    for piece in pieces.filter(|piece| !piece.is_empty()) {
        let Some(after) = memmem::find(text, piece).and_then(|at| text.get(at + piece.len()..)) else { return false };
        text = after;
    }
    true
}

/// Like [`matches`], for a pattern that is already cut at its stars: `a`, `b` and `c` stand for `a*b*c`.
pub fn matches_pieces<'a>(mut pieces: impl DoubleEndedIterator<Item = &'a str>, text: &str) -> bool {
    let Some(rest) = text.strip_prefix(pieces.next().unwrap_or_default()) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    rest.strip_suffix(last).is_some_and(|middle| holds_in_order(middle.as_bytes(), pieces.map(str::as_bytes)))
}

/// Whether `pattern` matches some text that starts with `start` and ends with `end`.
pub fn admits_ends(pattern: &str, start: &str, end: &str) -> bool {
    let Some((fixed_start, fixed_end)) = fixed_ends(pattern) else {
        return pattern.starts_with(start) && pattern.ends_with(end);
    };
    let starts_agree = fixed_start.starts_with(start) || start.starts_with(fixed_start);
    let ends_agree = fixed_end.ends_with(end) || end.ends_with(fixed_end);
    starts_agree && ends_agree
}

/// Whether some text matches both patterns.
pub fn overlap(one: &str, other: &str) -> bool {
    match (fixed_ends(one), fixed_ends(other)) {
        (None, _) => matches(other, one),
        (_, None) => matches(one, other),
        (Some(_), Some((start, end))) => admits_ends(one, start, end),
    }
}

/// What stands before the first star and after the last. `None` if there is no star.
fn fixed_ends(pattern: &str) -> Option<(&str, &str)> {
    let (start, _) = pattern.split_once('*')?;
    let (_, end) = pattern.rsplit_once('*')?;
    Some((start, end))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every text of up to `length` of these letters.
    fn texts(letters: &str, length: usize) -> Vec<String> {
        let longer = |texts: &Vec<String>| {
            Some(texts.iter().flat_map(|text| letters.chars().map(move |letter| format!("{text}{letter}"))).collect())
        };
        std::iter::successors(Some(vec![String::new()]), longer).take(length + 1).flatten().collect()
    }

    #[test]
    fn a_star_stands_for_any_run_of_characters() {
        for pattern in texts("ab*", 5) {
            for text in texts("ab", 5) {
                assert_eq!(matches(&pattern, &text), fast_glob::glob_match(&pattern, &text), "{pattern} {text}");
            }
        }
        assert!(matches("é*", "é/b") && !matches("é*", "è/b"));
    }

    #[test]
    fn patterns_overlap_exactly_if_some_text_matches_both() {
        let (patterns, texts) = (texts("ab*", 3), texts("ab", 6));
        for one in &patterns {
            for other in &patterns {
                let expected = texts.iter().any(|text| matches(one, text) && matches(other, text));
                assert_eq!(overlap(one, other), expected, "{one} {other}");
            }
        }
    }
}
