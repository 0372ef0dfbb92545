//! How long to wait for another process, and what to say meanwhile.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};
use std::{fs, io, thread};

use crate::error::{Error, ErrorKind, Result};
use crate::store::options::OnWarning;

/// Written by whoever gives up a wait, so that the other compiles of a build need not each find
/// out as slowly.
const GAVE_UP_FILE: &str = "gave-up";
const GAVE_UP_LATELY: Duration = Duration::from_secs(30);

/// A wait is announced once one holder has taken this long, or a queue of them has.
const ANNOUNCE_HOLDER: Duration = Duration::from_secs(3);
const ANNOUNCE_QUEUE: Duration = Duration::from_secs(15);

const SHORTEST_PAUSE: Duration = Duration::from_micros(200);
const LONGEST_PAUSE: Duration = Duration::from_millis(2);

/// A longer pause counts as this much. This process was suspended, and perhaps the holder with it.
const LONGEST_COUNTED_PAUSE: Duration = Duration::from_millis(250);

/// What a wait is for, which decides how long it may last.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::store) enum Patience {
    /// A named version, or upkeep that the user asked for. Giving up is an error.
    Required,
    /// Reading or writing the cache, which a build can do without.
    Cache,
    /// The result of another's compile, which the waiter can also make itself.
    Compile,
    /// Work that is hardly worth a wait, such as saving statistics.
    AtMost(Duration),
}

struct Limits {
    /// For a holder that shows no sign of life.
    silence: Duration,
    total: Duration,
}

impl Patience {
    fn limits(self, gave_up_lately: bool) -> Limits {
        let (silence, total) = match (self, gave_up_lately) {
            (Self::Required, _) => (60, 3600),
            (Self::Cache, false) => (5, 20),
            (Self::Cache, true) => (1, 2),
            (Self::Compile, false) => (5, 60),
            (Self::Compile, true) => (1, 60),
            (Self::AtMost(total), _) => return Limits { silence: total, total },
        };
        Limits { silence: Duration::from_secs(silence), total: Duration::from_secs(total) }
    }
}

/// What all the waits of one store share.
#[derive(Clone)]
pub(super) struct Waits {
    root: Arc<Path>,
    on_warning: OnWarning,
}

impl Waits {
    pub fn new(root: &Path, on_warning: OnWarning) -> Self {
        Self { root: root.into(), on_warning }
    }

    /// Starts to wait for `holder`, who has locked `file`.
    pub fn start(&self, holder: &'static str, file: &Path, patience: Patience) -> Wait {
        Wait {
            waits: self.clone(),
            holder,
            file: file.to_owned(),
            patience,
            limits: patience.limits(self.gave_up_lately()),
            last_pause: Instant::now(),
            waited: Duration::ZERO,
            silent: Duration::ZERO,
            pulse: None,
            announce_at: Some(ANNOUNCE_HOLDER),
        }
    }

    pub fn warn(&self, warning: &Error) {
        (self.on_warning)(warning);
    }

    fn gave_up_lately(&self) -> bool {
        let time = fs::metadata(self.root.join(GAVE_UP_FILE)).and_then(|file| file.modified());
        time.is_ok_and(|time| time.elapsed().is_ok_and(|age| age < GAVE_UP_LATELY))
    }
}

/// What changes in a lock file while its holder runs: the length and the time.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Pulse(u64, Option<SystemTime>);

impl Pulse {
    pub fn of(file: &fs::File) -> Option<Self> {
        file.metadata().ok().map(|file| Self(file.len(), file.modified().ok()))
    }

    /// A beat changes the length. A release only writes its stamp, which Windows does not let
    /// anyone read while the next holder has the lock.
    pub fn shows_release_since(self, earlier: Self) -> bool {
        self.0 == earlier.0 && self.1 != earlier.1
    }
}

/// One wait.
pub(super) struct Wait {
    waits: Waits,
    holder: &'static str,
    file: PathBuf,
    patience: Patience,
    limits: Limits,
    last_pause: Instant,
    waited: Duration,
    silent: Duration,
    pulse: Option<Pulse>,
    /// None once it has been announced.
    announce_at: Option<Duration>,
}

impl Wait {
    /// Notes that the lock has passed from one holder to another.
    pub fn queue_has_moved(&mut self) {
        if let Some(time) = &mut self.announce_at {
            *time = ANNOUNCE_QUEUE.min(self.waited + ANNOUNCE_HOLDER);
        }
    }

    /// Sleeps until the next try, or fails if it is time to give up.
    pub fn pause(&mut self, pulse: Option<Pulse>) -> Result<()> {
        let step = self.last_pause.elapsed().min(LONGEST_COUNTED_PAUSE);
        self.last_pause = Instant::now();
        self.waited += step;
        if self.announce_at.take_if(|time| self.waited >= *time).is_some() {
            let kind = ErrorKind::Io(io::ErrorKind::WouldBlock);
            let notice = Error::new(kind, format_args!("waiting for {}", self.holder));
            self.waits.warn(&notice.in_file(&self.file));
        }
        self.silent = if pulse == self.pulse { self.silent + step } else { Duration::ZERO };
        self.pulse = pulse;

        if self.silent >= self.limits.silence {
            return Err(self.give_up("it makes no progress, and may be suspended"));
        }
        if self.waited >= self.limits.total {
            return Err(self.give_up("it is taking too long"));
        }
        thread::sleep((SHORTEST_PAUSE + self.waited / 16).min(LONGEST_PAUSE));
        Ok(())
    }

    fn give_up(&self, why: &str) -> Error {
        if !matches!(self.patience, Patience::AtMost(_)) {
            // Without the note, the next wait is only longer.
            let _ = fs::write(self.waits.root.join(GAVE_UP_FILE), "\n");
        }
        let message = format_args!("gave up waiting for {}: {why}", self.holder);
        Error::new(ErrorKind::Io(io::ErrorKind::TimedOut), message).in_file(&self.file)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How long a wait lasts on a clock that this test moves.
    fn seconds_waited(waits: &Waits, patience: Patience, is_alive: bool) -> u64 {
        let mut wait = waits.start("a test", Path::new("lock"), patience);
        for beat in 0.. {
            wait.last_pause -= LONGEST_COUNTED_PAUSE;
            if wait.pause(is_alive.then_some(Pulse(beat, None))).is_err() {
                break;
            }
        }
        wait.waited.as_secs()
    }

    #[test]
    fn a_live_holder_gets_longer_than_a_silent_one_but_not_for_ever() {
        let cases = [(Patience::Compile, false, [5, 1]), (Patience::Cache, true, [20, 2])];
        for (patience, is_alive, expected) in
            cases.into_iter().chain([(Patience::Compile, true, [60, 60])])
        {
            let folder = tempfile::tempdir().unwrap();
            let waits = Waits::new(folder.path(), Arc::new(|_| {}));
            let first = seconds_waited(&waits, patience, is_alive);
            let second = seconds_waited(&waits, patience, is_alive);
            assert_eq!([first, second], expected);
        }
    }
}
