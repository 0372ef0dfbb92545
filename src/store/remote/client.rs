//! Running the asynchronous client's requests on the caller's own thread.

use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use futures_util::FutureExt;
use object_store::ObjectStore;
use tokio::runtime::{Builder, Handle, Runtime};

use super::failure::Failure;
use crate::error::{Error, Result};
use crate::store::fork::Process;
use crate::threads;

/// A connection to a remote, for one process. Nothing of it runs between requests.
pub(super) struct Client {
    pub objects: Arc<dyn ObjectStore>,
    /// Holds a bucket's sockets from one request to the next. A folder has none.
    runtime: Option<Runtime>,
    process: Process,
    /// The limit on threads that it was set up for.
    thread_limit: usize,
}

impl Client {
    pub fn of_folder(objects: Arc<dyn ObjectStore>) -> Self {
        Self::new(objects, None)
    }

    pub fn of_bucket(objects: Arc<dyn ObjectStore>) -> Result<Self> {
        // The thread that looks up a host's name ends as soon as it has.
        let runtime =
            Builder::new_current_thread().enable_all().thread_keep_alive(Duration::ZERO).build()?;
        Ok(Self::new(objects, Some(runtime)))
    }

    fn new(objects: Arc<dyn ObjectStore>, runtime: Option<Runtime>) -> Self {
        Self { objects, runtime, process: Process::current(), thread_limit: threads::limit() }
    }

    /// False after a fork, or a change of the limit on threads.
    pub fn is_still_fit(&self) -> bool {
        self.process.is_current() && self.thread_limit == threads::limit()
    }

    /// Waits for a request. The outer error is a failure to run it at all.
    pub fn run<T: Send>(
        &self,
        request: impl Future<Output = Result<T, Failure>> + Send,
    ) -> Result<Result<T, Failure>> {
        if Handle::try_current().is_err() {
            return self.run_here(request);
        }
        // The caller is in a runtime of its own, and tokio cannot run one inside another.
        if threads::limit() == 1 {
            return Err(Error::unsupported(
                "with a limit of one thread, a remote cannot be used from within a tokio runtime",
            ));
        }
        thread::scope(|scope| {
            let helper = thread::Builder::new().spawn_scoped(scope, || self.run_here(request))?;
            helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn run_here<T>(
        &self,
        request: impl Future<Output = Result<T, Failure>>,
    ) -> Result<Result<T, Failure>> {
        match &self.runtime {
            Some(runtime) => Ok(runtime.block_on(async {
                // Lets the client notice the sockets that were closed since the last request.
                tokio::task::yield_now().await;
                request.await
            })),
            None if threads::limit() > 1 => run_with_file_thread(request),
            // With no runtime, the client uses files directly, and so is done at the first poll.
            None => {
                let unfinished = || io::Error::other("the request was cut short").into();
                request.now_or_never().ok_or_else(unfinished)
            }
        }
    }
}

/// Files are used from a second thread, so that a network mount that hangs can be given up on.
fn run_with_file_thread<T>(
    request: impl Future<Output = Result<T, Failure>>,
) -> Result<Result<T, Failure>> {
    let runtime = Builder::new_current_thread().enable_time().max_blocking_threads(1).build()?;
    let result = runtime.block_on(request);
    // Otherwise, dropping the runtime waits for the thread to end.
    if matches!(result, Err(Failure::Silent)) {
        runtime.shutdown_background();
    }
    Ok(result)
}

impl Drop for Client {
    fn drop(&mut self) {
        let Some(runtime) = self.runtime.take() else { return };
        if !self.process.is_current() {
            // The parent shares the sockets and the event queue, and closing would act on those.
            std::mem::forget((runtime, self.objects.clone()));
        } else {
            // Unlike a drop, this is allowed within the caller's own runtime.
            runtime.shutdown_background();
        }
    }
}
