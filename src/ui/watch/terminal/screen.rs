//! Drawing: the queue on top, one request in full below it, and the keys at the bottom.

use std::env;

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Block, BorderType, Padding, Paragraph, Row, Table, TableState};

use super::state::{Receipt, State, Step};
use super::text;
use crate::approval::{Always, Card};
use crate::audit::Outcome;
use crate::base::display::one_line;
use crate::model::request::headline;
use crate::ui::watch::picker::Picker;
use crate::ui::watch::{Invitation, details};

pub const MOST_QUEUE_ROWS: usize = 6;
/// In fewer columns the labels push a request's text off the screen.
const NARROWEST: usize = text::LABEL_WIDTH + 2;

pub fn draw(frame: &mut Frame, state: &mut State, banner: &str) {
    let area = frame.area().inner(Margin::new(1, 0));
    if let (Step::Inviting, Some(invitation)) = (&state.step, &state.invitation) {
        let [top, body] = Layout::vertical([Length(1), Fill(1)]).areas(area);
        draw_header(frame, state, top);
        return draw_invitation(frame, invitation, body);
    }
    let footer = footer(state, area.width.into());
    let queue_rows = if state.cards.len() > 1 {
        state.cards.len().min(MOST_QUEUE_ROWS).min(usize::from(area.height) / 4)
    } else {
        0
    };
    let heights = [Length(1), rows(queue_rows), Fill(1), rows(footer.len())];
    let [top, queue, body, bottom] = Layout::vertical(heights).areas(area);
    draw_header(frame, state, top);
    draw_queue(frame, state, queue);
    if state.shown.is_some() {
        draw_request(frame, state, body);
    } else {
        draw_idle(frame, state, banner, body);
    }
    frame.render_widget(Text::from(footer), bottom);
    if env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) {
        frame.buffer_mut().content.iter_mut().for_each(|cell| cell.fg = Color::Reset);
    }
}

fn rows(count: usize) -> ratatui::layout::Constraint {
    Length(u16::try_from(count).unwrap_or(u16::MAX))
}

fn draw_header(frame: &mut Frame, state: &State, area: Rect) {
    let waiting = state.cards.iter().take_while(|card| card.live).count();
    let counts =
        [(waiting, "waiting", Style::new().yellow().bold()), (state.cards.len() - waiting, "pending", Style::new())];
    let counts = counts.into_iter().filter(|(count, ..)| *count > 0);
    let counts = counts.map(|(count, name, style)| Span::styled(format!("  {count} {name}"), style));
    frame.render_widget(Line::from_iter(["vetsh watch".bold()].into_iter().chain(counts)), area);
    let keys = match (&state.step, &state.invitation) {
        (Step::Inviting, _) => "any key: the queue · q quit",
        (_, Some(_)) => "w web link · q quit",
        (_, None) => "q quit",
    };
    frame.render_widget(Line::from(keys.dim()).right_aligned(), area);
}

/// The code keeps its colours under `NO_COLOR`, since not every scanner reads one that is inverted.
fn draw_invitation(frame: &mut Frame, Invitation { link, note, code }: &Invitation, area: Rect) {
    let width = usize::from(area.width);
    let mut lines = [text::paragraph(link.clone().bold(), width), text::paragraph(note.clone().dim(), width)].concat();
    let squares = code.lines().map(|row| Line::from(row.fg(Color::Indexed(231)).bg(Color::Indexed(16))));
    if lines.len() + code.lines().count() <= area.height.into() && squares.clone().all(|row| row.width() <= width) {
        lines.extend(squares);
    } else {
        lines.push("The QR code needs a larger window.".into());
    }
    frame.render_widget(Text::from(lines), area);
}

fn draw_queue(frame: &mut Frame, state: &State, area: Rect) {
    let row = |card: &Card| {
        let headline = headline(&card.question.request, usize::from(area.width).saturating_sub(32));
        let cells =
            [details::agent(&card.question).into(), headline.into(), Line::from(details::timing(card)).right_aligned()];
        Row::new::<[Line; 3]>(cells).style(if card.live { Style::new() } else { Style::new().dim() })
    };
    // Only the rows that fit are made, since thousands may be pending.
    let (place, height) = (state.place(), usize::from(area.height));
    let first = place.map_or(0, |place| (place + 1).saturating_sub(height.max(1)));
    let table = Table::new(state.cards.iter().skip(first).take(height).map(row), [Length(10), Fill(1), Length(18)]);
    let table = table.highlight_symbol("▸ ").row_highlight_style(Style::new().bold());
    frame.render_stateful_widget(table, area, &mut TableState::new().with_selected(place.map(|place| place - first)));
}

