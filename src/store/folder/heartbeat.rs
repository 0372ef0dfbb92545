//! Shows those who wait for a lock that its holder is still running.
//!
//! A beat changes the lock file's length. Unlike its content, that can be seen on every system
//! while the file is locked.

use std::fs::File;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::store::fork::Process;
use crate::threads;

const INTERVAL: Duration = Duration::from_millis(200);

/// The lengths that a beating file goes through. They leave the store's stamp whole.
const LENGTHS: std::ops::Range<u64> = 16..256;

/// A thread that beats until this is dropped.
pub(super) struct Heartbeat {
    /// The thread ends when its sender is dropped.
    running: Option<(Sender<()>, JoinHandle<()>)>,
    process: Process,
}

impl Heartbeat {
    /// None if no thread may or can be started. Then the holder only looks suspended: others give up
    /// waiting sooner, and never take the lock from it.
    pub fn start(file: &Arc<File>) -> Option<Self> {
        if threads::limit() == 1 {
            return None;
        }
        let file = file.clone();
        let (sender, receiver) = mpsc::channel();
        let builder = thread::Builder::new().name("irmod-heartbeat".into());
        let thread = builder.spawn(move || beat(&file, &receiver)).ok()?;
        Some(Self { running: Some((sender, thread)), process: Process::current() })
    }
}

impl Drop for Heartbeat {
    fn drop(&mut self) {
        let Some((sender, thread)) = self.running.take() else { return };
        if self.process.is_current() {
            drop(sender);
            let _ = thread.join();
        } else {
            // The thread exists only in the parent.
            std::mem::forget((sender, thread));
        }
    }
}

fn beat(file: &File, stop: &Receiver<()>) {
    for length in LENGTHS.cycle() {
        if stop.recv_timeout(INTERVAL) != Err(RecvTimeoutError::Timeout) {
            return;
        }
        let _ = file.set_len(length);
    }
}
