//! Asking line by line, for screen readers, simple terminals and `vetsh approve`.

use std::collections::HashSet;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::thread::sleep;

use anstyle::Style;
use anyhow::Result;
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::termios::{FlushArg, tcflush};

use super::{SETTLING, details};
use crate::approval::{Always, Answer, Card, Offer, Queue, unanswered};
use crate::base::display::{escaped, one_line};
use crate::model::decision::Decision;
use crate::ui::style_of;

const GLANCE_MILLISECONDS: u16 = 200;

pub enum Choice {
    Answer(Answer),
    Skip,
    /// The request was answered elsewhere, or has expired.
    Gone,
    /// The input has ended.
    Quit,
}

/// Asks about each request in turn, until the input ends.
pub fn watch(queue: &Queue) -> Result<()> {
    say("Watching for requests. Control-D ends.\n")?;
    let mut skipped = HashSet::new();
    loop {
        let identity = |card: &Card| (card.id.clone(), card.question.asked);
        let next = || queue.cards().iter().find(|card| !skipped.contains(&identity(card))).cloned();
        let Some(card) = next() else {
            match read_line(&|| next().is_none())? {
                Err(Choice::Quit) => return Ok(()),
                _ => continue,
            }
        };
        say("\n")?;
        io::stdout().write_all(b"\x07")?;
        show(&card)?;
        // What was typed before the request could be read is no answer to it.
        sleep(SETTLING);
        tcflush(io::stdin(), FlushArg::TCIFLUSH)?;
        // A caller that waits cannot stand behind a request that nobody waits for.
        let is_overtaken = || !card.live && next().is_some_and(|other| other.live);
        let is_there = || queue.cards().iter().any(|other| identity(other) == identity(&card));
        match choose(&card, &|| is_there() && !is_overtaken())? {
            Choice::Answer(answer) => {
                let receipt = queue.answer(&card.id, &card.question.fingerprint, &answer);
                say(&(one_line(&receipt.unwrap_or_else(|error| unanswered(&error))) + "\n"))?;
            }
            Choice::Skip => _ = skipped.insert(identity(&card)),
            Choice::Gone if is_there() => say("\nThat stays pending, since an agent waits for this one.\n")?,
            Choice::Gone => say("\nThat request was answered elsewhere, or has changed or gone.\n")?,
            Choice::Quit => return Ok(()),
        }
    }
}

pub fn show(card: &Card) -> io::Result<()> {
    let (bold, mark) = (Style::new().bold(), style_of(Decision::Ask).underline());
    let state = if card.live { "Waiting request" } else { "Pending request" };
    let mut text =
        format!("{bold}{state} from {}, {}{bold:#}\n", details::agent(&card.question), details::timing(card));
    for block in details::blocks(card) {
        text.extend(details::heading(&block).map(|heading| format!("  {bold}{heading}{bold:#}\n")));
        for line in block.lines {
            // The bar keeps a line of the request from posing as one of ours.
            text += &format!("  | {}", line.kind.sign());
            for segment in line.segments {
                let style = if segment.marked { mark } else { Style::new() };
                text += &format!("{style}{}{style:#}", segment.text);
            }
            text += "\n";
        }
    }
    for fact in details::facts(&card.question) {
        text += &format!("  {:<10} {}\n", format!("{}:", fact.label), fact.text);
    }
    say(&text)
}

/// Prompts until there is a choice. Enter alone is none.
pub fn choose(card: &Card, is_open: &dyn Fn() -> bool) -> Result<Choice> {
    let has_session = card.question.session.is_some();
    let session = if has_session { "s = for this agent session, " } else { "" };
    let prompt = format!("Allow? y = once, {session}a = always, n = deny, m = deny with a message, l = later: ");
    let ask = |prompt: &str| say(prompt).map_err(Into::into).and_then(|()| read_line(is_open));
    loop {
        let answer = match ask(&prompt)?.map(|line| line.to_lowercase()) {
            Err(interruption) => return Ok(interruption),
            Ok(line) => match (line.as_str(), &card.question.always) {
                ("y" | "yes", _) => Ok(Some(Answer::Once)),
                ("s" | "session", _) if has_session => Ok(Some(Answer::Session)),
                ("a" | "always", Always::Offers(offers)) => {
                    let Some(Offer { pick, rules, .. }) = offers.first() else { continue };
                    let heading = details::always_heading(&card.question);
                    let preview = format!("{heading}\n\n{}\nSave? y = yes, n = no: ", escaped(rules));
                    ask(&preview)?.map(|line| {
                        matches!(line.to_lowercase().as_str(), "y" | "yes").then_some(Answer::Always(*pick))
                    })
                }
                ("a" | "always", Always::Unavailable(reason)) => say(&(one_line(reason) + "\n")).map(|()| Ok(None))?,
                ("n" | "no", _) => Ok(Some(Answer::denial(""))),
                ("m" | "message", _) => ask("Message to the agent: ")?.map(|message| Some(Answer::denial(&message))),
                ("l" | "later", _) => Err(Choice::Skip),
                _ => Ok(None),
            },
        };
        if let Some(choice) = answer.map_or_else(Some, |answer| answer.map(Choice::Answer)) {
            return Ok(choice);
        }
    }
}

/// A line from the terminal, or why none came. Reading is unbuffered, so that typed-ahead input can be discarded.
fn read_line(is_open: &dyn Fn() -> bool) -> Result<Result<String, Choice>> {
    let stdin = io::stdin();
    while matches!(
        poll(&mut [PollFd::new(stdin.as_fd(), PollFlags::POLLIN)], GLANCE_MILLISECONDS),
        Ok(0) | Err(Errno::EINTR)
    ) {
        if !is_open() {
            return Ok(Err(Choice::Gone));
        }
    }
    let mut buffer = [0; 4096];
    let length = nix::unistd::read(stdin, &mut buffer)?;
    let line = buffer.get(..length).and_then(|line| line.strip_suffix(b"\n"));
    Ok(line.map(|line| String::from_utf8_lossy(line).trim().into()).ok_or(Choice::Quit))
}

fn say(text: &str) -> io::Result<()> {
    let mut stdout = anstream::stdout();
    stdout.write_all(text.as_bytes())?;
    stdout.flush()
}