fn draw_request(frame: &mut Frame, State { shown, step, scroll, .. }: &mut State, area: Rect) {
    let Some(card) = shown else { return };
    let colour = if card.live { Color::Yellow } else { Color::Reset };
    let title = match step {
        Step::Confirming(_) => " Always allow ".into(),
        _ if card.question.agent.is_none() => " An agent asks ".into(),
        _ => format!(" {} asks ", details::agent(&card.question)),
    };
    let mut block = frame_box().border_style(colour).title(title.bold());
    block = block.title(Line::from(format!(" {} ", details::timing(card))).right_aligned());
    let inner = block.inner(area);
    let (width, height) = (usize::from(inner.width), usize::from(inner.height));
    let text::Page { lines, required } = match step {
        Step::Confirming(pick) => text::offers(&card.question, *pick, width),
        _ => text::request(card, width),
    };
    let last_top = lines.len().saturating_sub(height);
    (scroll.top, scroll.page) = (scroll.top.min(last_top), height.saturating_sub(1).max(1));
    scroll.is_cramped = height == 0 || width < NARROWEST;
    scroll.reached_end |= !scroll.is_cramped && scroll.top + height >= required;
    if last_top > 0 {
        let place = format!(" b ↑ {} · Space ↓ {} lines ", scroll.top, last_top - scroll.top);
        block = block.title_bottom(Line::from(place.bold()).right_aligned());
    }
    let visible: Vec<_> = lines.into_iter().skip(scroll.top).take(height).collect();
    frame.render_widget(Paragraph::new(visible).block(block), area);
}

fn draw_idle(frame: &mut Frame, state: &State, banner: &str, area: Rect) {
    let block = frame_box().border_style(Style::new().dim());
    let width = usize::from(block.inner(area).width);
    let mut lines =
        vec![Line::from("Nothing is waiting."), "A bell rings when an agent needs you.".dim().into(), Line::default()];
    lines.extend(banner.lines().flat_map(|line| text::paragraph(line.to_owned().into(), width)));
    if !state.receipts.is_empty() {
        lines.push("Your answers, latest first".dim().into());
        lines.extend(state.receipts.iter().rev().take(area.height.into()).map(|receipt| {
            Line::from(vec![sign(receipt), headline(&receipt.request, width.saturating_sub(2)).into()])
        }));
    }
    frame.render_widget(Paragraph::new(lines).block(block), area);
}

fn frame_box() -> Block<'static> {
    Block::bordered().border_type(BorderType::Rounded).padding(Padding::new(1, 1, 1, 0))
}

fn sign(receipt: &Receipt) -> Span<'static> {
    if receipt.outcome == Outcome::Allow { "✓ ".green() } else { "✗ ".red() }
}

/// A notice or the last receipt, then the keys.
fn footer(state: &State, width: usize) -> Vec<Line<'static>> {
    let mut lines = match (&state.step, &state.notice, state.receipts.last()) {
        (Step::Writing { message, .. }, notice, _) => {
            let notice = notice.iter().flat_map(|notice| text::paragraph(one_line(notice).yellow(), width));
            let field = text::paragraph(format!("Message to the agent: {}▏", one_line(message)).into(), width);
            notice.chain(field).collect()
        }
        (_, Some(notice), _) => text::paragraph(one_line(notice).yellow(), width),
        (_, _, Some(receipt)) => text::paragraph(format!("Last answer: {}", one_line(&receipt.text)).dim(), width),
        _ => vec![Line::default()],
    };
    let mut line = Line::default();
    for (key, meaning, is_offered) in keys(state) {
        let spans = if is_offered && state.is_armed() {
            [format!(" {key} ").reversed(), format!(" {meaning}  ").into()]
        } else {
            [format!(" {key} ").dim(), format!(" {meaning}  ").dim()]
        };
        if line.width() + spans.iter().map(Span::width).sum::<usize>() > width + 2 {
            lines.push(std::mem::take(&mut line));
        }
        line.extend(spans);
    }
    lines.push(line);
    lines
}

fn keys(state: &State) -> Vec<(&'static str, String, bool)> {
    let Some(Card { question, .. }) = &state.shown else { return Vec::new() };
    let key = |key, meaning: &str| (key, meaning.to_owned(), true);
    let no = format!("deny {}", question.denial_lasts());
    match state.step {
        Step::Inviting => Vec::new(),
        Step::Confirming(_) => {
            let changes = state.picker().into_iter().flat_map(Picker::keys).map(|(name, meaning)| key(name, meaning));
            [key("y", "save and allow")].into_iter().chain(changes).chain([key("n", "back")]).collect()
        }
        Step::Writing { is_never: false, .. } => {
            vec![key("Enter", &no), key("Tab", "never instead"), key("Esc", "back")]
        }
        Step::Writing { is_never: true, .. } => {
            vec![key("Enter", "never allow"), key("Tab", &format!("{no} instead")), key("Esc", "back")]
        }
        Step::Choosing => vec![
            key("y", "once"),
            ("s", "session".into(), question.session.is_some()),
            ("a", "always".into(), matches!(question.always, Always::Offers(_))),
            key("n", &no),
            key("x", "never"),
            key("m", "deny and say why"),
            ("↑↓", "next".into(), state.cards.len() > 1),
        ],
    }
}
