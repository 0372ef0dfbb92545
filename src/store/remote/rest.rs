//! Leaving a remote alone after it has failed, so that a build does not wait for it at every miss.

use std::fs;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::store::sharing::locked;

const REST: Duration = Duration::from_secs(30);

/// In a store's folder, this holds the URL of a remote that was silent when it was written.
const FILE: &str = "remote-silent";

#[derive(Default)]
pub(super) struct Rest(Mutex<Option<Instant>>);

impl Rest {
    pub fn is_on(&self, store: &Path, url: &str) -> bool {
        if locked(&self.0).is_some_and(|since| since.elapsed() < REST) {
            return true;
        }
        let file = store.join(FILE);
        let written = fs::metadata(&file).and_then(|file| file.modified());
        let is_recent = written.is_ok_and(|time| time.elapsed().is_ok_and(|age| age < REST));
        is_recent && fs::read(file).is_ok_and(|silent| silent == url.as_bytes())
    }

    pub fn start(&self) {
        *locked(&self.0) = Some(Instant::now());
    }

    /// Tells other processes too. That is worth it only when finding out is slow.
    pub fn start_everywhere(&self, store: &Path, url: &str) {
        self.start();
        let _ = fs::write(store.join(FILE), url);
    }
}
