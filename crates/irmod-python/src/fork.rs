//! Releasing the GIL, and making `os.fork` wait for the calls that have done so.
//!
//! A child that inherits a connection in use cannot use any store, and one that inherits a table half
//! made would wait for it for ever. A Python program cannot avoid that itself, since a pool forks from a
//! thread of its own whenever it needs a worker.
//!
//! These are counters and no locks, so that a child has nothing to wait for.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread::sleep;
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::PyDict;

static CALLS: AtomicUsize = AtomicUsize::new(0);
static FORKS: AtomicUsize = AtomicUsize::new(0);

const PAUSE: Duration = Duration::from_micros(200);

/// Runs a job without the GIL, and while no thread forks.
#[inline]
pub fn without_gil<T: Send>(py: Python<'_>, job: impl FnOnce() -> T + Send) -> T {
    py.detach(|| {
        begin_call();
        let _end = OnDrop(end_call);
        job()
    })
}

/// Runs the user's code from within such a job. That code may itself fork.
pub fn allowing_forks<T>(callback: impl FnOnce(Python<'_>) -> T) -> T {
    end_call();
    let _resume = OnDrop(begin_call);
    Python::attach(callback)
}

fn begin_call() {
    loop {
        CALLS.fetch_add(1, SeqCst);
        if FORKS.load(SeqCst) == 0 {
            return;
        }
        end_call();
        sleep(PAUSE);
    }
}

fn end_call() {
    CALLS.fetch_sub(1, SeqCst);
}

struct OnDrop(fn());

impl Drop for OnDrop {
    fn drop(&mut self) {
        (self.0)();
    }
}

#[pyfunction]
fn before(py: Python<'_>) {
    FORKS.fetch_add(1, SeqCst);
    py.detach(|| {
        while CALLS.load(SeqCst) > 0 {
            sleep(PAUSE);
        }
    });
}

#[pyfunction]
fn after_in_parent() {
    FORKS.fetch_sub(1, SeqCst);
}

#[pyfunction]
fn after_in_child() {
    CALLS.store(0, SeqCst);
    FORKS.store(0, SeqCst);
}

pub fn register(py: Python<'_>) -> PyResult<()> {
    let Some(register_at_fork) = py.import("os")?.getattr_opt("register_at_fork")? else {
        return Ok(());
    };
    // The hook that is registered last runs first, and a call that logs needs the lock that
    // `logging`'s hook takes.
    py.import("logging")?;
    let hooks = PyDict::new(py);
    hooks.set_item("before", wrap_pyfunction!(before, py)?)?;
    hooks.set_item("after_in_parent", wrap_pyfunction!(after_in_parent, py)?)?;
    hooks.set_item("after_in_child", wrap_pyfunction!(after_in_child, py)?)?;
    register_at_fork.call((), Some(&hooks)).map(drop)
}
