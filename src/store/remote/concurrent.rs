//! Having several requests under way at once.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use crate::error::Result;
use crate::store::sharing::locked;
use crate::threads;

/// Requests mostly wait, so this does not depend on the number of cores.
const REQUESTS: usize = 16;

/// Runs `job` for each item, and gives the results in order. After a failure, no more are started.
pub(super) fn concurrently<I: Sync, T: Send>(
    items: &[I],
    job: impl Fn(&I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    if items.len() < 2 || threads::limit() == 1 {
        return items.iter().map(job).collect();
    }
    let next = AtomicUsize::new(0);
    let results = Mutex::new(Vec::with_capacity(items.len()));
    let work = || {
        loop {
            let index = next.fetch_add(1, Relaxed);
            let Some(item) = items.get(index) else { return };
            let result = job(item);
            if result.is_err() {
                next.store(items.len(), Relaxed);
            }
            locked(&results).push((index, result));
        }
    };
    thread::scope(|scope| {
        // If the system refuses a thread, the others do its share.
        let start = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..REQUESTS.min(items.len())).filter_map(start).collect();
        work();
        for helper in helpers {
            helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
    });
    let mut results = std::mem::take(&mut *locked(&results));
    results.sort_unstable_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
