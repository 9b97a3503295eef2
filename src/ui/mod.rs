//! What a person sees: the command line, the terminal approver and the page.

pub mod cli;
mod watch;
mod web;

use anstyle::{AnsiColor, Style};

use crate::model::decision::Decision;

fn style_of(decision: Decision) -> Style {
    let colour = match decision {
        Decision::Allow => AnsiColor::Green,
        Decision::Ask => AnsiColor::Yellow,
        Decision::Deny => AnsiColor::Red,
    };
    colour.on_default().bold()
}
