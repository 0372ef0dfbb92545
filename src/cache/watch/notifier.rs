//! The kernel's reports of what is done to files. Only Linux gives all that irmod needs.

use std::ffi::OsString;
use std::path::Path;

use foldhash::HashMap;

use crate::error::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct WatchId(i32);

#[derive(Clone, Copy)]
pub(super) enum Interest {
    /// The names that come and go in a folder.
    Names,
    /// The reads and writes of a file.
    Content,
    /// The reads of a terminal or a socket, to which others may write their messages.
    Reads,
}

#[derive(PartialEq, Eq)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(super) enum Event {
    NameChanged(OsString),
    Read,
    Written,
    /// All that shows of a file that was mapped.
    Closed,
}

#[derive(Default)]
pub(super) struct Events {
    by_watch: HashMap<WatchId, Vec<Event>>,
    some_were_lost: bool,
}

impl Events {
    /// In the order in which they happened.
    pub fn of(&self, watch: WatchId) -> &[Event] {
        self.by_watch.get(&watch).map_or(&[], Vec::as_slice)
    }

    pub fn check_none_were_lost(&self) -> Result<()> {
        match self.some_were_lost {
            true => Err(Error::invalid("while the command ran, too many files changed to follow")),
            false => Ok(()),
        }
    }
}

#[cfg(target_os = "linux")]
pub(super) struct Notifier {
    /// None if the user has as many as the system allows.
    ///
    /// Closing it takes some 10 ms, unless its watches were removed a little earlier: the kernel
    /// then waits for two grace periods, and hurries only one. So it stays open after [`Self::stop`].
    inotify: Option<std::os::fd::OwnedFd>,
    watches: Vec<WatchId>,
}

#[cfg(target_os = "linux")]
impl Notifier {
    pub fn new() -> Self {
        use rustix::fs::inotify::{self, CreateFlags};

        let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok();
        Self { inotify, watches: Vec::new() }
    }

    /// None if `path` cannot be watched.
    pub fn watch(&mut self, path: &Path, interest: Interest) -> Option<WatchId> {
        use rustix::fs::inotify::{self, WatchFlags as Flags};

        let flags = match interest {
            Interest::Names => Flags::CREATE | Flags::DELETE | Flags::MOVE,
            Interest::Content => Flags::ACCESS | Flags::MODIFY | Flags::CLOSE,
            Interest::Reads => Flags::ACCESS,
        };
        let number = inotify::add_watch(self.inotify.as_ref()?, path, flags | Flags::MASK_ADD);
        self.watches.push(WatchId(number.ok()?));
        self.watches.last().copied()
    }

    /// The same for something that has no path, such as a pipe.
    pub fn watch_open(
        &mut self,
        file: &impl std::os::fd::AsRawFd,
        interest: Interest,
    ) -> Option<WatchId> {
        self.watch(format!("/proc/self/fd/{}", file.as_raw_fd()).as_ref(), interest)
    }

    pub fn stop(&mut self) -> Events {
        use std::os::unix::ffi::OsStringExt;

        use rustix::fs::inotify::{self, ReadFlags as Flags};

        let mut events = Events::default();
        let Some(inotify) = &self.inotify else { return events };
        for WatchId(number) in self.watches.drain(..) {
            let _ = inotify::remove_watch(inotify, number);
        }
        let mut buffer = [std::mem::MaybeUninit::uninit(); 4096];
        let mut reader = inotify::Reader::new(inotify, &mut buffer);
        while let Ok(report) = reader.next() {
            let flags = report.events();
            events.some_were_lost |= flags.contains(Flags::QUEUE_OVERFLOW);
            let event = match report.file_name() {
                Some(name) => Event::NameChanged(OsString::from_vec(name.to_bytes().to_vec())),
                None if flags.contains(Flags::ACCESS) => Event::Read,
                None if flags.contains(Flags::MODIFY) => Event::Written,
                None if flags.intersects(Flags::CLOSE_WRITE | Flags::CLOSE_NOWRITE) => {
                    Event::Closed
                }
                None => continue,
            };
            events.by_watch.entry(WatchId(report.wd())).or_default().push(event);
        }
        events
    }
}

#[cfg(not(target_os = "linux"))]
pub(super) struct Notifier;

#[cfg(not(target_os = "linux"))]
impl Notifier {
    pub fn new() -> Self {
        Self
    }

    pub fn watch(&mut self, _: &Path, _: Interest) -> Option<WatchId> {
        None
    }

    pub fn watch_open(&mut self, _: &std::fs::File, _: Interest) -> Option<WatchId> {
        None
    }

    pub fn stop(&mut self) -> Events {
        Events::default()
    }
}
