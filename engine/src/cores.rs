//! Lending the cores of idle workers to the tasks that are still running.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicIsize, AtomicUsize};

use rayon::{ThreadPool, ThreadPoolBuilder};

pub(crate) struct Cores {
    count: usize,
    /// Below zero while a worker has started on a core that is still lent.
    idle: AtomicIsize,
    pool: OnceLock<Option<ThreadPool>>,
}

/// Cores in use, which are given back when this is dropped.
pub(crate) struct Lease<'a>(&'a Cores, isize);

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.0.idle.fetch_add(self.1, Relaxed);
    }
}

impl Cores {
    pub fn new(count: usize) -> Self {
        Self { count, idle: AtomicIsize::new(count as isize), pool: OnceLock::new() }
    }

    /// Marks the calling worker's own core as busy.
    pub fn occupy(&self) -> Lease<'_> {
        self.idle.fetch_sub(1, Relaxed);
        Lease(self, 1)
    }

    pub fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        let wanted = count as isize - 1;
        let take = |idle: isize| (idle > 0 && wanted > 0).then(|| idle - idle.min(wanted));
        let Ok(idle) = self.idle.fetch_update(Relaxed, Relaxed, take) else {
            return (0..count).for_each(work);
        };
        let lease = Lease(self, idle.min(wanted));
        let start = || ThreadPoolBuilder::new().num_threads((self.count - 1).max(1)).build().ok();
        let Some(pool) = self.pool.get_or_init(start) else { return (0..count).for_each(work) };
        let next = AtomicUsize::new(0);
        let pieces = || std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        let drain = || pieces().take_while(|&piece| piece < count).for_each(work);
        pool.in_place_scope(|scope| {
            (0..lease.1).for_each(|_| scope.spawn(|_| drain()));
            drain();
        });
    }
}
