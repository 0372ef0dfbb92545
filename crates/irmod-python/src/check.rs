//! `irmod.check` and its report.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use irmod::bundle::Bundle;
use irmod::compat::check::{Cause, CheckReport, CheckedModule, Checkers, Group};
use irmod::compat::check::{
    FeatureGroup, OptionalFeature, ReleaseReport, Resolution, Target, UncheckedFile,
};
use irmod::dialects::{InputFile, Inputs};
use irmod::fileset::{Exclude, GitPath};
use irmod::{Error, Registry};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::arguments::{self, OneOrMany, excluded, registry_with};
use crate::errors::{Result, with_arguments};
use crate::fork::without_gil;
use crate::module::IN_MEMORY;
use crate::records::{Object, each, record, word};
use crate::source::{Opened, Source};

/// Say which modules a release accepts, why not the others, and the oldest release that would do.
///
/// `modules` is one or several of: the path of a module, a folder or a bundle; a `Module` or its bytes;
/// a mapping from names to files, such as a `Bundle` or a `Folder`. A file that cannot be read is among
/// the report's `errors`, and does not stop the rest.
///
/// `against` is a release such as "spirv@1.3.268.0", or one for each dialect. `target` is the newest
/// SPIR-V version ("1.3", "vulkan1.1") or shader model ("6.6") that they may need, or the path of a
/// Vulkan profile or of a list of features. "FILE#NAME" chooses one of a file's profiles. By default,
/// `against` is the latest release of each target's dialect, or with no target of SPIR-V and DXIL.
#[pyfunction]
#[pyo3(signature = (modules, against = None, *, target = None, exclude = None, schemas = None))]
pub fn check<'py>(
    py: Python<'py>,
    modules: OneOrMany<Source>,
    against: Option<OneOrMany<String>>,
    target: Option<OneOrMany<PathBuf>>,
    exclude: Option<OneOrMany<String>>,
    schemas: Option<OneOrMany<PathBuf>>,
) -> Result<Bound<'py, PyAny>> {
    let registry = registry_with(py, &arguments::all(schemas))?;
    let exclude = excluded(exclude)?;
    let report = without_gil(py, || {
        let targets = arguments::all(target)
            .into_iter()
            .map(|it| Target::new(&registry, &it.to_string_lossy()));
        let targets = targets.collect::<irmod::Result<Vec<_>>>()?;
        let checkers = match against {
            None if targets.is_empty() => Checkers::latest(&registry)?,
            _ => Checkers::new(&registry, &arguments::all(against), &targets)?,
        };
        inputs(&modules.0, &registry, &exclude).map(|inputs| checkers.check_inputs(&inputs))
    })?;
    Ok(check_report(py, &report)?)
}

fn inputs<'s>(
    sources: &'s [Source],
    registry: &Registry,
    exclude: &Exclude,
) -> irmod::Result<Inputs<'s>> {
    if sources.is_empty() {
        return Err(Error::invalid("no module is given"));
    }
    let mut inputs = Inputs::default();
    for (place, source) in sources.iter().enumerate() {
        // A file is opened with the rest, on several threads.
        if let Some(path) = source.path().filter(|path| is_lone_file(path)) {
            inputs.add_file(InputFile::file(path));
            continue;
        }
        match source.open(registry, exclude)? {
            Opened::Files(files) => {
                let found = registry.search_set(&files)?;
                inputs.add_set(files, &found)?;
            }
            Opened::Module(module) if source.name() == Path::new(IN_MEMORY) => {
                inputs.add_module(format!("(module {place})"), module);
            }
            Opened::Module(module) => inputs.add_module(source.name(), module),
        }
    }
    if sources.iter().any(|source| source.path().is_none()) {
        refuse_namesakes(&inputs)?;
    }
    Ok(inputs)
}

fn is_lone_file(path: &Path) -> bool {
    !path.is_dir() && !Bundle::is_at(path) && GitPath::split(path).is_none()
}

