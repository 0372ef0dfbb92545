//! Shows those who wait for a lock that its holder is still running.
//!
//! A beat changes the lock file's length. Unlike its content, that can be seen on every system
//! while the file is locked.

use std::fs::File;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use super::locked;

const INTERVAL: Duration = Duration::from_millis(200);

/// The lengths that a beating file goes through. They leave the store's stamp whole.
const LENGTHS: std::ops::Range<u64> = 16..256;

/// One thread for all the locks of a store, which ends soon after the last is released.
#[derive(Default)]
pub(super) struct Heartbeat(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    files: Vec<Arc<File>>,
    has_thread: bool,
}

/// A file that beats until this is dropped.
pub(super) struct Beating {
    state: Arc<Mutex<State>>,
    file: Arc<File>,
}

impl Heartbeat {
    /// If no thread can be started, the holder only looks suspended, and others give up sooner.
    pub fn start(&self, file: &Arc<File>) -> Beating {
        let mut state = locked(&self.0);
        state.files.push(file.clone());
        if !state.has_thread {
            let shared = self.0.clone();
            let thread = thread::Builder::new().name("irmod-heartbeat".into());
            state.has_thread = thread.spawn(move || beat(&shared)).is_ok();
        }
        Beating { state: self.0.clone(), file: file.clone() }
    }
}

impl Drop for Beating {
    fn drop(&mut self) {
        locked(&self.state).files.retain(|file| !Arc::ptr_eq(file, &self.file));
    }
}

fn beat(state: &Mutex<State>) {
    for length in LENGTHS.cycle() {
        thread::sleep(INTERVAL);
        let mut state = locked(state);
        if state.files.is_empty() {
            state.has_thread = false;
            return;
        }
        for file in &state.files {
            let _ = file.set_len(length);
        }
    }
}
