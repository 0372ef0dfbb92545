//! Two folders of modules.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use super::changes::Measured;
use super::side::Side;
use super::{Differ, ModuleChange, Size, rules};
use crate::compat::{Finding, Report};
use crate::dialects::{Form, Found};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::fileset::{Exclude, File, FileSet, PassedOver};
use crate::threads;

/// A module in one folder or both, by its paths relative to them.
enum FilePair {
    Both(PathBuf, PathBuf),
    Removed(PathBuf),
    Added(PathBuf),
}

/// One module's row in the table, and its findings.
struct Changed {
    change: ModuleChange,
    findings: Vec<Finding>,
}

impl Changed {
    fn new(change: ModuleChange, findings: Vec<Finding>, path: &Path) -> Self {
        Self { change, findings: findings.into_iter().map(|it| it.in_module(path)).collect() }
    }
}

/// What a comparison of two folders came to.
#[derive(Debug)]
#[non_exhaustive]
pub struct FolderReport {
    /// The differences. It does not pass if there are any `failures`.
    pub report: Report,
    /// The modules that were added, removed or changed, by name.
    pub modules: Vec<ModuleChange>,
    /// The errors of the pairs that could not be compared.
    pub failures: Vec<Error>,
    /// The files of both folders that [only look like modules](Found::passed_over).
    pub passed_over: Vec<(PathBuf, &'static str)>,
    /// How many other files of both were left out.
    pub others: PassedOver,
}

impl Differ<'_> {
    /// Compares the modules of two folders or bundles, on all cores. They are paired by path, and
    /// `a.spv` also pairs with the `a.spv.irm` that `irmod pack` makes of it.
    ///
    /// `on_progress` is told how many pairs are done, and how many there are.
    pub fn report_folders(
        &self,
        old: impl AsRef<Path>,
        new: impl AsRef<Path>,
        on_progress: impl Fn(u64, u64) + Sync,
    ) -> Result<FolderReport> {
        let open = |path: &Path| match FileSet::open(self.registry, path, &Exclude::default())? {
            Some(set) => Ok(set),
            None => FileSet::on_disk(path, &Exclude::default()),
        };
        self.report_sets(&open(old.as_ref())?, &open(new.as_ref())?, on_progress)
    }

    /// Like [`report_folders`](Self::report_folders), for folders that may be anywhere.
    pub fn report_sets(
        &self,
        old: &FileSet<'_>,
        new: &FileSet<'_>,
        on_progress: impl Fn(u64, u64) + Sync,
    ) -> Result<FolderReport> {
        let mut report = self.empty_report(old.origin().display(), new.origin().display());
        let is_unchanged =
            |file: File<'_>| self.are_known_equal(old.file(file.name()), new.file(file.name()));
        let search = |set| self.registry.search_sparing(set, is_unchanged);
        let found = [search(old)?, search(new)?];
        let mut passed_over = Vec::new();
        let mut others = PassedOver::default();
        for (set, found) in [old, new].into_iter().zip(&found) {
            let lookalikes = found.passed_over.iter();
            passed_over.extend(lookalikes.map(|(name, what)| (set.path_of(name.as_ref()), *what)));
            others += found.others;
        }
        let pairs = pair_files(found).in_file(old.origin())?;
        let done = AtomicU64::new(0);
        let results = threads::map(pairs.len(), |index| {
            let result = self.compare_files([old, new], &pairs[index]);
            on_progress(done.fetch_add(1, Ordering::Relaxed) + 1, pairs.len() as u64);
            result
        });
        let (mut modules, mut failures) = (Vec::new(), Vec::new());
        for result in results {
            match result {
                Ok(Some(Changed { change, findings })) => {
                    modules.push(change);
                    report.findings.extend(findings);
                }
                Ok(None) => {}
                Err(error) => failures.push(error),
            }
        }
        failures.iter().for_each(|error| report.add_failure(error));
        self.finish(&mut report, modules.len());
        Ok(FolderReport { report, modules, failures, passed_over, others })
    }

    /// `None` if the modules are equal.
    fn compare_files(
        &self,
        [old, new]: [&FileSet<'_>; 2],
        pair: &FilePair,
    ) -> Result<Option<Changed>> {
        match pair {
            FilePair::Removed(name) => self.lone_module(Side::Old, old, name).map(Some),
            FilePair::Added(name) => self.lone_module(Side::New, new, name).map(Some),
            FilePair::Both(old_name, name) => {
                let changed = self.compare_pair([(old, old_name), (new, name)]);
                changed.map_err(|error| error.in_file(new.path_of(name.as_ref())))
            }
        }
    }

    /// `None` if the modules are equal.
    fn compare_pair(&self, files: [(&FileSet<'_>, &Path); 2]) -> Result<Option<Changed>> {
        let [(old_set, old_name), (new_set, name)] = files;
        if self.are_known_equal(old_set.file(old_name), new_set.file(name)) {
            return Ok(None);
        }
        let (old, new) = (old_set.open_file(old_name)?, new_set.open_file(name)?);
        let (before, after) = if old.has_same_bytes(&new) {
            // It is still read once, so that a damaged one is reported.
            let both = Measured::of(old, self.registry)?;
            (both.clone(), both)
        } else {
            (Measured::of(old, self.registry)?, Measured::of(new, self.registry)?)
        };
        let differences = self.compare(&before.module, &after.module)?;
        if differences.are_equal {
            return Ok(None);
        }
        let change = ModuleChange {
            name: name.to_string_lossy().into_owned(),
            before: Some(before.size(self.registry)?),
            after: Some(after.size(self.registry)?),
            interface: Some(differences.interface),
        };
        Ok(Some(Changed::new(change, differences.findings, &new_set.path_of(name.as_ref()))))
    }

    /// A module that only one side has. It counts even if it is damaged.
    fn lone_module(&self, side: Side, set: &FileSet<'_>, name: &Path) -> Result<Changed> {
        let file = set.open_file(name)?;
        let size = match (file.byte_count(), Measured::of(file, self.registry)) {
            (Some(bytes), Err(_)) => Size { bytes, instructions: 0 },
            (_, measured) => measured?.size(self.registry)?,
        };
        let (rule, what, before, after) = match side {
            Side::Old => (&rules::MODULE_REMOVED, "removed", Some(size), None),
            Side::New => (&rules::MODULE_ADDED, "added", None, Some(size)),
        };
        let finding = self.weigh(Finding::new(rule, format!("the module was {what}")));
        let change = ModuleChange {
            name: name.to_string_lossy().into_owned(),
            before,
            after,
            interface: None,
        };
        Ok(Changed::new(change, vec![finding], &set.path_of(name.as_ref())))
    }

    /// Most files of two stored builds are the same, and need not be read.
    fn are_known_equal(&self, old: Option<File<'_>>, new: Option<File<'_>>) -> bool {
        // A native file that could not be imported is opened all the same, and so is reported.
        let may_be_spared = |file: &File<'_>| {
            file.is_known_module() || !self.registry.has_native_extension(file.name().as_ref())
        };
        let digest = |file: Option<File<'_>>| file.filter(may_be_spared)?.known_digest();
        digest(old).is_some_and(|old| digest(new) == Some(old))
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
        let cause = "neither folder holds a module, has an irmod.toml that names a table, or is a \
             checkout of Slang, SPIRV-Headers or DXC";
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
