//! `irmod.diff` and its report.

use std::path::{Path, PathBuf};

use irmod::compat::module::{self, Differ};
use irmod::compat::table::{self, Baseline, Project};
use irmod::compat::{self, Bump, Excuse, Files, Finding, Report, Rule};
use irmod::dialects::upstream::Selection;
use irmod::fileset::Exclude;
use irmod::{Error, Registry};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::arguments::{self, OneOrMany, registry_with};
use crate::errors::{Result, with_arguments};
use crate::fork::without_gil;
use crate::records::{Object, each, record, word};
use crate::source::{Opened, Source};

/// Compare two op tables, two modules or two folders of modules, as `irmod diff` does.
///
/// A table is DIALECT@RELEASE, the path of a schema or of a source file that lists ops, or a folder whose
/// `irmod.toml` names tables. The report passes unless the new one breaks stored modules. `ops` is the
/// enum, macro, dictionary or class that holds the ops, and `defines` are as for a compiler's `-D`.
/// `decisions` is a file to use in place of `irmod.toml`.
///
/// Modules and folders are as for `check`. The report passes if they are equal, or with `only_breaking`
/// if no difference breaks their users. `ignore_debug` leaves out debug names and source lines. The
/// waivers in `irmod.toml` or in `decisions` hold for them too.
///
/// A path may be REV:PATH in git. The rules in `deny` fail the report, whatever their severity.
#[pyfunction]
#[pyo3(signature = (
    old, new, *, ops = None, defines = None, decisions = None, deny = None, only_breaking = false,
    ignore_debug = false, exclude = None, schemas = None
))]
#[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
pub fn diff<'py>(
    py: Python<'py>,
    old: Source,
    new: Source,
    ops: Option<String>,
    defines: Option<OneOrMany<String>>,
    decisions: Option<PathBuf>,
    deny: Option<OneOrMany<String>>,
    only_breaking: bool,
    ignore_debug: bool,
    exclude: Option<OneOrMany<String>>,
    schemas: Option<OneOrMany<PathBuf>>,
) -> Result<Bound<'py, PyAny>> {
    let registry = registry_with(py, &arguments::all(schemas))?;
    let [defines, deny, exclude] = [defines, deny, exclude].map(arguments::all);
    let options = Options { ops, defines, decisions, deny, only_breaking, ignore_debug, exclude };
    let report = without_gil(py, || options.diff(&registry, [&old, &new]))?;
    Ok(diff_report(py, report)?)
}

struct Options {
    ops: Option<String>,
    defines: Vec<String>,
    decisions: Option<PathBuf>,
    deny: Vec<String>,
    only_breaking: bool,
    ignore_debug: bool,
    exclude: Vec<String>,
}

impl Options {
    fn diff(&self, registry: &Registry, sides: [&Source; 2]) -> irmod::Result<Report> {
        let is_no_module = |path: &&Path| !compat::is_module_or_bundle(path, registry);
        if let [Some(old), Some(new)] = sides.map(|side| side.path().filter(is_no_module)) {
            let project = self.project(registry)?;
            if !compat::are_folders_of_modules(old, new, &project, registry)? {
                return self.diff_tables(project, [old, new]);
            }
        }
        self.diff_modules(registry, sides)
    }

