//! Passing signals on to the command while waiting for it.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Output};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::backend::SignalDelivery;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use super::system;

/// The longest sleep, in case whoever started this process has blocked `SIGCHLD`.
const NAP: Timespec = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };
const NO_WAIT: Timespec = Timespec { tv_sec: 0, tv_nsec: 0 };
/// As much as a pipe holds.
const PIPE_BYTES: usize = 1 << 16;

/// A handler cannot be removed again, so between relays it does what the signal would have done.
struct Handlers {
    signals: Vec<i32>,
    is_idle: Arc<AtomicBool>,
}

static HANDLERS: LazyLock<Handlers> = LazyLock::new(|| {
    let is_idle = Arc::new(AtomicBool::new(true));
    let mut signals = vec![SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2];
    signals.retain(|&signal| !system::is_ignored(signal));
    signals.retain(|&signal| {
        signal_hook::flag::register_conditional_default(signal, is_idle.clone()).is_ok()
    });
    Handlers { signals, is_idle }
});

/// Catches the signals that would end this process. One that has not been passed on when this is
/// dropped takes effect then.
pub(super) struct Relay {
    delivery: SignalDelivery<UnixStream, WithRawSiginfo>,
    last_signal: Option<i32>,
}

impl Relay {
    pub fn start() -> io::Result<Self> {
        let (read, write) = UnixStream::pair()?;
        let signals = HANDLERS.signals.iter().chain(&[SIGCHLD]);
        let delivery = SignalDelivery::with_pipe(read, write, WithRawSiginfo, signals)?;
        HANDLERS.is_idle.store(false, Ordering::SeqCst);
        Ok(Self { delivery, last_signal: None })
    }

    pub fn last_signal(&self) -> Option<i32> {
        self.last_signal
    }

    /// Like [`Child::wait_with_output`]. After a signal it waits only for the child itself, and not
    /// for other processes that hold its pipes.
    pub fn wait_for(&mut self, mut child: Child) -> io::Result<Output> {
        let mut streams = [Stream::of(child.stdout.take()), Stream::of(child.stderr.take())];
        // These may have come before there was a child for the terminal to signal.
        let whoever_sent_it = |_: &_| true;
        self.pass_on(&child, whoever_sent_it);
        loop {
            let is_silent = streams.iter().all(|stream| stream.pipe.is_none());
            // Until then its number is not given to another process, which a signal could hit.
            let may_reap = is_silent || self.last_signal.is_some();
            if may_reap && let Some(status) = child.try_wait()? {
                self.read_some(&mut streams, &NO_WAIT)?;
                let [stdout, stderr] = streams.map(|stream| stream.bytes);
                return Ok(Output { status, stdout, stderr });
            }
            self.read_some(&mut streams, &NAP)?;
            self.pass_on(&child, |signal| !is_from_keyboard(signal));
        }
    }

    fn pass_on(&mut self, child: &Child, is_news_to_child: fn(&libc::siginfo_t) -> bool) {
        for caught in self.delivery.pending().filter(|caught| caught.si_signo != SIGCHLD) {
            self.last_signal = Some(caught.si_signo);
            if is_news_to_child(&caught)
                && let Some(signal) = Signal::from_named_raw(caught.si_signo)
            {
                // It may have ended already.
                let _ = kill_process(Pid::from_child(child), signal);
            }
        }
    }

    /// Waits for a signal or a message, and takes in the messages that are there.
    fn read_some(&self, streams: &mut [Stream; 2], patience: &Timespec) -> io::Result<()> {
        let pipes = streams.iter().filter_map(|stream| stream.pipe.as_ref());
        let mut polled: Vec<_> = pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
        polled.push(PollFd::new(self.delivery.get_read(), PollFlags::IN));
        rustix::io::retry_on_intr(|| poll(&mut polled, Some(patience)))?;
        let are_ready: Vec<_> = polled.iter().map(|pipe| !pipe.revents().is_empty()).collect();
        let open = streams.iter_mut().filter(|stream| stream.pipe.is_some());
        open.zip(are_ready).filter(|(_, ready)| *ready).try_for_each(|(stream, _)| stream.read())
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        HANDLERS.is_idle.store(true, Ordering::SeqCst);
        for caught in self.delivery.pending().filter(|caught| caught.si_signo != SIGCHLD) {
            let _ = signal_hook::low_level::emulate_default_handler(caught.si_signo);
        }
    }
}

/// A terminal sends Ctrl-C to the command as well, which might take a second one for impatience.
#[cfg(target_os = "linux")]
fn is_from_keyboard(signal: &libc::siginfo_t) -> bool {
    signal.si_code == libc::SI_KERNEL && [SIGINT, SIGQUIT].contains(&signal.si_signo)
}

#[cfg(not(target_os = "linux"))]
fn is_from_keyboard(_: &libc::siginfo_t) -> bool {
    false
}

/// What the command has said on one of its streams.
struct Stream {
    /// None once it has ended.
    pipe: Option<File>,
    bytes: Vec<u8>,
}

impl Stream {
    fn of(pipe: Option<impl Into<OwnedFd>>) -> Self {
        Self { pipe: pipe.map(|pipe| File::from(pipe.into())), bytes: Vec::new() }
    }

    fn read(&mut self) -> io::Result<()> {
        let Some(pipe) = &mut self.pipe else { return Ok(()) };
        let mut buffer = [0; PIPE_BYTES];
        match pipe.read(&mut buffer)? {
            0 => self.pipe = None,
            count => self.bytes.extend_from_slice(&buffer[..count]),
        }
        Ok(())
    }
}
