//! Counts the process's open connections, to notice one that is carried across a fork.
//!
//! A child must neither use nor close such a connection. Nor may it open another: SQLite keeps one
//! record of the process's locks on each file, and the child inherits that record without the locks.
//! Idle connections are closed before a fork, so this concerns only those that were in use.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed, Ordering::SeqCst};

use crate::error::{Error, Result};
use crate::store::fork::Handlers;

static OPEN: AtomicUsize = AtomicUsize::new(0);
static HAS_INHERITED: AtomicBool = AtomicBool::new(false);

/// Lives from before a connection is opened until after it is closed.
pub(super) struct Counted(());

impl Counted {
    pub fn new() -> Result<Self> {
        extern "C" fn note_inherited() {
            HAS_INHERITED.store(OPEN.load(SeqCst) > 0, Relaxed);
        }
        static REGISTER: Once = Once::new();
        REGISTER
            .call_once(|| Handlers { in_child: Some(note_inherited), ..Handlers::NONE }.register());
        check_none_inherited()?;
        OPEN.fetch_add(1, SeqCst);
        Ok(Self(()))
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        OPEN.fetch_sub(1, SeqCst);
    }
}

pub(super) fn has_inherited() -> bool {
    HAS_INHERITED.load(Relaxed)
}

#[inline]
pub(super) fn check_none_inherited() -> Result<()> {
    if has_inherited() {
        return Err(Error::unsupported(
            "this process was forked while a snapshot was open or a call to a store was under way, \
             so it cannot use a store",
        ));
    }
    Ok(())
}
