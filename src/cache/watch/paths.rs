//! Whether a file, a folder or a link came or went where the command looks for its inputs.
//!
//! A header that shadows another just while the compiler looks would else leave no trace.

use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::notifier::{Event, Events, Interest, Notifier, WatchId};
use crate::cache::disk::{Links, Stamp};
use crate::cache::job::Job;
use crate::error::{Error, Result};

pub(super) struct PathWatch<'a> {
    job: &'a Job,
    here: &'a Path,
    steps: Steps,
    /// The folders that the user declares, in which any name counts.
    declared: HashSet<PathBuf>,
    /// Those, and each folder that holds a step. None if it cannot be watched.
    folders: HashMap<PathBuf, Option<WatchId>>,
}

impl<'a> PathWatch<'a> {
    pub fn start(
        notifier: &mut Notifier,
        job: &'a Job,
        searched: &[PathBuf],
        here: &'a Path,
    ) -> Self {
        let mut steps = Steps::default();
        for path in searched {
            steps.follow(here, path);
        }
        let sources = job.sources.iter().filter_map(|(path, _)| steps.follow(here, path));
        let declared: HashSet<_> = sources.filter(|path| path.is_dir()).collect();
        let holders = steps.all().filter_map(Path::parent);
        let folders: HashSet<_> = holders.chain(declared.iter().map(PathBuf::as_path)).collect();
        let watch = |folder: &Path| (folder.to_owned(), notifier.watch(folder, Interest::Names));
        let folders = folders.into_iter().map(watch).collect();
        Self { job, here, steps, declared, folders }
    }

    pub fn is_complete(&self) -> bool {
        self.folders.values().all(Option::is_some)
    }

    pub fn check<'p>(
        &self,
        inputs: impl Iterator<Item = &'p Path>,
        events: &Events,
        started: Duration,
    ) -> Result<()> {
        let mut steps = self.steps.clone();
        for path in inputs {
            steps.follow(self.here, path);
        }
        let mut to_outputs = Steps::default();
        let follow = |path| to_outputs.follow(self.here, &self.here.join(path));
        let outputs: HashSet<_> = self.job.outputs.iter().filter_map(follow).collect();
        let reported = self.reported(events);

        let is_watched = |folder: &Path| self.folders.get(folder).is_some_and(Option::is_some);
        let has_changed = |step: &Path| match step.parent() {
            Some(folder) if is_watched(folder) => reported.contains(step),
            _ => stamps_allow_change(step, started, &to_outputs),
        };
        // Beside an output, the command may have scratch files.
        let is_all_input =
            |folder: &Path| self.declared.contains(folder) && !to_outputs.contains(folder);
        let members = reported.iter().filter(|path| path.parent().is_some_and(is_all_input));
        let suspects = steps.all().chain(members.map(PathBuf::as_path));
        match suspects.filter(|step| has_changed(step) && !outputs.contains(*step)).min() {
            Some(step) => Err(Error::invalid(format_args!(
                "while the command ran, {} may have come or gone",
                step.strip_prefix(self.here).unwrap_or(step).display()
            ))),
            None => Ok(()),
        }
    }

    fn reported(&self, events: &Events) -> HashSet<PathBuf> {
        let mut paths = HashSet::default();
        for (folder, watch) in &self.folders {
            for event in watch.iter().flat_map(|&watch| events.of(watch)) {
                if let Event::NameChanged(name) = event {
                    paths.insert(folder.join(name));
                }
            }
        }
        paths
    }
}

/// Whether `step` may have come or gone, where the kernel gives no reports. That would have stamped
/// it and its folder. The folders on the way to an output are stamped anyway, and so prove nothing.
fn stamps_allow_change(step: &Path, started: Duration, to_outputs: &Steps) -> bool {
    let is_old =
        |path: &Path| Stamp::at(path, Links::Kept).is_ok_and(|stamp| stamp.precedes(started));
    let folder = step.parent().unwrap_or(step);
    let youngest = if fs::symlink_metadata(step).is_ok() { step } else { folder };
    !is_old(folder) && !is_old(youngest) && !to_outputs.contains(youngest)
}

/// Each name that the kernel looks up to follow some paths, as a path with no link before that
/// name, and where it leads.
#[derive(Clone, Default)]
struct Steps(HashMap<OsString, Option<PathBuf>>);

impl Steps {
    fn all(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(Path::new)
    }

    fn contains(&self, step: &Path) -> bool {
        self.0.contains_key(step.as_os_str())
    }

    /// Gives where `path` leads from `folder`, if anything is there.
    fn follow(&mut self, folder: &Path, path: &Path) -> Option<PathBuf> {
        let mut place = folder.to_owned();
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => drop(place.pop()),
                Component::RootDir | Component::Prefix(_) => place.push(component),
                Component::Normal(name) => place = self.take(&place, place.join(name))?,
            }
        }
        Some(place)
    }

    fn take(&mut self, folder: &Path, step: PathBuf) -> Option<PathBuf> {
        if let Some(known) = self.0.get(step.as_os_str()) {
            return known.clone();
        }
        // This also ends a loop of links.
        self.0.insert(step.clone().into(), None);
        let place = match fs::symlink_metadata(&step).ok()?.is_symlink() {
            true => self.follow(folder, &fs::read_link(&step).ok()?)?,
            false => step.clone(),
        };
        self.0.insert(step.into(), Some(place.clone()));
        Some(place)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cache::disk::next_tick;

    #[test]
    fn without_reports_the_stamps_of_folders_tell() {
        let scratch = tempfile::tempdir().unwrap();
        let here = scratch.path().canonicalize().unwrap();
        fs::create_dir(here.join("inc")).unwrap();
        let job = Job { outputs: vec!["out".into()], ..Job::default() };
        let searched = ["a.h", "inc/a.h"].map(PathBuf::from);
        let mut watch = PathWatch::start(&mut Notifier::new(), &job, &searched, &here);
        watch.folders.clear();
        let started = next_tick().unwrap();
        let check = || watch.check([].into_iter(), &Events::default(), started);

        fs::write(here.join("out"), "").unwrap();
        check().unwrap();
        fs::write(here.join("inc/a.h"), "").unwrap();
        fs::remove_file(here.join("inc/a.h")).unwrap();
        assert!(check().unwrap_err().message().ends_with("may have come or gone"));
    }
}
