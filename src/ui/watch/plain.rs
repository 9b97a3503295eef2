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

use super::picker::Picker;
use super::{SETTLING, details};
use crate::approval::{Always, Answer, Card, Question, Queue, unanswered};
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
        // A caller that asks anew is off the queue for a moment, so the request counts as gone only after a second look.
        let is_queued = || queue.cards().iter().any(|other| other.id == card.id);
        let is_queued_soon = || {
            sleep(SETTLING);
            is_queued()
        };
        match choose(&card, &|| is_there() && !is_overtaken(), &|| is_queued() || is_queued_soon())? {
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

/// Prompts until there is a choice. Enter alone is none. `is_open` tells whether to go on waiting for one, and
/// `is_there` whether the request is still in the queue at all, if only as a retry.
pub fn choose(card: &Card, is_open: &dyn Fn() -> bool, is_there: &dyn Fn() -> bool) -> Result<Choice> {
    let question = &card.question;
    let session = if question.session.is_some() { "s = for this agent session, " } else { "" };
    let prompt = format!(
        "Allow? y = once, {session}a = always.\nDeny? n = {}, x = never allow, m or xm = with a message. l = later: ",
        question.denial_lasts()
    );
    // A denial also answers a retry, so what is typed of its message is not lost to one.
    let message = || ask("Message to the agent: ", is_there);
    loop {
        let answer = match ask(&prompt, is_open)?.map(|line| line.to_lowercase()) {
            Err(interruption) => return Ok(interruption),
            Ok(line) => match line.as_str() {
                "y" | "yes" => Ok(Some(Answer::Once)),
                "s" | "session" if question.session.is_some() => Ok(Some(Answer::Session)),
                "a" | "always" => choose_always(question, is_open)?,
                "n" | "no" => Ok(Some(Answer::denial(""))),
                "x" | "never" => Ok(Some(Answer::never(""))),
                "m" | "message" => message()?.map(|message| Some(Answer::denial(&message))),
                "xm" => message()?.map(|message| Some(Answer::never(&message))),
                "l" | "later" => Err(Choice::Skip),
                _ => Ok(None),
            },
        };
        if let Some(choice) = answer.map_or_else(Some, |answer| answer.map(Choice::Answer)) {
            return Ok(choice);
        }
    }
}

/// Shows the offers, again after each change, until one is saved. No answer leads back to the first prompt.
fn choose_always(question: &Question, is_open: &dyn Fn() -> bool) -> Result<Result<Option<Answer>, Choice>> {
    if let Always::Unavailable(reason) = &question.always {
        say(&(one_line(reason) + "\n"))?;
    }
    let mut pick = None;
    while let Some(picker) = Picker::new(&question.always, pick) {
        let mut text = String::from("\n");
        for (number, offer) in (1..).zip(picker.widths()) {
            let selected = if offer.pick == picker.selected.pick { " (selected)" } else { "" };
            text += &format!("  {number}. {}{selected}. {}\n", one_line(&offer.label), one_line(&offer.covers));
        }
        text += &format!("{}\n", details::always_heading(question));
        text.extend(escaped(&picker.selected.rules).lines().map(|line| format!("  | {line}\n")));
        let changes: String = picker.keys().iter().map(|(key, meaning)| format!(", {key} = {meaning}")).collect();
        let line = match ask(&format!("{text}Save? y = yes, n = no{changes}: "), is_open)? {
            Ok(line) => line.to_lowercase(),
            Err(interruption) => return Ok(Err(interruption)),
        };
        match line.as_str() {
            "y" | "yes" => return Ok(Ok(Some(Answer::Always(picker.selected.pick)))),
            "n" | "no" => break,
            key => pick = key.parse().ok().and_then(|key| picker.after(key)).or(pick),
        }
    }
    Ok(Ok(None))
}

fn ask(prompt: &str, is_open: &dyn Fn() -> bool) -> Result<Result<String, Choice>> {
    say(prompt)?;
    read_line(is_open)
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
