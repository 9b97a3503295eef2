//! A request as styled lines that fit the screen. Nothing is cut: a long line goes on in the next.

use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthChar;

use crate::approval::preview::{self, LineKind};
use crate::approval::{Card, Question};
use crate::base::display::escaped;
use crate::ui::watch::details;

pub const LABEL_WIDTH: usize = 11;
/// Underlined too, so that it shows without colour.
const MARKED: Style = Style::new().fg(Color::Yellow).bold().underlined();

pub struct Page {
    pub lines: Vec<Line<'static>>,
    /// How many of the lines must have been on the screen before the request can be allowed.
    pub required: usize,
}

pub fn request(card: &Card, width: usize) -> Page {
    let mut lines = Vec::new();
    for block in details::blocks(card) {
        if !lines.is_empty() {
            lines.push(Line::default());
        }
        lines.extend(details::heading(&block).into_iter().flat_map(|heading| paragraph(heading.bold(), width)));
        lines.extend(block.lines.iter().flat_map(|line| preview_line(line, width)));
    }
    let (mut required, mut previous) = (lines.len(), "");
    lines.push(Line::default());
    for fact in details::facts(&card.question) {
        let label = if std::mem::replace(&mut previous, fact.label) == fact.label { "" } else { fact.label };
        let margins = [format!("{label:LABEL_WIDTH$}").dim(), " ".repeat(LABEL_WIDTH).into()];
        let style = if fact.weighty { Style::new().bold() } else { Style::new() };
        lines.extend(wrapped(margins, [(fact.text.as_str(), style)], width));
        if fact.weighty {
            required = lines.len();
        }
    }
    Page { lines, required }
}

fn preview_line(preview::Line { kind, segments }: &preview::Line, width: usize) -> Vec<Line<'static>> {
    let style = match kind {
        LineKind::Plain | LineKind::Kept => Style::new(),
        LineKind::Removed => Style::new().red(),
        LineKind::Added => Style::new().green(),
        LineKind::Remark => Style::new().dim(),
    };
    let marked = if *kind == LineKind::Plain { MARKED } else { style.bold().underlined() };
    let pieces = segments.iter().map(|segment| (segment.text.as_str(), if segment.marked { marked } else { style }));
    // The sign is part of the margin, so the rest of a long line cannot pose as another line of the diff.
    let margins = ["│", "┊"].map(|bar| Span::styled(format!("{bar} {}", kind.sign()), style.dim()));
    wrapped(margins, pieces, width)
}

pub fn rules(question: &Question, width: usize) -> Page {
    let mut lines = paragraph(details::always_heading(question).into(), width);
    lines.push(Line::default());
    for line in escaped(question.always.offers().first().map_or("", |offer| &offer.rules)).lines() {
        lines.extend(code([(line, Style::new().green())], width));
    }
    Page { required: lines.len(), lines }
}

pub fn paragraph(text: Span<'static>, width: usize) -> Vec<Line<'static>> {
    wrapped(Default::default(), [(&*text.content, text.style)], width)
}

/// A solid bar begins a line of the text, and a dotted one continues it.
fn code<'a>(pieces: impl IntoIterator<Item = (&'a str, Style)>, width: usize) -> Vec<Line<'static>> {
    wrapped(["│ ".dim(), "┊ ".dim()], pieces, width)
}

/// Breaks after a space where it can, and keeps every space.
fn wrapped<'a>(
    [first_margin, margin]: [Span<'static>; 2],
    pieces: impl IntoIterator<Item = (&'a str, Style)>,
    width: usize,
) -> Vec<Line<'static>> {
    let room = width.saturating_sub(margin.width()).max(2);
    let (mut lines, mut line, mut used) = (Vec::new(), Line::from(first_margin), 0);
    for (text, style) in pieces {
        let mut run = String::new();
        for word in text.split_inclusive(' ') {
            let mut whole_word = Some(word.chars().map(columns).sum()).filter(|needed| *needed <= room);
            for character in word.chars() {
                if used + whole_word.take().unwrap_or(columns(character)) > room {
                    line.push_span(Span::styled(std::mem::take(&mut run), style));
                    lines.push(std::mem::replace(&mut line, Line::from(margin.clone())));
                    used = 0;
                }
                run.push(character);
                used += columns(character);
            }
        }
        line.push_span(Span::styled(run, style));
    }
    lines.push(line);
    lines
}

fn columns(character: char) -> usize {
    // A variation selector can widen the character before it.
    if character == '\u{fe0f}' { 1 } else { character.width().unwrap_or(0) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_loses_nothing_and_overflows_nowhere() {
        let text = "a  b 漢字かな  é\u{301} ".repeat(9);
        for width in 2..30 {
            let lines = paragraph(text.clone().into(), width);
            assert!(lines.iter().all(|line| line.width() <= width));
            assert_eq!(lines.iter().map(Line::to_string).collect::<String>(), text);
        }
    }
}
