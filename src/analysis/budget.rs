//! How much more of a request may be read. Past a limit the reading stops, and the answer is never allow.

use std::cell::Cell;

use crate::base::limits::{self, Limit};

/// Shared by all that reads one request. Work is counted in bytes handled, against [`limits::EXPANSION`].
#[derive(Default)]
pub struct Budget {
    spent: Cell<usize>,
    depth: Cell<usize>,
    exceeded: Cell<Option<&'static Limit>>,
}

impl Budget {
    /// Counts work. False once any limit is passed.
    pub fn spend(&self, bytes: usize) -> bool {
        self.spent.set(self.spent.get().saturating_add(bytes).saturating_add(limits::STEP));
        self.within(&limits::EXPANSION, self.spent.get())
    }

    /// Stops the reading if `count` is past `limit`. False once any limit is passed.
    pub fn within(&self, limit: &'static Limit, count: usize) -> bool {
        if count > limit.most {
            self.exceed(limit);
        }
        !self.is_exhausted()
    }

    /// Takes a step that can contain itself and costs `bytes`, unless a limit is passed.
    pub fn nested<T>(&self, bytes: usize, step: impl FnOnce() -> T) -> Option<T> {
        if !self.within(&limits::NESTING, self.depth.get() + 1) || !self.spend(bytes) {
            return None;
        }
        self.depth.update(|depth| depth + 1);
        let result = step();
        self.depth.update(|depth| depth - 1);
        Some(result)
    }

    pub fn exceed(&self, limit: &'static Limit) {
        self.exceeded.set(self.exceeded.get().or(Some(limit)));
    }

    /// The first limit that was passed.
    pub fn exceeded(&self) -> Option<&'static Limit> {
        self.exceeded.get()
    }

    pub fn is_exhausted(&self) -> bool {
        self.exceeded().is_some()
    }
}
