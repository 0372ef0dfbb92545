//! Noticing that the process has forked.
//!
//! A child gets copies of its parent's locks, sockets and thread handles, and releasing one of those
//! would release it for the parent too. So whatever holds one remembers its [`Process`].

#![allow(unsafe_code)]

use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How many forks lead to this process. Unlike the process's ID, it is read with no system call.
static FORKS: AtomicU64 = AtomicU64::new(0);

/// Tells a process from those that it was forked from.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Process(u64);

impl Process {
    pub fn current() -> Self {
        extern "C" fn count_fork() {
            FORKS.fetch_add(1, Relaxed);
        }
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| Handlers { in_child: Some(count_fork), ..Handlers::NONE }.register());
        Self(FORKS.load(Relaxed))
    }

    pub fn is_current(self) -> bool {
        self.0 == FORKS.load(Relaxed)
    }
}

impl Default for Process {
    fn default() -> Self {
        Self::current()
    }
}

/// What to call around every later `fork`, on the thread that forks.
#[cfg_attr(not(unix), allow(dead_code))]
pub(super) struct Handlers {
    pub before: Option<extern "C" fn()>,
    pub in_parent: Option<extern "C" fn()>,
    /// Other threads may have held any lock, so this must take none.
    pub in_child: Option<extern "C" fn()>,
}

impl Handlers {
    pub const NONE: Self = Self { before: None, in_parent: None, in_child: None };

    pub fn register(self) {
        #[cfg(unix)]
        {
            let [before, in_parent, in_child] = [self.before, self.in_parent, self.in_child]
                .map(|handler| handler.map(|safe| safe as unsafe extern "C" fn()));
            // SAFETY: the handlers are safe functions that take nothing and live as long as this code.
            let code = unsafe { libc::pthread_atfork(before, in_parent, in_child) };
            assert_eq!(code, 0, "out of memory");
        }
    }
}
