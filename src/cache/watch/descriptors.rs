//! Whether the command read a file or a pipe that it inherited open, as after `3< <(generate)`.

use std::fs;
use std::path::Path;

use super::notifier::{Event, Events, Interest, Notifier, WatchId};
use crate::cache::run::Run;
use crate::error::{Error, Result};

/// Each inherited descriptor above the standard streams, by its number.
pub(super) struct DescriptorWatch(Vec<(u32, WatchId)>);

impl DescriptorWatch {
    pub fn start(notifier: &mut Notifier, run: &Run) -> Self {
        let job_slots = job_slots(run);
        let mut watches = Vec::new();
        for entry in fs::read_dir("/proc/self/fd").into_iter().flatten().flatten() {
            let Ok(number) = entry.file_name().to_string_lossy().parse() else { continue };
            if number > 2
                && !job_slots.contains(&number)
                && is_inherited_input(number, &entry.path())
            {
                let watch = notifier.watch(&entry.path(), Interest::Reads);
                watches.extend(watch.map(|watch| (number, watch)));
            }
        }
        Self(watches)
    }

    pub fn check(&self, events: &Events) -> Result<()> {
        match self.0.iter().find(|(_, watch)| events.of(*watch).contains(&Event::Read)) {
            Some((number, _)) => Err(Error::unsupported(format_args!(
                "the command may have read descriptor {number}"
            ))),
            None => Ok(()),
        }
    }
}

/// The ends of the pipe through which `make -j` hands out turns, which it reads all the time.
fn job_slots(run: &Run) -> Vec<u32> {
    let flags = ["MAKEFLAGS", "CARGO_MAKEFLAGS"].map(|name| run.surroundings.variable(name));
    let words =
        flags.iter().flatten().filter_map(|flags| flags.to_str()).flat_map(str::split_whitespace);
    let options = words.filter(|word| word.starts_with("--jobserver-"));
    options
        .flat_map(|option| option.split(['=', ',']))
        .filter_map(|part| part.parse().ok())
        .collect()
}

#[cfg(target_os = "linux")]
fn is_inherited_input(number: u32, path: &Path) -> bool {
    use std::os::unix::fs::FileTypeExt;

    let info = fs::read_to_string(format!("/proc/self/fdinfo/{number}")).unwrap_or_default();
    let octal = info.lines().find_map(|line| line.strip_prefix("flags:")).unwrap_or_default();
    let Ok(flags) = i32::from_str_radix(octal.trim(), 8) else { return false };
    let is_inherited = flags & libc::O_CLOEXEC == 0;
    let is_readable = flags & libc::O_ACCMODE != libc::O_WRONLY;
    is_inherited
        && is_readable
        && path.metadata().is_ok_and(|it| it.is_file() || it.file_type().is_fifo())
}

#[cfg(not(target_os = "linux"))]
fn is_inherited_input(_: u32, _: &Path) -> bool {
    false
}
