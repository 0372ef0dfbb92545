//! Two folders of modules.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use super::{Differ, rules};
use crate::compat::{Finding, Report};
use crate::dialects::{Form, Found};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::threads;

/// A module in one folder or both, by its paths relative to them.
enum FilePair {
    Both(PathBuf, PathBuf),
    Removed(PathBuf),
    Added(PathBuf),
}

/// What a comparison of two folders came to.
#[derive(Debug)]
#[non_exhaustive]
pub struct FolderReport {
    /// The differences. It does not pass if there are any `failures`.
    pub report: Report,
    /// The errors of the pairs that could not be compared.
    pub failures: Vec<Error>,
    /// The files of both folders that [only look like modules](Found::passed_over).
    pub passed_over: Vec<(PathBuf, &'static str)>,
}

impl Differ<'_> {
    /// Compares the modules of two folders, on all cores. They are paired by path, and `a.spv` also
    /// pairs with the `a.spv.irm` that `irmod pack` makes of it.
    ///
    /// `on_progress` is told how many pairs are done, and how many there are.
    pub fn report_folders(
        &self,
        old: impl AsRef<Path>,
        new: impl AsRef<Path>,
        on_progress: impl Fn(u64, u64) + Sync,
    ) -> Result<FolderReport> {
        let (old, new) = (old.as_ref(), new.as_ref());
        let mut report = self.empty_report(old.display(), new.display());
        let mut both = Vec::new();
        let found = [self.registry.search(old)?, self.registry.search(new)?];
        let mut passed_over = Vec::new();
        for (folder, found) in [old, new].into_iter().zip(&found) {
            passed_over
                .extend(found.passed_over.iter().map(|(path, what)| (folder.join(path), *what)));
        }
        for pair in pair_files(found).in_file(old)? {
            let (rule, change, path) = match pair {
                FilePair::Both(before, after) => {
                    both.push((old.join(before), new.join(after)));
                    continue;
                }
                FilePair::Removed(path) => (&rules::MODULE_REMOVED, "removed", old.join(path)),
                FilePair::Added(path) => (&rules::MODULE_ADDED, "added", new.join(path)),
            };
            let finding = Finding::new(rule, format!("the module was {change}"));
            report.findings.push(self.weigh(finding.in_module(path)));
        }
        let done = AtomicU64::new(0);
        let compare = |(old, new): &(PathBuf, PathBuf)| {
            let diff = || self.diff(&self.registry.open(old)?, &self.registry.open(new)?);
            let findings = diff().in_file(new);
            on_progress(done.fetch_add(1, Ordering::Relaxed) + 1, both.len() as u64);
            findings
        };
        let results = threads::map(both.len(), |index| compare(&both[index]));
        let mut failures = Vec::new();
        for ((_, path), result) in both.iter().zip(results) {
            match result {
                Ok(found) => report.findings.extend(found.into_iter().map(|it| it.in_module(path))),
                Err(error) => failures.push(error),
            }
        }
        failures.iter().for_each(|error| report.add_failure(error));
        Ok(FolderReport { report, failures, passed_over })
    }
}

fn pair_files(found: [Found; 2]) -> Result<Vec<FilePair>> {
    let mut by_stem = BTreeMap::<_, [Vec<PathBuf>; 2]>::new();
    for (side, found) in found.into_iter().enumerate() {
        for path in found.modules {
            let is_packed = matches!(Form::by_extension(&path), Some(Form::Irm(_)));
            let stem = if is_packed { path.with_extension("") } else { path.clone() };
            by_stem.entry(stem).or_default()[side].push(path);
        }
    }
    if by_stem.is_empty() {
        let cause =
            "neither folder holds a module, or is a checkout of Slang, SPIRV-Headers or DXC";
        return Err(Error::new(ErrorKind::NotFound, cause));
    }
    let mut pairs = Vec::new();
    for [old, new] in by_stem.into_values() {
        if let ([old], [new]) = (&old[..], &new[..]) {
            pairs.push(FilePair::Both(old.clone(), new.clone()));
            continue;
        }
        pairs.extend(old.iter().map(|path| match new.contains(path) {
            true => FilePair::Both(path.clone(), path.clone()),
            false => FilePair::Removed(path.clone()),
        }));
        pairs.extend(new.into_iter().filter(|path| !old.contains(path)).map(FilePair::Added));
    }
    Ok(pairs)
}
