//! A request as styled lines that fit the screen. Nothing is cut: a long line goes on in the next.

use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthChar;

use crate::approval::preview::{self, LineKind};
use crate::approval::{Card, Question};
use crate::base::display::{escaped, one_line};
use crate::manage::propose::Pick;
use crate::ui::watch::details;
use crate::ui::watch::picker::Picker;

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

/// The widths of "always", then the rules of the one that is selected.
pub fn offers(question: &Question, pick: Pick, width: usize) -> Page {
    let mut lines = Vec::new();
    if let Some(picker) = Picker::new(&question.always, Some(pick)) {
        for (number, offer) in (1..).zip(picker.widths()) {
            let is_selected = offer.pick == picker.selected.pick;
            let (sign, style) = if is_selected { ("▸", Style::new().bold()) } else { (" ", Style::new().dim()) };
            let label = format!("{sign} {number} {:16}", one_line(&offer.label));
            let margins = [Span::styled(label.clone(), style), " ".repeat(label.chars().count()).into()];
            let covers = one_line(&offer.covers);
            if width >= 3 * label.chars().count() {
                lines.extend(wrapped(margins, [(covers.as_str(), style.not_bold())], width));
            } else {
                lines.push(Span::styled(label, style).into());
                lines.extend(wrapped(["    ".into(), "    ".into()], [(covers.as_str(), style.not_bold())], width));
            }
        }
        lines.push(Line::default());
        lines.extend(paragraph(details::always_heading(question).into(), width));
        for line in escaped(&picker.selected.rules).lines() {
            lines.extend(code([(line, Style::new().green())], width));
        }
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
