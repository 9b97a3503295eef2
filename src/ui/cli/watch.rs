//! `vetsh watch`.

use std::io::{self, IsTerminal};
use std::net::SocketAddr;
use std::process::ExitCode;
use std::time::Duration;
use std::{env, thread};

use anyhow::{Result, ensure};
use clap::Args;

use crate::approval::{Queue, Server};
use crate::marker;
use crate::settings::{Approver, Settings, WebSettings};
use crate::ui::watch::{plain, terminal};
use crate::ui::web::Page;

const LINK_GLANCE: Duration = Duration::from_secs(1);

#[derive(Args)]
pub struct Watch {
    /// Ask line by line, for screen readers and simple terminals
    #[arg(long)]
    plain: bool,
    /// Also serve a page for approvals, policies and history, and print the link that pairs a browser
    #[arg(long)]
    web: bool,
    /// Where the page listens, in place of the setting `web.listen` [default: 127.0.0.1:7477]
    #[arg(long, value_name = "IP:PORT", requires = "web")]
    listen: Option<SocketAddr>,
}

impl Watch {
    pub fn run(self) -> Result<ExitCode> {
        marker::refuse_under_agent("vetsh watch")?;
        let has_terminal = io::stdin().is_terminal();
        ensure!(has_terminal || self.web, "`vetsh watch` takes answers from a person, so it needs a terminal or --web");
        let settings = Settings::load()?;
        let banner = match settings.approver {
            Approver::Watch => "",
            _ => "The setting `approver` sends no questions here, so only pending requests will show.\n\n",
        };
        let web = WebSettings { listen: self.listen.or(settings.web.listen), ..settings.web.clone() };
        let queue = Queue::new(settings);
        let _server = Server::start(&queue)?;
        let page = self.web.then(|| Page::serve(&queue, &web)).transpose()?;
        let is_capable = io::stdout().is_terminal() && env::var_os("TERM").is_some_and(|name| name != "dumb");
        if has_terminal && is_capable && !self.plain {
            let invite = || page.as_ref().map(Page::invitation).transpose();
            return terminal::watch(&queue, banner, &invite).map(|()| ExitCode::SUCCESS);
        }
        eprint!("{banner}");
        if let Some(page) = page {
            let invitation = page.invitation()?;
            invitation.print()?;
            thread::spawn(move || print_new_links(&page, invitation.link));
        }
        if has_terminal {
            return plain::watch(&queue).map(|()| ExitCode::SUCCESS);
        }
        // The page serves alone, until a signal ends it.
        loop {
            thread::park();
        }
    }
}

/// Removing a browser changes the link. This never returns, since the page is announced only for as long as it is held.
fn print_new_links(page: &Page, mut printed: String) -> ! {
    loop {
        thread::sleep(LINK_GLANCE);
        if page.link().is_ok_and(|link| link != printed)
            && let Ok(invitation) = page.invitation()
        {
            let _ = invitation.print();
            printed = invitation.link;
        }
    }
}
