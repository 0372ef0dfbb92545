//! Leaving a remote alone after it has failed, so that a build does not wait for it at every miss.

use std::fs;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::store::sharing::locked;

const REST: Duration = Duration::from_secs(30);

pub(super) struct Rest {
    since: Mutex<Option<Instant>>,
    /// In a store's folder, this file tells other processes. It is written when the rest starts.
    file: &'static str,
    /// What that file holds, to tell this remote from another.
    subject: String,
}

impl Rest {
    pub fn new(file: &'static str, subject: String) -> Self {
        Self { since: Mutex::default(), file, subject }
    }

    pub fn is_on(&self, store: &Path) -> bool {
        if locked(&self.since).is_some_and(|since| since.elapsed() < REST) {
            return true;
        }
        let file = store.join(self.file);
        let written = fs::metadata(&file).and_then(|file| file.modified());
        let is_recent = written.is_ok_and(|time| time.elapsed().is_ok_and(|age| age < REST));
        is_recent && fs::read(file).is_ok_and(|subject| subject == self.subject.as_bytes())
    }

    pub fn start(&self) {
        *locked(&self.since) = Some(Instant::now());
    }

    /// Tells other processes too.
    pub fn start_everywhere(&self, store: &Path) {
        self.start();
        let _ = fs::write(store.join(self.file), &self.subject);
    }
}
