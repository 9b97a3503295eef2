//! Making text from an agent safe to show.

use std::fmt::Write;

/// Spells out every character that could move the cursor, reorder the line or hide itself. Newlines and tabs stay.
pub fn escaped(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_deceptive(character) {
            let _ = write!(shown, "{}", character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Like [`escaped`], for a place that has room for one line.
pub fn one_line(text: &str) -> String {
    escaped(text).replace('\n', "\\n").replace('\t', "\\t")
}

/// `text` in at most `width` characters, of which the last is `…` if any were left out.
pub fn shortened(text: &str, width: usize) -> String {
    if text.chars().nth(width).is_none() {
        return text.into();
    }
    text.chars().take(width.saturating_sub(1)).chain(['…']).collect()
}

fn is_deceptive(character: char) -> bool {
    let invisible = matches!(
        character,
        '\u{a0}' | '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202f}'
            | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}'
    );
    invisible || (character.is_control() && !matches!(character, '\n' | '\t'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_text_past_the_width_is_cut() {
        assert_eq!([shortened("été", 3), shortened("étés", 3)], ["été", "ét…"]);
    }

    #[test]
    fn escapes_and_direction_marks_are_spelled_out() {
        assert_eq!(escaped("a\x1b[2K\r\u{202e}é\n"), "a\\u{1b}[2K\\r\\u{202e}é\n");
        assert_eq!(one_line("a\nb"), "a\\nb");
    }
}
