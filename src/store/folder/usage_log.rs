//! The file in which processes leave their use of the cache, for a later writer to move to the index.
//!
//! Adding a line here costs a small part of what a change to the index does, and waits for no writer.
//! The counts by reason stay here for good. Nothing in the file is worth an error: a line that
//! cannot be read is left out.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use super::locks;
use super::usage::Usage;
use crate::module::Digest;
use crate::store::key::Key;
use crate::store::reasons::Reason;
use crate::store::version::{micros, now};

const FILE: &str = "usage";

/// The lock is held for microseconds, unless its holder is suspended.
const PATIENCE: Duration = Duration::from_millis(200);
const PAUSE: Duration = Duration::from_micros(50);

/// Far more than a log that is not damaged has.
const MOST_BYTES: u64 = 16 << 20;
/// Keeps the sums of a damaged log from overflowing.
const LARGEST_COUNT: u64 = 1 << 40;

/// The log, locked.
struct Log(File);

impl Log {
    fn lock(file: File) -> io::Result<Self> {
        let start = Instant::now();
        while !locks::try_lock(&file)? {
            if start.elapsed() > PATIENCE {
                return Err(io::ErrorKind::TimedOut.into());
            }
            std::thread::sleep(PAUSE);
        }
        Ok(Self(file))
    }

    fn read(&self) -> io::Result<Vec<u8>> {
        let mut text = Vec::with_capacity(4096);
        (&self.0).take(MOST_BYTES).read_to_end(&mut text)?;
        Ok(text)
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        // Closing is not enough: a child process may share the file, and would keep it locked.
        let _ = self.0.unlock();
    }
}

/// Adds to the log, and gives its new length.
pub(super) fn append(root: &Path, usage: &Usage) -> io::Result<u64> {
    let text = to_text(usage);
    let mut log = Log::lock(locks::open(&root.join(FILE))?)?;
    let start = log.0.seek(SeekFrom::End(0))?;
    // Half a line would spoil the next one too.
    log.0.write_all(text.as_bytes()).inspect_err(|_| drop(log.0.set_len(start)))?;
    Ok(start + text.len() as u64)
}

/// What the log says, even if it is read-only.
pub(super) fn read(root: &Path) -> Usage {
    let text = File::open(root.join(FILE)).and_then(|file| Log::lock(file)?.read());
    from_text(&text.unwrap_or_default())
}

/// The start of the log, on its way to the index. Only the holder of the store's lock has one.
pub(super) struct Backlog {
    pub usage: Usage,
    len: usize,
}

impl Backlog {
    /// None if there is nothing to do, or the log could not be shortened afterwards.
    pub fn of(root: &Path) -> Option<Self> {
        let file = File::options().read(true).write(true).open(root.join(FILE)).ok()?;
        let text = Log::lock(file).ok()?.read().ok()?;
        let usage = from_text(&text);
        let is_settled = text == to_text(&usage.only_reasons()).as_bytes();
        (!is_settled).then_some(Self { usage, len: text.len() })
    }

    /// Takes it out of the log, now that the index has it.
    pub fn remove_from_log(&self, root: &Path) -> io::Result<()> {
        let mut log = Log::lock(locks::open(&root.join(FILE))?)?;
        let old = log.read()?;
        let added_since = old.get(self.len..).unwrap_or_default();
        let text = [to_text(&self.usage.only_reasons()).as_bytes(), added_since].concat();
        log.0.rewind()?;
        log.0.write_all(&text)?;
        log.0.set_len(text.len() as u64)
    }
}

fn to_text(usage: &Usage) -> String {
    let mut text = String::new();
    for (key, time) in &usage.used {
        let _ = writeln!(text, "{key} {time}");
    }
    let totals = [("hits", usage.hits), ("misses", usage.misses), ("saved", micros(usage.saved))];
    let reasons = usage.reasons.all().map(|(reason, count)| (reason.name(), count));
    for (name, count) in totals.into_iter().chain(reasons).filter(|&(_, count)| count > 0) {
        let _ = writeln!(text, "{name} {count}");
    }
    text
}

fn from_text(text: &[u8]) -> Usage {
    let mut usage = Usage::default();
    let now = micros(now());
    for line in String::from_utf8_lossy(text).lines() {
        let Some((name, number)) = line.split_once(' ') else { continue };
        let Ok(number) = number.parse::<u64>() else { continue };
        let count = number.min(LARGEST_COUNT);
        match name {
            "hits" => usage.hits += count,
            "misses" => usage.misses += count,
            "saved" => usage.saved += Duration::from_micros(count),
            _ if let Some(reason) = Reason::named(name) => usage.reasons.add(reason, count),
            _ if let Ok(key) = name.parse::<Digest>() => {
                usage.used.insert(Key::from(*key.as_bytes()), number.min(now));
            }
            _ => {}
        }
    }
    usage
}
