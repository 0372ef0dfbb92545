//! What has happened to the cache that the index does not know yet.

use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use foldhash::HashMap;

use crate::store::fork::Process;
use crate::store::key::Key;
use crate::store::reasons::Reasons;
use crate::store::sharing::locked;
use crate::store::version::{micros, now};

/// Hits are saved with the next write, on closing, or once they are this many or this old.
const UNSAVED_HITS: usize = 4096;
const UNSAVED_TIME: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Usage {
    /// When each entry was last used, in microseconds since 1970.
    pub used: HashMap<Key, u64>,
    pub hits: u64,
    pub misses: u64,
    pub saved: Duration,
    /// These go to the [log](super::usage_log), and never to the index.
    pub reasons: Reasons,
    first_use: Option<Instant>,
    process: Process,
}

impl Usage {
    pub fn is_empty(&self) -> bool {
        let has_reasons = self.reasons != Reasons::default();
        self.used.is_empty() && self.hits == 0 && self.misses == 0 && !has_reasons
    }

    pub fn only_reasons(&self) -> Self {
        Self { reasons: self.reasons, ..Self::default() }
    }

    pub fn note_use(&mut self, key: Key) {
        self.used.insert(key, micros(now()));
        self.first_use.get_or_insert_with(Instant::now);
    }

    /// Whether it is time to save.
    pub fn is_due(&self) -> bool {
        self.used.len() >= UNSAVED_HITS
            || self.first_use.is_some_and(|time| time.elapsed() >= UNSAVED_TIME)
    }
}

#[derive(Default)]
pub(super) struct UnsavedUsage(Mutex<Usage>);

impl UnsavedUsage {
    pub fn lock(&self) -> MutexGuard<'_, Usage> {
        let mut usage = locked(&self.0);
        // What happened before a fork is the parent's to save, or it would be counted twice.
        if !usage.process.is_current() {
            *usage = Usage::default();
        }
        usage
    }

    pub fn take(&self) -> Usage {
        std::mem::take(&mut *self.lock())
    }

    /// Leaves the reasons.
    pub fn take_for_index(&self) -> Usage {
        let mut usage = self.lock();
        let left = usage.only_reasons();
        std::mem::replace(&mut *usage, left)
    }
}
