//! Running the command, and making sure that it read what irmod hashed.

use std::path::{Path, PathBuf};
use std::process::Output;
use std::time::{Duration, Instant};

use foldhash::HashSet;

use super::save::Saved;
use super::{Prepared, Session};
use crate::cache::depfile;
use crate::cache::doubt::{CountsAs, Doubt};
use crate::cache::facts::Observation;
use crate::cache::old_output::Content;
use crate::cache::outcome::{CacheUse, RunOutcome};
use crate::cache::process::{self, Ended};
use crate::cache::real_paths::RealPaths;
use crate::cache::record::{OutputFile, Product};
use crate::cache::side_output::SideOutputWatch;
use crate::cache::watch::{Seen, Watch};
use crate::error::{Error, InFile, Result};
use crate::store::Reason;

impl Prepared<'_> {
    /// `in_the_way` is the output whose content kept a cached result from being used, and that result.
    pub(super) fn compile(&self, in_the_way: Option<(&Path, &Product)>) -> Result<RunOutcome> {
        let Session { run, store, program, folder, standard_input } = &self.session;
        let Observation { job, inputs, .. } = &self.before;
        // Before the watch starts, which would take this for the command's reading.
        let old_contents = match self.old_contents().counts_as(Reason::UnclearOutput) {
            Ok(contents) => contents,
            Err(doubt) => return run.execute_in_doubt(store, doubt),
        };
        let side_outputs = SideOutputWatch::start(&job.side_outputs, program.canonical(), folder);
        let watch = Watch::start(run, job, &inputs.searched, folder, *standard_input);
        let timer = Instant::now();
        let Ended { output, interruption } = process::capture(run, program.path())?;
        let cost = timer.elapsed();
        let seen = watch.stop();
        let messages = run.surroundings.deliver(&output.stdout, &output.stderr)?;

        let status = output.status;
        let cache = || {
            // A command that handles a signal may succeed with half of its work done.
            if interruption.is_some() {
                return Err(Error::invalid("the command was interrupted"))
                    .counts_as(Reason::CommandFailed);
            }
            let mut product = self.collect(output, cost, &seen)?;
            product
                .add_side_outputs(job, folder, &side_outputs)
                .counts_as(Reason::UnclearOutput)?;
            for ((file, path), old) in product.files.iter_mut().zip(&job.outputs).zip(old_contents)
            {
                if !seen.discarded_old_output(path) {
                    file.may_build_on(run, folder, path, old);
                }
            }
            if let Some((_, earlier)) = in_the_way {
                product.learn_from(earlier);
            }
            let (after, listed) = self.confirm(&seen)?;
            seen.check_paths(after.inputs.files.iter().map(|file| &*file.path))
                .counts_as(Reason::ChangedMeanwhile)?;
            seen.check_old_outputs_were_not_read().counts_as(Reason::UnclearOutput)?;
            Ok(self.save(product, &after, listed, in_the_way.map(|(path, _)| path)))
        };
        let (reason, cause, store_error) = match cache() {
            Ok(Saved::Stored { reason, cause_of_miss }) => (reason, cause_of_miss, None),
            Ok(Saved::Refused(error)) => {
                (Reason::StoreFailed, "the store did not take the result".into(), Some(error))
            }
            Err(Doubt { reason, cause }) => (reason, cause.to_string(), None),
        };
        store.count(reason);
        let cache_use =
            if reason.is_miss() { CacheUse::Miss(cause) } else { CacheUse::Uncached(cause) };
        let outcome = RunOutcome::new(status, cache_use, messages);
        Ok(RunOutcome { store_error, interruption, ..outcome }.with_advice(run))
    }

    /// What each output of a declared command holds now. A known compiler never builds on that.
    fn old_contents(&self) -> Result<Vec<Option<Content>>> {
        let job = &self.before.job;
        if !job.is_declared() {
            return Ok(Vec::new());
        }
        job.outputs.iter().map(|path| Content::at(&self.session.folder, path)).collect()
    }

    fn collect(&self, output: Output, cost: Duration, seen: &Seen<'_>) -> Result<Product, Doubt> {
        let Output { status, stdout, stderr } = output;
        if !status.success() {
            return Err(Error::invalid(format_args!("the command failed ({status})")))
                .counts_as(Reason::CommandFailed);
        }
        seen.check_nothing_was_missed().counts_as(Reason::ChangedMeanwhile)?;
        seen.check_standard_input().counts_as(Reason::UnclearInput)?;
        seen.check_inherited_descriptors().counts_as(Reason::UnclearInput)?;
        seen.check_outputs_were_written().counts_as(Reason::UnclearOutput)?;
        let outputs = self.before.job.outputs.iter();
        let files = outputs
            .map(|path| OutputFile::read(&self.session.folder, path))
            .collect::<Result<_>>()
            .counts_as(Reason::UnclearOutput)?;
        self.before
            .job
            .check_outputs_are_distinct(&self.session.folder)
            .counts_as(Reason::UnclearOutput)?;
        Ok(Product { files, side_outputs: Vec::new(), stdout, stderr, cost, holes: Vec::new() })
    }

    /// Checks that what the command read is what irmod hashed. Gives all of that, and what the
    /// depfiles list.
    fn confirm(&self, seen: &Seen<'_>) -> Result<(Observation, Vec<PathBuf>), Doubt> {
        let Self { session, before } = self;
        let meanwhile = |change| Doubt {
            reason: Reason::ChangedMeanwhile,
            cause: Error::invalid(format_args!("while the command ran, {change}")),
        };
        let edited = |path: &Path| meanwhile(format!("{} was written", path.display()));
        if !session.program.is_unchanged(&session.folder) {
            return Err(meanwhile("the compiler changed".into()));
        }
        let mut listed = Vec::new();
        for path in &before.job.depfiles {
            listed.extend(session.read_depfile(path).counts_as(Reason::UnclearInput)?);
        }

        let after = session.observe(&[])?;
        if let Some(change) = after.facts.changes_since(&before.facts) {
            return Err(meanwhile(change));
        }
        // An edit that was undone again leaves only its stamp.
        let mut pairs = after.inputs.files.iter().zip(&before.inputs.files);
        if let Some((file, _)) = pairs.find(|(new, old)| new.stamp != old.stamp) {
            return Err(edited(&file.path));
        }

        let hashed: HashSet<_> = before.inputs.files.iter().map(|file| &file.canonical).collect();
        if !before.job.learns_inputs() {
            // glslc does not escape spaces, so not every word in its depfile is a file.
            let mut real_paths = RealPaths::new(&session.folder);
            let is_unhashed = |path: &&PathBuf| {
                real_paths.canonical(path).is_ok_and(|path| !hashed.contains(&path))
                    && session.folder.is_file(path)
            };
            return match listed.iter().find(is_unhashed) {
                Some(path) => Err(Error::invalid("irmod did not foresee this input").in_file(path))
                    .counts_as(Reason::UnclearInput),
                None => Ok((after, listed)),
            };
        }
        let after = session.observe(&listed)?;
        let mut learnt = after.inputs.files.iter().filter(|file| !hashed.contains(&file.canonical));
        match learnt.find(|file| file.stamp.is_some_and(|stamp| !seen.started_after(stamp))) {
            Some(file) => Err(edited(&file.path)),
            None => Ok((after, listed)),
        }
    }
}

impl Session<'_> {
    fn read_depfile(&self, path: &Path) -> Result<Vec<PathBuf>> {
        let (bytes, _) = self.folder.read(path)?;
        let text = String::from_utf8(bytes).map_err(Error::malformed).in_file(path)?;
        let paths = depfile::prerequisites(&text);
        paths.ok_or_else(|| Error::malformed("it is not in Make's syntax").in_file(path))
    }
}
