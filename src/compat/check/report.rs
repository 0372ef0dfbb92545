//! The report on a list of files and folders.

use std::path::Path;

use serde::Serialize;

use super::checkers::Checkers;
use super::imports::Imports;
use super::survey::{FeatureGroup, Group, Survey};
use super::target::Target;
use super::verdict::{Answer, Verdict};
use crate::dialects::{InputFile, Inputs, map_in_batches};
use crate::error::{Error, Result};
use crate::fileset::{Exclude, FileSet};

/// What came of checking many files. As JSON, it is what `irmod check` prints.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// Whether every file could be checked, and was accepted.
    pub accepted: bool,
    /// The modules that were checked, in the order of the files.
    pub modules: Vec<CheckedModule>,
    /// The files that could not be.
    pub errors: Vec<UncheckedFile>,
    /// One for each release, in the order that they were given.
    pub releases: Vec<ReleaseReport>,
}

/// One module of a [`CheckReport`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CheckedModule {
    /// Its path.
    pub file: String,
    /// The release that it was held against, as `DIALECT@RELEASE`.
    pub against: String,
    /// Whether the answer is [`Answer::Accepted`].
    pub accepted: bool,
    /// The answer and its causes.
    #[serde(flatten)]
    pub verdict: Verdict,
}

/// A file that could not be read, or whose dialect has no release to check it against.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct UncheckedFile {
    /// Its path.
    pub file: String,
    /// The error.
    pub message: String,
}

/// What one release makes of all the modules of its dialect.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ReleaseReport {
    /// The dialect's name.
    #[serde(skip)]
    pub dialect: String,
    /// The release, as `DIALECT@RELEASE`.
    pub against: String,
    /// The target, in words.
    pub target: Option<String>,
    /// The number of modules.
    #[serde(skip)]
    pub total: usize,
    /// How many are [`Answer::Accepted`].
    pub accepted: usize,
    /// How many are [`Answer::NeedsMigration`].
    pub needs_migration: usize,
    /// How many are [`Answer::NotAssured`].
    pub not_assured: usize,
    /// How many are [`Answer::Rejected`].
    pub rejected: usize,
    /// The oldest release that accepts them all, whatever the target.
    pub oldest_release: Option<String>,
    /// Each cause with its modules, the most common first.
    pub causes: Vec<Group>,
    /// Likewise for the causes that keep the [IR alone](Verdict::ir) from resolving.
    #[serde(skip)]
    pub ir_causes: Vec<Group>,
    /// What the modules need that some devices lack, unless the target is a device.
    pub optional_features: Vec<FeatureGroup>,
    /// If the target is a device, what else could keep a module from running on it.
    pub not_judged: Vec<String>,
}

impl Checkers<'_> {
    /// Checks files, and the modules at any depth in folders and bundles, with their imports. A file
    /// that cannot be checked is in the report, and does not stop the rest.
    ///
    /// ```
    /// use irmod::Registry;
    /// use irmod::compat::check::Checkers;
    ///
    /// let registry = Registry::new();
    /// let checkers = Checkers::new(&registry, &["dxil@1.7.2308"], &[])?;
    /// let report = checkers.check_paths(&["compat-fixtures/dxil"])?;
    /// assert!(!report.accepted);
    /// assert_eq!(report.releases[0].oldest_release.as_deref(), Some("1.8.2403"));
    /// # Ok::<(), irmod::Error>(())
    /// ```
    pub fn check_paths(&self, paths: &[impl AsRef<Path>]) -> Result<CheckReport> {
        let mut inputs = Inputs::default();
        for path in paths.iter().map(AsRef::as_ref) {
            match FileSet::open(self.registry, path, &Exclude::default())? {
                Some(set) => {
                    let found = self.registry.search_set(&set)?;
                    inputs.add_set(set, &found)?;
                }
                None => inputs.add_file(InputFile::file(path)),
            }
        }
        Ok(self.check_inputs(&inputs))
    }

    /// Like [`check_paths`](Self::check_paths), for folders that may be anywhere.
    pub fn check_inputs(&self, inputs: &Inputs<'_>) -> CheckReport {
        let paths = inputs.modules().iter().map(|input| &input.path);
        let imports = Imports::among(paths).with_folders_of(inputs);
        let check = |input: &InputFile| {
            let opened = inputs.identify(self.registry, input).map(|(module, _)| module);
            self.check_file(inputs.path_in_folder(input), opened, &imports)
        };
        let mut report = ReportBuilder::new(self);
        for (input, result) in map_in_batches(inputs.modules(), check).flatten() {
            match result {
                Ok((checker, verdict)) => {
                    report.add(&input.path, checker, verdict);
                }
                Err(error) => report.add_error(&input.path, &error),
            }
        }
        report.finish()
    }
}

/// Makes a [`CheckReport`] a file at a time, for a caller that opens the modules itself or shows each
/// verdict as it comes.
#[derive(Clone, Debug)]
pub struct ReportBuilder<'r> {
    surveys: Vec<Survey<'r>>,
    modules: Vec<CheckedModule>,
    errors: Vec<UncheckedFile>,
}

impl<'r> ReportBuilder<'r> {
    /// For the verdicts of these checkers.
    pub fn new(checkers: &Checkers<'r>) -> Self {
        let surveys = checkers.all().iter().copied().map(Survey::new).collect();
        Self { surveys, modules: Vec::new(), errors: Vec::new() }
    }

    /// Adds a checker's place and its verdict, as [`Checkers::check_file`] gave them.
    ///
    /// # Panics
    ///
    /// If there is no checker in that place.
    pub fn add(&mut self, file: &Path, checker: usize, mut verdict: Verdict) -> &CheckedModule {
        let file = file.display().to_string();
        let survey = &mut self.surveys[checker];
        // A module's needs are large, and the survey keeps only those that are new.
        let needs = std::mem::take(&mut verdict.needs);
        survey.add(&file, Verdict { needs, ..verdict.clone() });
        let against = survey.checker().table().to_string();
        let accepted = verdict.answer == Answer::Accepted;
        self.modules.push(CheckedModule { file, against, accepted, verdict });
        &self.modules[self.modules.len() - 1]
    }

    /// Adds a file that could not be checked.
    pub fn add_error(&mut self, file: &Path, error: &Error) {
        let file = file.display().to_string();
        self.errors.push(UncheckedFile { file, message: error.to_string() });
    }

    /// The report on all that was added.
    pub fn finish(self) -> CheckReport {
        let Self { surveys, modules, errors } = self;
        let accepted = errors.is_empty() && modules.iter().all(|module| module.accepted);
        let releases = surveys.iter().map(release_report).collect();
        CheckReport { accepted, modules, errors, releases }
    }
}

fn release_report(survey: &Survey<'_>) -> ReleaseReport {
    let checker = survey.checker();
    let device = checker.target().and_then(Target::device);
    ReleaseReport {
        dialect: checker.table().dialect().to_owned(),
        against: checker.table().to_string(),
        target: checker.target().map(|target| target.to_string()),
        total: survey.total(),
        accepted: survey.count(Answer::Accepted),
        needs_migration: survey.count(Answer::NeedsMigration),
        not_assured: survey.count(Answer::NotAssured),
        rejected: survey.count(Answer::Rejected),
        oldest_release: survey.oldest_release().map(str::to_owned),
        causes: survey.groups(),
        ir_causes: survey.ir_groups(),
        optional_features: survey.optional_features(),
        not_judged: device.map(|device| device.not_judged()).unwrap_or_default(),
    }
}
