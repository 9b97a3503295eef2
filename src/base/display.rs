//! Making text from an agent safe to show.

use std::borrow::Cow;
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

/// The same JSON, with `\u` escapes for the characters that [`escaped`] spells out. JSON itself lets C1 controls and
/// direction marks stand, and a terminal would act on them.
pub fn escaped_json(json: &str) -> Cow<'_, str> {
    let is_printable_ascii = json.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if is_printable_ascii || !json.contains(is_deceptive) {
        return json.into();
    }
    let mut shown = String::with_capacity(json.len());
    for character in json.chars() {
        if !is_deceptive(character) {
            shown.push(character);
            continue;
        }
        for unit in character.encode_utf16(&mut [0; 2]) {
            let _ = write!(shown, "\\u{unit:04x}");
        }
    }
    shown.into()
}

/// `value` as one line of [`escaped_json`].
pub fn json_line(value: &impl serde::Serialize) -> serde_json::Result<String> {
    Ok(escaped_json(&serde_json::to_string(value)?).into())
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
    fn json_keeps_its_value_and_shows_no_control() {
        let text = "é\u{9b}2K\u{202e}\u{e0041}\x7f";
        let line = json_line(&text).unwrap();
        assert_eq!(line, r#""é\u009b2K\u202e\udb40\udc41\u007f""#);
        assert_eq!(serde_json::from_str::<String>(&line).unwrap(), text);
    }

    #[test]
    fn escapes_and_direction_marks_are_spelled_out() {
        assert_eq!(escaped("a\x1b[2K\r\u{202e}é\n"), "a\\u{1b}[2K\\r\\u{202e}é\n");
        assert_eq!(one_line("a\nb"), "a\\nb");
    }
}
