//! The full-screen interface.

mod screen;
mod state;
mod text;

use std::io::{self, Write};
use std::time::{Duration, Instant};

use anyhow::Result;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event, KeyEventKind};
use ratatui::crossterm::execute;

use super::{Invitation, details};
use crate::approval::Queue;
use state::{Action, State, Step};

const REFRESH: Duration = Duration::from_millis(200);

/// Gives the way to the page as it is now, if there is a page. Removing a browser changes the link.
type Invite<'a> = &'a dyn Fn() -> Result<Option<Invitation>>;

/// Shows the queue until the person quits. `banner` is shown while the queue is empty.
pub fn watch(queue: &Queue, banner: &str, invite: Invite) -> Result<()> {
    let mut terminal = ratatui::try_init()?;
    // Pasted text then arrives as one event, not as keys that could answer.
    let ended = execute!(io::stdout(), EnableBracketedPaste)
        .map_err(Into::into)
        .and_then(|()| run(&mut terminal, queue, banner, invite));
    let _ = execute!(io::stdout(), DisableBracketedPaste);
    ratatui::restore();
    ended
}

fn run(terminal: &mut DefaultTerminal, queue: &Queue, banner: &str, invite: Invite) -> Result<()> {
    let mut state = State::inviting(invite()?);
    let mut drawn = None;
    loop {
        let revision = queue.revision();
        if state.refresh(queue.cards(), Instant::now()) {
            io::stdout().write_all(b"\x07")?;
        }
        // Without a key, only these change the screen.
        let looks = Some((revision, state.is_armed(), clocks(&state)));
        if drawn != looks {
            if matches!(state.step, Step::Inviting) {
                state.invitation = invite()?;
            }
            terminal.draw(|frame| screen::draw(frame, &mut state, banner))?;
            drawn = looks;
        }
        let mut patience = REFRESH;
        while event::poll(std::mem::take(&mut patience))? {
            drawn = None;
            match event::read()? {
                Event::Key(key) if key.kind == KeyEventKind::Press => match state.press(key, Instant::now()) {
                    Some(Action::Quit) => return Ok(()),
                    Some(Action::Answer(card, answer)) => {
                        let receipt = queue.answer(&card.id, &card.question.fingerprint, &answer);
                        state.answered(&card, &answer, receipt);
                    }
                    None => {}
                },
                Event::Paste(text) => state.paste(&text),
                _ => {}
            }
        }
    }
}

/// The times that the screen may show: those of the rows around the chosen one.
fn clocks(state: &State) -> Vec<String> {
    let first = state.place().unwrap_or(0).saturating_sub(screen::MOST_QUEUE_ROWS);
    state.cards.iter().skip(first).take(2 * screen::MOST_QUEUE_ROWS).map(details::timing).collect()
}
