//! Whether the command read its standard input, which it shares with irmod and nothing filters.

use std::fs::File;

use super::notifier::{Event, Events, Interest, Notifier, WatchId};
use crate::cache::standard_input::{StandardInput, StreamKind, cannot_watch};
use crate::error::{Error, Result};

pub(super) struct InputWatch<'a> {
    stream: Option<&'a File>,
    before: StandardInput,
    traffic: Option<WatchId>,
    /// For a pipe: one of irmod's own that has been read, since not every kernel reports on pipes.
    sample: Option<WatchId>,
    /// For a terminal or a socket, where Ctrl-D and `recv` are not reported as reads.
    arrivals: Option<Arrivals>,
}

impl<'a> InputWatch<'a> {
    pub fn start(notifier: &mut Notifier, stream: Option<&'a File>, before: StandardInput) -> Self {
        let mut watch = Self { stream, before, traffic: None, sample: None, arrivals: None };
        let Some(stream) = stream else { return watch };
        match before {
            StandardInput::Stream { kind: StreamKind::Pipe, .. } => {
                watch.traffic = notifier.watch_open(stream, Interest::Content);
                watch.sample = read_sample_pipe(notifier);
            }
            StandardInput::Stream { .. } => {
                watch.traffic = notifier.watch_open(stream, Interest::Reads);
                watch.arrivals = Arrivals::start(stream);
            }
            StandardInput::Empty | StandardInput::File { .. } => {}
        }
        watch
    }

    /// If nothing came and as much is waiting as before, nothing was taken.
    pub fn check(&self, events: &Events) -> Result<()> {
        let traffic = self.traffic.map_or(&[][..], |watch| events.of(watch));
        if traffic.contains(&Event::Read) {
            return Err(Error::unsupported("the command reads its standard input"));
        }
        let has_come = traffic.contains(&Event::Written)
            || self.arrivals.as_ref().is_some_and(Arrivals::any_since_last_asked);
        if has_come || StandardInput::of(self.stream)? != self.before {
            return Err(Error::unsupported("the command may have read its standard input"));
        }
        let reports_on_pipes = self.sample.is_some_and(|it| events.of(it).contains(&Event::Read));
        let is_watched = self.arrivals.is_some() || (self.traffic.is_some() && reports_on_pipes);
        match self.before {
            StandardInput::Stream { .. } if !is_watched => Err(cannot_watch()),
            _ => Ok(()),
        }
    }
}

#[cfg(target_os = "linux")]
fn read_sample_pipe(notifier: &mut Notifier) -> Option<WatchId> {
    use std::io::{Read, Write};

    let (mut reader, mut writer) = std::io::pipe().ok()?;
    let watch = notifier.watch_open(&reader, Interest::Reads)?;
    writer.write_all(b".").and_then(|()| reader.read_exact(&mut [0])).ok()?;
    Some(watch)
}

#[cfg(not(target_os = "linux"))]
fn read_sample_pipe(_: &mut Notifier) -> Option<WatchId> {
    None
}

/// Notes that input has come, even if it has been read since.
#[cfg(target_os = "linux")]
struct Arrivals(std::os::fd::OwnedFd);

#[cfg(target_os = "linux")]
impl Arrivals {
    fn start(stream: &File) -> Option<Self> {
        use rustix::event::epoll::{self, CreateFlags, EventData, EventFlags};

        // epoll drops an event unless the stream is still ready for something. So this also asks
        // for WRNORM, which stays true, and which writing to a terminal does not announce.
        let flags = EventFlags::IN | EventFlags::WRNORM | EventFlags::ET;
        let arrivals = Self(epoll::create(CreateFlags::CLOEXEC).ok()?);
        epoll::add(&arrivals.0, stream, EventData::new_u64(0), flags).ok()?;
        // There is one event at the start, unless the stream cannot be written after all.
        arrivals.any_since_last_asked().then_some(arrivals)
    }

    fn any_since_last_asked(&self) -> bool {
        use rustix::event::{Timespec, epoll};

        let mut events = Vec::with_capacity(1);
        let room = rustix::buffer::spare_capacity(&mut events);
        epoll::wait(&self.0, room, Some(&Timespec::default())) != Ok(0)
    }
}

#[cfg(not(target_os = "linux"))]
struct Arrivals;

#[cfg(not(target_os = "linux"))]
impl Arrivals {
    fn start(_: &File) -> Option<Self> {
        None
    }

    fn any_since_last_asked(&self) -> bool {
        true
    }
}