    fn project<'r>(&self, registry: &'r Registry) -> irmod::Result<Project<'r>> {
        let project = match &self.decisions {
            Some(file) => Project::with_file(file, registry)?,
            None => Project::here(registry)?,
        };
        let defines = self.defines.iter().map(|it| it.parse()).collect::<irmod::Result<_>>()?;
        Ok(project.select(Selection { ops: self.ops.clone(), defines, ..Selection::default() }))
    }

    fn diff_tables(&self, project: Project<'_>, [old, new]: [&Path; 2]) -> irmod::Result<Report> {
        let denied = self.denied_among(table::RULES, "op tables")?;
        let report = project.deny(&denied).diff(old, new, Baseline::Required)?;
        // Only now, since a path that leads nowhere is taken for a table, and has its own error.
        if self.ignore_debug || !self.exclude.is_empty() {
            let cause = "`ignore_debug` and `exclude` are for modules, and these are op tables";
            return Err(Error::invalid(cause));
        }
        Ok(report)
    }

    fn diff_modules(&self, registry: &Registry, [old, new]: [&Source; 2]) -> irmod::Result<Report> {
        if self.ops.is_some() || !self.defines.is_empty() {
            let cause = "`ops` and `defines` are for op tables, and these are modules";
            return Err(Error::invalid(cause));
        }
        let denied = self.denied_among(&module::deniable_rules(), "modules")?;
        let decisions = self.project(registry)?.own_decisions()?;
        let differ = Differ::new(registry)
            .waive(&decisions)
            .ignore_debug(self.ignore_debug)
            .only_breaking(self.only_breaking)
            .deny(&denied);
        let exclude = Exclude::globs(&self.exclude)?;
        match (old.open(registry, &exclude)?, new.open(registry, &exclude)?) {
            (Opened::Module(before), Opened::Module(after)) => {
                let [old, new] = [old, new].map(|side| side.name().to_string_lossy());
                differ.report((&old, &before), (&new, &after))
            }
            (Opened::Files(old), Opened::Files(new)) => {
                let detail = if self.only_breaking {
                    module::Detail::Interface
                } else {
                    module::Detail::Lines
                };
                Ok(differ.detail(detail).report_sets(&old, &new, |_, _| {})?.report)
            }
            _ => Err(Error::invalid("give two modules or two folders, not one of each")),
        }
    }

    /// A rule that could never apply is a mistake, since the caller counts on it.
    fn denied_among(&self, rules: &[&Rule], subject: &str) -> irmod::Result<Vec<&'static Rule>> {
        let find = |id: &String| {
            let rule = compat::find_rule(id).filter(|rule| rules.contains(rule));
            rule.ok_or_else(|| Error::invalid(format_args!("{subject} have no rule {id:?}")))
        };
        self.deny.iter().map(find).collect()
    }
}

fn diff_report(py: Python<'_>, mut report: Report) -> Object<'_> {
    let helps = report.findings.iter_mut().filter_map(|finding| finding.help.as_mut());
    for message in helps.chain(&mut report.skipped) {
        *message = with_arguments(message);
    }
    record!(
        py,
        DiffReport {
            passes: report.passes(),
            verdict: report.verdict().to_string(),
            old: &report.old,
            new: &report.new,
            findings: each(py, &report.findings, finding)?,
            assumed: PyTuple::new(py, &report.assumed)?,
            skipped: PyTuple::new(py, &report.skipped)?,
            bump: report.bump.as_ref().map(|it| bump(py, it)).transpose()?,
            summary: report.condensed().summary(),
            text: report.to_string(),
        }
    )
}

fn finding<'py>(py: Python<'py>, finding: &Finding) -> Object<'py> {
    let location = finding.location.as_ref();
    let waived = match &finding.excuse {
        Some(Excuse::Waived(reason)) => Some(reason),
        _ => None,
    };
    let breaks = record!(
        py,
        Breaks {
            old_modules_in_new_reader: files(py, finding.breaks.old_modules_in_new_reader)?,
            new_modules_in_old_reader: files(py, finding.breaks.new_modules_in_old_reader)?,
        }
    )?;
    record!(
        py,
        Finding {
            rule: finding.rule.id(),
            severity: word(finding.severity),
            message: &finding.message,
            op: &finding.op,
            id: finding.id,
            breaks: breaks,
            file: location.map(|at| at.file()).or(finding.module.as_deref()),
            line: location.map(|at| at.line()),
            declared: finding.excuse == Some(Excuse::Declared),
            waived: waived,
            help: &finding.help,
            symbol: &finding.symbol,
            diff: &finding.diff,
        }
    )
}

fn files(py: Python<'_>, files: Files) -> Object<'_> {
    record!(py, Files { native: files.native, irm: files.irm })
}

fn bump<'py>(py: Python<'py>, bump: &Bump) -> Object<'py> {
    let versions = bump.module_versions.as_ref();
    record!(
        py,
        Bump {
            level: word(bump.level),
            min: versions.map(|versions| versions.start()),
            max: versions.map(|versions| versions.end()),
            made: bump.made,
            errors_first: bump.errors_first,
        }
    )
}