/// Inputs are told apart by name alone, and two that are in memory may differ and have the same.
fn refuse_namesakes(inputs: &Inputs<'_>) -> irmod::Result<()> {
    let mut seen = HashSet::new();
    match inputs.modules().iter().find(|input| !seen.insert(input.path.as_os_str())) {
        Some(input) => {
            Err(Error::invalid("two of the modules have this name").in_file(&input.path))
        }
        None => Ok(()),
    }
}

fn check_report<'py>(py: Python<'py>, report: &CheckReport) -> Object<'py> {
    record!(
        py,
        CheckReport {
            accepted: report.accepted,
            modules: each(py, &report.modules, checked_module)?,
            errors: each(py, &report.errors, unchecked_file)?,
            releases: each(py, &report.releases, release_report)?,
        }
    )
}

fn checked_module<'py>(py: Python<'py>, module: &CheckedModule) -> Object<'py> {
    let verdict = &module.verdict;
    record!(
        py,
        CheckedModule {
            file: &module.file,
            against: &module.against,
            accepted: module.accepted,
            answer: word(verdict.answer),
            causes: each(py, &verdict.causes, cause)?,
            oldest_release: &verdict.oldest_release,
            optional_features: each(py, &verdict.optional_features, optional_feature)?,
            ir: verdict.ir.as_ref().map(|ir| resolution(py, ir)).transpose()?,
        }
    )
}

fn resolution<'py>(py: Python<'py>, ir: &Resolution) -> Object<'py> {
    record!(
        py,
        Resolution {
            resolves: ir.resolves,
            causes: each(py, &ir.causes, cause)?,
            oldest_release: &ir.oldest_release,
        }
    )
}

fn cause<'py>(py: Python<'py>, cause: &Cause) -> Object<'py> {
    record!(
        py,
        Cause {
            kind: cause.kind.to_string(),
            message: &cause.message,
            op: &cause.op,
            id: cause.id,
        }
    )
}

fn unchecked_file<'py>(py: Python<'py>, file: &UncheckedFile) -> Object<'py> {
    record!(py, UncheckedFile { file: &file.file, message: with_arguments(&file.message) })
}

fn release_report<'py>(py: Python<'py>, release: &ReleaseReport) -> Object<'py> {
    record!(
        py,
        ReleaseReport {
            against: &release.against,
            target: &release.target,
            accepted: release.accepted,
            needs_migration: release.needs_migration,
            not_assured: release.not_assured,
            rejected: release.rejected,
            oldest_release: &release.oldest_release,
            causes: each(py, &release.causes, cause_group)?,
            optional_features: each(py, &release.optional_features, feature_group)?,
            not_judged: PyTuple::new(py, &release.not_judged)?,
        }
    )
}

fn cause_group<'py>(py: Python<'py>, group: &Group) -> Object<'py> {
    record!(
        py,
        CauseGroup { cause: cause(py, &group.cause)?, files: PyTuple::new(py, &group.files)? }
    )
}

fn optional_feature<'py>(py: Python<'py>, feature: &OptionalFeature) -> Object<'py> {
    let OptionalFeature { kind, name, supplied_by, at_least, message } = feature;
    let supplied_by = PyTuple::new(py, supplied_by)?;
    record!(
        py,
        OptionalFeature {
            kind: kind,
            name: name,
            supplied_by: supplied_by,
            at_least: at_least,
            message: message
        }
    )
}

fn feature_group<'py>(py: Python<'py>, group: &FeatureGroup) -> Object<'py> {
    record!(
        py,
        FeatureGroup {
            kind: group.feature.kind,
            name: &group.feature.name,
            supplied_by: PyTuple::new(py, &group.feature.supplied_by)?,
            at_least: group.feature.at_least,
            message: &group.feature.message,
            files: PyTuple::new(py, &group.files)?,
        }
    )
}
