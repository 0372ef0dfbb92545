//! Whether the command wrote its outputs, and whether it read what they held before.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::notifier::{Event, Events, Interest, Notifier, WatchId};
use super::truncation::TruncationWatch;
use crate::cache::disk::{self, Stamp};
use crate::cache::folder::WorkingFolder;
use crate::cache::job::Job;
use crate::cache::run::Run;
use crate::cache::words::{possible_paths, shell_words};
use crate::error::{Error, Result};

/// Options after which, by custom, comes a file that is only written.
const OUTPUT_OPTIONS: &[&str] =
    &["-o", "--output", "-Fo", "-Fh", "-Fc", "-Fd", "-Fe", "-Fre", "/Fo", "/Fh", "/Fc", "/Fd"];

pub(super) struct OutputWatch<'a> {
    run: &'a Run,
    job: &'a Job,
    folder: &'a WorkingFolder,
    outputs: Vec<WatchedOutput<'a>>,
}

struct WatchedOutput<'a> {
    path: &'a Path,
    stamp: Option<Stamp>,
    link_target: Option<PathBuf>,
    has_content: bool,
    watch: Option<WatchId>,
    /// It also keeps the old file's inode from being given to a new one.
    truncation: Option<TruncationWatch>,
}

impl WatchedOutput<'_> {
    /// Whether it was read before anything was written to it. None if that is unknown.
    fn was_read(&self, events: &Events) -> Option<bool> {
        let first = events.of(self.watch?).first();
        Some(first.is_some_and(|event| *event != Event::Written))
    }
}

impl<'a> OutputWatch<'a> {
    pub fn start(
        notifier: &mut Notifier,
        run: &'a Run,
        job: &'a Job,
        folder: &'a WorkingFolder,
    ) -> Self {
        let mut outputs = Vec::new();
        for path in &job.outputs {
            let metadata = folder.metadata(path);
            // Before the notifier, which would take this for the command's reading.
            let truncation =
                job.is_declared().then(|| TruncationWatch::start(&folder.resolve(path)));
            outputs.push(WatchedOutput {
                truncation: truncation.flatten(),
                path,
                stamp: folder.stamp(path),
                link_target: folder.link_target(path),
                has_content: metadata.is_some_and(|metadata| metadata.len() > 0),
                watch: notifier.watch(&folder.resolve(path), Interest::Content),
            });
        }
        Self { run, job, folder, outputs }
    }

    pub fn check_written(&self, events: &Events) -> Result<()> {
        for old in &self.outputs {
            // A hit would leave a plain file there, or write through the old link.
            if self.folder.link_target(old.path) != old.link_target {
                return Err(
                    Error::unsupported("the command makes or replaces a link").in_file(old.path)
                );
            }
            let now = self.folder.stamp(old.path);
            let was_ignored = now == old.stamp && !self.was_found_right(old, events);
            if now.is_none() || was_ignored {
                return Err(Error::invalid("the command did not write it").in_file(old.path));
            }
        }
        Ok(())
    }

    /// A compiler may read an old text output, and leave it alone if it is right but for its encoding.
    fn was_found_right(&self, old: &WatchedOutput<'_>, events: &Events) -> bool {
        let is_plain = |bytes: &[u8]| disk::plain_text(bytes) == bytes && !bytes.contains(&0);
        self.job.written_if_changed.iter().any(|path| path == old.path)
            && old.was_read(events) == Some(true)
            && self.folder.read(old.path).is_ok_and(|(bytes, _)| is_plain(&bytes))
    }

    /// Whether the old file at `path` was replaced or truncated before anything read it.
    pub fn was_discarded(&self, path: &Path, events: &Events) -> bool {
        let old = self.outputs.iter().find(|old| old.path == path);
        let Some(WatchedOutput {
            stamp: Some(stamp),
            watch: Some(watch),
            truncation: Some(truncation),
            ..
        }) = old
        else {
            return false;
        };
        let mut since_first_read =
            events.of(*watch).iter().skip_while(|event| **event != Event::Read);
        if self.folder.stamp(path).is_some_and(|now| now.is_of_other_file(stamp)) {
            return since_first_read.next().is_none();
        }
        // Any write may have been the truncation, so a read is harmless only after the last.
        truncation.was_truncated() && !since_first_read.any(|event| *event == Event::Written)
    }

    /// No key covers what an output held, so a hit would overwrite a new input with an old result.
    pub fn check_not_read(&self, events: &Events) -> Result<()> {
        if !self.job.is_declared() {
            return Ok(());
        }
        for old in &self.outputs {
            let is_depfile = self.job.depfiles.iter().any(|path| path == old.path);
            let by_custom =
                || is_depfile || is_named_only_as_output(&self.run.args, old.path, self.folder);
            let cause = match old.was_read(events) {
                _ if is_appended_to(&self.run.args, old.path, self.folder) => {
                    "the command appends to it"
                }
                _ if !old.has_content => continue,
                Some(true) => "the command reads it before it writes it",
                None if !by_custom() => "the command may read it before it writes it",
                Some(false) | None => continue,
            };
            return Err(Error::unsupported(cause).in_file(old.path));
        }
        Ok(())
    }
}

/// Whether a line for a shell has `>> output`, which shows as a plain write.
fn is_appended_to(arguments: &[OsString], output: &Path, folder: &WorkingFolder) -> bool {
    let lines = arguments.iter().filter_map(|argument| argument.to_str());
    let after_marks = lines.flat_map(|line| line.split(">>").skip(1));
    let mut targets = after_marks.filter_map(|rest| shell_words(rest).next());
    targets.any(|target| folder.is_same_entry(target.as_ref(), output))
}

/// Whether the arguments name `output` just once, as in `-o output`.
fn is_named_only_as_output(arguments: &[OsString], output: &Path, folder: &WorkingFolder) -> bool {
    let names_it = |word: &OsString| {
        possible_paths(word).iter().any(|path| folder.is_same_entry(path, output))
    };
    let places: Vec<_> = (0..arguments.len()).filter(|&at| names_it(&arguments[at])).collect();
    let [at] = places[..] else { return false };
    let word_before = arguments[..at].last();
    word_before.is_some_and(|word| OUTPUT_OPTIONS.iter().any(|option| word == option))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_reports_only_an_output_option_shows_that_a_file_is_not_read() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let folder = WorkingFolder::new(".".as_ref()).unwrap();
        let is_output = |line: &str| {
            let word =
                |word| if word == "FILE" { file.path().into() } else { OsString::from(word) };
            is_named_only_as_output(
                &line.split(' ').map(word).collect::<Vec<_>>(),
                file.path(),
                &folder,
            )
        };
        assert!(is_output("a.hlsl -Fo FILE"));
        assert!(!is_output("FILE -o FILE") && !is_output("-i FILE") && !is_output("a.hlsl"));
    }
}
