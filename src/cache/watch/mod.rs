//! What happens while the command runs, and would not show in a look before and a look after.

mod descriptors;
mod notifier;
mod outputs;
mod paths;
mod stream;
mod truncation;

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::disk::{self, Stamp};
use super::folder::WorkingFolder;
use super::job::Job;
use super::run::Run;
use super::standard_input::StandardInput;
use crate::error::Result;
use descriptors::DescriptorWatch;
use notifier::{Events, Notifier};
use outputs::OutputWatch;
use paths::PathWatch;
use stream::InputWatch;

pub(super) struct Watch<'a> {
    notifier: Notifier,
    paths: PathWatch<'a>,
    outputs: OutputWatch<'a>,
    input: Option<InputWatch<'a>>,
    /// None for a known compiler, which reads only what its arguments and sources name.
    descriptors: Option<DescriptorWatch>,
    /// By the clock that stamps files. Zero where no stamp will be held against it.
    started: Duration,
}

/// What a [`Watch`] saw. Each check fails with a reason not to cache the result.
pub(super) struct Seen<'a> {
    watch: Watch<'a>,
    events: Events,
}

impl<'a> Watch<'a> {
    /// `searched` is every path at which the command may look for an input.
    pub fn start(
        run: &'a Run,
        job: &'a Job,
        searched: &'a [PathBuf],
        folder: &'a WorkingFolder,
        input: Option<StandardInput>,
    ) -> Self {
        let mut notifier = Notifier::new();
        let paths = PathWatch::start(&mut notifier, job, searched, folder.path());
        let outputs = OutputWatch::start(&mut notifier, run, job, folder);
        let stream = run.surroundings.input();
        let input = input.map(|before| InputWatch::start(&mut notifier, stream, before));
        let descriptors = job.is_declared().then(|| DescriptorWatch::start(&mut notifier, run));
        let needs_time = job.learns_inputs() || !paths.is_complete();
        let started = needs_time.then(disk::next_tick).and_then(Result::ok).unwrap_or_default();
        Self { notifier, paths, outputs, input, descriptors, started }
    }

    pub fn stop(mut self) -> Seen<'a> {
        Seen { events: self.notifier.stop(), watch: self }
    }
}

impl Seen<'_> {
    /// Whether a file's last change certainly came before the command.
    pub fn started_after(&self, stamp: Stamp) -> bool {
        stamp.precedes(self.watch.started)
    }

    pub fn check_nothing_was_missed(&self) -> Result<()> {
        self.events.check_none_were_lost()
    }

    pub fn check_standard_input(&self) -> Result<()> {
        self.watch.input.as_ref().map_or(Ok(()), |input| input.check(&self.events))
    }

    pub fn check_inherited_descriptors(&self) -> Result<()> {
        self.watch.descriptors.as_ref().map_or(Ok(()), |watch| watch.check(&self.events))
    }

    pub fn check_outputs_were_written(&self) -> Result<()> {
        self.watch.outputs.check_written(&self.events)
    }

    pub fn check_old_outputs_were_not_read(&self) -> Result<()> {
        self.watch.outputs.check_not_read(&self.events)
    }

    /// Whether the command certainly threw away, unread, what the output at `path` held.
    pub fn discarded_old_output(&self, path: &Path) -> bool {
        self.watch.outputs.was_discarded(path, &self.events)
    }

    /// Checks that each searched path, and each of `inputs`, led to one place throughout.
    pub fn check_paths<'p>(&self, inputs: impl Iterator<Item = &'p Path>) -> Result<()> {
        self.watch.paths.check(inputs, &self.events, self.watch.started)
    }
}
