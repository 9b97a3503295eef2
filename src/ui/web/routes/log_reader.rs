//! A thread that reads the log once, and from then on only what is added to it.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::audit::{History, Lines};

/// How long the log stays in memory after the page last asked for it.
const KEPT_FOR: Duration = Duration::from_secs(120);

type Order = Box<dyn FnOnce(Result<&History>) + Send>;

pub struct Reader(Sender<Order>);

impl Reader {
    pub fn start() -> Self {
        let (sender, orders) = mpsc::channel();
        thread::spawn(move || {
            while let Ok(first) = orders.recv() {
                serve_until_idle(first, &orders);
            }
        });
        Self(sender)
    }

    /// What `look` makes of the log as it is now.
    pub fn read<T: Send + 'static>(&self, look: impl FnOnce(&History) -> T + Send + 'static) -> Result<T> {
        let (sender, reply) = mpsc::channel();
        let sent = self.0.send(Box::new(move |history| _ = sender.send(history.map(look))));
        sent.ok().and_then(|()| reply.recv().ok()).context("the log's reader has ended")?
    }
}

fn serve_until_idle(first: Order, orders: &Receiver<Order>) {
    let mut known = None;
    for order in std::iter::once(first).chain(std::iter::from_fn(|| orders.recv_timeout(KEPT_FOR).ok())) {
        order(caught_up(known.take()).map(|log| &known.insert(log).1));
    }
}

fn caught_up(known: Option<(Lines, History)>) -> Result<(Lines, History)> {
    let (mut lines, mut history) = match known {
        Some((lines, history)) => (lines.newer()?, history),
        None => (Lines::open()?, History::default()),
    };
    for line in &mut lines {
        if let Some(record) = line?.record()? {
            history.add(record);
        }
    }
    Ok((lines, history))
}
