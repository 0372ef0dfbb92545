//! The threads that irmod's calls may use.
//!
//! Loading and reading a module never starts one. Work on large inputs does: importing, compressing,
//! verifying, comparing, and going through a folder. [`set_limit`] turns that off.
//!
//! There is no pool. A call ends its threads before it returns, so a process may fork between calls.

use std::num::NonZeroUsize;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread;

use crate::error::Result;

/// 0 until it is set or first needed.
static LIMIT: AtomicUsize = AtomicUsize::new(0);
/// The threads that are running now, besides the callers' own.
static STARTED: AtomicUsize = AtomicUsize::new(0);

/// Lets a call use up to this many threads, its own included. With 1, irmod starts none.
///
/// Calls that run at the same time share the extra threads. The default is the number of cores,
/// and at least 2, since a store also uses a thread to wait.
pub fn set_limit(threads: NonZeroUsize) {
    LIMIT.store(threads.get(), Relaxed);
}

/// How many threads a call may use. Without the feature `threads`, that is always 1.
#[inline]
pub fn limit() -> usize {
    if !cfg!(feature = "threads") {
        return 1;
    }
    if LIMIT.load(Relaxed) == 0 {
        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get).max(2);
        // A limit that has been set meanwhile stands.
        let _ = LIMIT.compare_exchange(0, cores, Relaxed, Relaxed);
    }
    LIMIT.load(Relaxed)
}

/// Runs `job` for each number below `count`, on several threads, and gives the results in order.
pub fn map<T: Send>(count: usize, job: impl Fn(usize) -> T + Sync) -> Vec<T> {
    if count < 2 || limit() == 1 {
        return (0..count).map(job).collect();
    }
    let next = AtomicUsize::new(0);
    let results = Mutex::new(Vec::with_capacity(count));
    let run_next = || {
        let index = next.fetch_add(1, Relaxed);
        if index < count {
            let result = job(index);
            results.lock().unwrap_or_else(PoisonError::into_inner).push((index, result));
        }
        index < count
    };
    thread::scope(|scope| {
        let mut helpers = Vec::new();
        loop {
            // Asked again after each job, since another call may have given a thread back.
            while next.load(Relaxed) + helpers.len() + 1 < count
                && let Some(helper) = try_spawn(scope, || while run_next() {})
            {
                helpers.push(helper);
            }
            if !run_next() {
                break;
            }
        }
        helpers.into_iter().for_each(finish);
    });
    let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
    results.sort_unstable_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Like [`map`], for jobs of about the size of a block of instructions, of which a few are not
/// worth a thread. Of several errors, it gives the first in order.
pub fn try_map<T: Send>(count: usize, job: impl Fn(usize) -> Result<T> + Sync) -> Result<Vec<T>> {
    const WORTH_A_THREAD: usize = 8;
    if count < WORTH_A_THREAD {
        return (0..count).map(job).collect();
    }
    map(count, job).into_iter().collect()
}

/// Runs two jobs on an input of this many bytes: at once, if it is large enough to pay for that.
pub fn both<A, B: Send>(
    bytes: usize,
    first: impl FnOnce() -> A,
    second: impl Fn() -> B + Sync,
) -> (A, B) {
    const WORTH_A_THREAD: usize = 256 << 10;
    if bytes < WORTH_A_THREAD || limit() == 1 {
        return (first(), second());
    }
    thread::scope(|scope| {
        let helper = try_spawn(scope, &second);
        (first(), helper.map_or_else(&second, finish))
    })
}

/// What is in the slot, once `make` has filled it. Threads may race to do that: waiting instead could
/// hang a child after a fork.
#[inline]
pub(crate) fn get_or_race<T>(slot: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    slot.get().unwrap_or_else(|| {
        let made = make();
        slot.get_or_init(|| made)
    })
}

/// Like [`get_or_race`], for what can fail. The slot then stays empty.
#[inline]
pub(crate) fn try_get_or_race<T>(
    slot: &OnceLock<T>,
    make: impl FnOnce() -> Result<T>,
) -> Result<&T> {
    match slot.get() {
        Some(made) => Ok(made),
        None => make().map(|made| slot.get_or_init(|| made)),
    }
}

/// Starts a thread, if both the limit and the system allow one more.
fn try_spawn<'scope, T: Send + 'scope>(
    scope: &'scope thread::Scope<'scope, '_>,
    job: impl FnOnce() -> T + Send + 'scope,
) -> Option<thread::ScopedJoinHandle<'scope, T>> {
    let permit = Permit::take()?;
    let run = move || {
        let _permit = permit;
        job()
    };
    thread::Builder::new().spawn_scoped(scope, run).ok()
}

fn finish<T>(helper: thread::ScopedJoinHandle<'_, T>) -> T {
    helper.join().unwrap_or_else(|panic| resume_unwind(panic))
}

/// The right to run one more thread.
struct Permit;

impl Permit {
    fn take() -> Option<Self> {
        let one_more = |started: usize| (started + 1 < limit()).then_some(started + 1);
        STARTED.fetch_update(Relaxed, Relaxed, one_more).ok().map(|_| Self)
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        STARTED.fetch_sub(1, Relaxed);
    }
}
