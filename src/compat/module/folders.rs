//! Two folders of modules.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use super::{Differ, ModuleChange, Size, rules};
use crate::compat::{Finding, Report};
use crate::dialects::{Form, Found};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::fileset::{Exclude, File, FileSet, PassedOver};
use crate::module::Module;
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
            let result = self.compare_pair([old, new], &pairs[index]);
            on_progress(done.fetch_add(1, Ordering::Relaxed) + 1, pairs.len() as u64);
            result
        });
        let (mut modules, mut failures) = (Vec::new(), Vec::new());
        for result in results {
            match result {
                Ok(Some((change, findings))) => {
                    modules.push(change);
                    report.findings.extend(findings);
                }
                Ok(None) => {}
                Err(error) => failures.push(error),
            }
        }
        self.apply_waivers(&mut report);
        failures.iter().for_each(|error| report.add_failure(error));
        Ok(FolderReport { report, modules, failures, passed_over, others })
    }

    /// `None` if the modules are equal.
    fn compare_pair(
        &self,
        [old, new]: [&FileSet<'_>; 2],
        pair: &FilePair,
    ) -> Result<Option<(ModuleChange, Vec<Finding>)>> {
        let size = |set: &FileSet<'_>, name: &Path, module: Option<&Module>| {
            Size::of(set.file(name), module, self.registry)
        };
        let alone = |set, name| Some(size(set, name, self.open_in(set, name).ok().as_ref()));
        let one =
            |rule, change| vec![self.weigh(Finding::new(rule, format!("the module was {change}")))];
        let mut interface = None;
        let (set, name, [before, after], findings) = match pair {
            FilePair::Removed(name) => {
                (old, name, [alone(old, name), None], one(&rules::MODULE_REMOVED, "removed"))
            }
            FilePair::Added(name) => {
                (new, name, [None, alone(new, name)], one(&rules::MODULE_ADDED, "added"))
            }
            FilePair::Both(old_name, name) => {
                if self.are_known_equal(old.file(old_name), new.file(name)) {
                    return Ok(None);
                }
                let in_file = |error: Error| error.in_file(new.path_of(name.as_ref()));
                let before = self.open_in(old, old_name).map_err(in_file)?;
                let after = self.open_in(new, name).map_err(in_file)?;
                let differences = self.compare(&before, &after).map_err(in_file)?;
                if differences.findings.is_empty() {
                    return Ok(None);
                }
                let sizes = [size(old, old_name, Some(&before)), size(new, name, Some(&after))];
                interface = Some(differences.interface);
                (new, name, sizes.map(Some), differences.findings)
            }
        };
        let change =
            ModuleChange { name: name.to_string_lossy().into_owned(), before, after, interface };
        let path = set.path_of(name.as_ref());
        Ok(Some((change, findings.into_iter().map(|it| it.in_module(&path)).collect())))
    }

    fn open_in(&self, set: &FileSet<'_>, name: &Path) -> Result<Module> {
        match set.file(name) {
            Some(file) => file.identify(self.registry).map(|(module, _)| module),
            // A link that leads nowhere, for the error.
            None => self.registry.open(set.path_of(name.as_ref())),
        }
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
