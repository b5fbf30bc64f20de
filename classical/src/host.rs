//! What a model asks of the program around it: cores and a signal to stop.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::error::{Error, Result};

pub trait Host: Sync {
    /// Asked very often, so it must be cheap.
    fn cancelled(&self) -> bool;

    /// Calls `work` once for each number below `count`, on this thread and on any idle cores.
    /// Pieces never wait for each other, but one may call `for_each` itself.
    fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync));

    /// The share of the work that is done, from 0 to 1. Any thread may call it.
    fn progress(&self, done: f64);
}

/// A host with one core and no interruptions.
#[derive(Debug, Clone, Copy, Default)]
pub struct Alone;

impl Host for Alone {
    fn cancelled(&self) -> bool {
        false
    }

    fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        (0..count).for_each(work);
    }

    fn progress(&self, _done: f64) {}
}

impl dyn Host + '_ {
    pub fn check(&self) -> Result<()> {
        if self.cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// The results of `work` on each item, in order, or the error of the first that fails.
    pub fn map<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let slots: Vec<_> = items.into_iter().map(|item| Mutex::new((Some(item), None))).collect();
        let run = |piece: usize| {
            let mut slot = slots[piece].lock().expect("each slot has one user");
            let item = slot.0.take().expect("the host runs each piece once");
            slot.1 = Some(self.check().and_then(|()| work(item)));
        };
        if slots.len() == 1 {
            run(0);
        } else {
            self.for_each(slots.len(), &run);
        }
        let result = |slot: Mutex<(_, Option<Result<R>>)>| slot.into_inner().ok()?.1;
        slots.into_iter().map(|slot| result(slot).unwrap_or(Err(Error::Cancelled))).collect()
    }

    /// Like `map`, for the items that make up nearly all of the work.
    pub(crate) fn map_with_progress<T: Send, R: Send>(
        &self,
        items: impl ExactSizeIterator<Item = T>,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let (count, done) = (items.len(), AtomicUsize::new(0));
        self.map(items, |item| {
            let result = work(item)?;
            self.progress((done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / count as f64);
            Ok(result)
        })
    }
}
