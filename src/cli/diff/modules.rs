//! `irmod diff` of two modules, or of two folders of them.

use std::io::Write;
use std::path::Path;

use crate::cli::inputs::{self, Input};
use crate::cli::report::{self, ReportFormat};
use crate::cli::{Context, Status};
use crate::compat::module::{Differ, FilePair, pair_folders};
use crate::compat::{Finding, Report, Rule, Severity};
use crate::dialects::{self, Registry};
use crate::error::{Error, Result};

#[derive(clap::Args)]
#[command(next_help_heading = "Options for modules")]
pub(super) struct Options {
    /// Leave out debug names and source lines
    #[arg(long)]
    pub ignore_debug: bool,
    /// Fail only on a removed or retyped export or entry point, or if a newer release is needed
    #[arg(long)]
    breaking: bool,
}

/// Whether the arguments are meant as modules, and not as op tables.
pub(super) fn are_modules(sides: [&Path; 2]) -> bool {
    let is_module = |path: &&Path| {
        let is_stored = path.to_str().is_some_and(|it| it.starts_with(inputs::STORED));
        is_stored || Registry::is_module_file(path)
    };
    let is_folder = |path: &&Path| path.is_dir() && !dialects::upstream::is_checkout(path);
    sides.iter().any(is_module) || sides.iter().all(is_folder)
}

pub(super) fn run(
    [old, new]: [&Path; 2],
    options: &Options,
    (format, deny): (ReportFormat, &[&Rule]),
    context: &Context,
    out: &mut dyn Write,
) -> Result<Status> {
    let differ = Differ::new(&context.registry).ignore_debug(options.ignore_debug);
    let diff = |old: &Path, new: &Path| differ.diff(&context.open(old)?, &context.open(new)?);
    let [old_name, new_name] = [old, new].map(|path| path.display().to_string());
    let mut report = Report::of_modules(old_name, new_name, options.breaking);
    let status = match (old.is_dir(), new.is_dir()) {
        (false, false) => {
            report.findings = diff(old, new)?;
            Status::Success
        }
        (true, true) => folders([old, new], diff, &mut report, out)?,
        _ => return Err(Error::invalid("give two modules or two folders, not one of each")),
    };
    for finding in report.findings.iter_mut().filter(|finding| deny.contains(&finding.rule)) {
        finding.severity = Severity::Error;
    }
    Ok(report::print(&report, format, out)?.max(status))
}

fn folders(
    [old, new]: [&Path; 2],
    diff: impl Fn(&Path, &Path) -> Result<Vec<Finding>> + Sync,
    report: &mut Report,
    out: &mut dyn Write,
) -> Result<Status> {
    let mut inputs = Vec::new();
    for pair in pair_folders(old, new)? {
        let path = match &pair {
            FilePair::Both(before, after) => {
                inputs.push(Input { path: new.join(after), relative: before.clone() });
                continue;
            }
            FilePair::Removed(path) => old.join(path),
            FilePair::Added(path) => new.join(path),
        };
        report.findings.extend(pair.finding().map(|finding| finding.in_module(&path)));
    }
    let job = |input: &Input| diff(&old.join(&input.relative), &input.path);
    inputs::for_each(&inputs, out, job, |input, result, _| {
        match result {
            Ok(findings) => {
                report.findings.extend(findings.into_iter().map(|it| it.in_module(&input.path)));
            }
            Err(error) => report.add_failure(error),
        }
        Ok(Status::Success)
    })
}
