//! `irmod diff` of two modules, or of two folders of them.

use std::io::Write;
use std::path::Path;

use irmod_schema::report::Standard;

use super::check_args::CheckArgs;
use crate::cli::bundles::BaseArg;
use crate::cli::context::Context;
use crate::cli::exclude::{self, ExcludeArg};
use crate::cli::report::Detail;
use crate::cli::status::{Status, print_error};
use crate::cli::{advice, inputs, progress, report};
use crate::compat::module::{self, Differ, ModuleChange, deniable_rules};
use crate::compat::table::{Baseline, Project};
use crate::compat::{Report, are_folders_of_modules, is_module_or_bundle};
use crate::dialects::{InputFile, Registry, map_in_batches};
use crate::error::{Error, ErrorKind, Result};
use crate::fileset::Exclude;

#[derive(clap::Args)]
#[command(next_help_heading = "Options for modules")]
pub(super) struct Options {
    /// Leave out debug names and source lines
    #[arg(long)]
    pub ignore_debug: bool,
    /// Fail only on what breaks a host or a linker, or if a newer release is needed
    #[arg(long)]
    breaking: bool,
    /// With --breaking, list the changed lines of folders too
    #[arg(long, requires = "breaking", conflicts_with = "stat")]
    lines: bool,
    /// For folders, print only the table of changed modules
    #[arg(long)]
    pub stat: bool,
    #[command(flatten)]
    pub exclude: ExcludeArg,
    #[command(flatten)]
    pub base: BaseArg,
}

impl Options {
    /// The table tells which modules changed, so a gate need not say how their bodies did.
    fn detail_of_folders(&self) -> module::Detail {
        let is_gate = self.breaking && !self.lines;
        if is_gate || self.stat { module::Detail::Interface } else { module::Detail::Lines }
    }
}

/// Whether the arguments are meant as modules, and not as op tables.
pub(super) fn are_modules(
    [old, new]: [&Path; 2],
    check: &CheckArgs,
    registry: &Registry,
) -> Result<bool> {
    let is_module =
        |side| inputs::reference_in(side).is_some() || is_module_or_bundle(side, registry);
    if is_module(old) || is_module(new) {
        return Ok(true);
    }
    are_folders_of_modules(old, new, &check.table.project(registry)?, registry)
}

/// Whether the old side is a module or a folder that has not been made yet.
fn is_yet_to_come(old: &Path, context: &Context) -> Result<bool> {
    let Some(reference) = inputs::reference_in(old) else {
        return Project::here(&context.registry)?.is_yet_to_come(old);
    };
    let found = context.store_for_get().and_then(|store| store.get_item_reference(reference));
    Ok(found.is_err_and(|error| error.kind() == ErrorKind::NotFound))
}

struct Compared {
    report: Report,
    /// The errors of the modules that could not be compared.
    failures: Vec<Error>,
    /// For two folders, what changed in them.
    modules: Option<Vec<ModuleChange>>,
}

/// With nothing to compare with, the new modules only have to be sound.
fn check_alone([old, new]: [&Path; 2], exclude: &Exclude, context: &Context) -> Result<Compared> {
    let inputs = context.inputs(&[new.into()], exclude)?;
    let verify = |input: &InputFile| context.registry.verify(&context.open_input(&inputs, input)?);
    let results = map_in_batches(inputs.modules(), verify).flatten();
    let failures: Vec<_> = results.filter_map(|(_, result)| result.err()).collect();
    let mut report = Report::new(None, new.display().to_string(), Standard::Sound);
    report.add_missing_baseline(&old.to_string_lossy());
    failures.iter().for_each(|error| report.add_failure(error));
    Ok(Compared { report, failures, modules: None })
}

pub(super) fn run(
    [old, new]: [&Path; 2],
    baseline: Baseline,
    options: &Options,
    check: &CheckArgs,
    context: &Context,
    out: &mut dyn Write,
) -> Result<Status> {
    if let Some(option) = check.table.given() {
        return Err(Error::invalid(format_args!(
            "{option} is for op tables, and these are modules"
        )));
    }
    let decisions = check.table.project(&context.registry)?.own_decisions()?;
    let differ = Differ::new(&context.registry)
        .waive(&decisions)
        .ignore_debug(options.ignore_debug)
        .only_breaking(options.breaking)
        .deny(check.denied_among(&deniable_rules(), "modules")?);
    context.open_chain(&options.base.paths)?;
    let exclude = options.exclude.parse()?;
    let Compared { mut report, failures, modules } =
        if baseline == Baseline::Optional && is_yet_to_come(old, context)? {
            check_alone([old, new], &exclude, context)?
        } else {
            compare([old, new], &differ, options.detail_of_folders(), &exclude, context)?
        };
    advice::name_flags_in(&mut report);
    let failed = failures.iter().map(print_error).fold(Status::Success, Status::max);
    let detail = if options.stat { Detail::OnlyTable } else { Detail::Findings };
    let status = match modules {
        Some(modules) => report::print_folders(&report, &modules, detail, check.format, out)?,
        None if options.stat && report.old.is_some() => {
            return Err(Error::invalid("--stat is for folders, and these are two modules"));
        }
        None => report::print(&report, check.format, out)?,
    };
    Ok(status.max(failed))
}

fn compare(
    [old, new]: [&Path; 2],
    differ: &Differ<'_>,
    detail_of_folders: module::Detail,
    exclude: &Exclude,
    context: &Context,
) -> Result<Compared> {
    let sets = (context.file_set(old, exclude)?, context.file_set(new, exclude)?);
    Ok(match sets {
        (None, None) => {
            let [old_name, new_name] = [old, new].map(Path::to_string_lossy);
            let (old, new) = (context.open(old)?, context.open(new)?);
            let report = differ.report((&old_name, &old), (&new_name, &new))?;
            Compared { report, failures: Vec::new(), modules: None }
        }
        (Some(old), Some(new)) => {
            let differ = differ.detail(detail_of_folders);
            let folders = differ.report_sets(&old, &new, progress::on_demand())?;
            exclude::note_lookalikes(&folders.passed_over);
            exclude::note_passed_over(folders.others);
            Compared {
                report: folders.report,
                failures: folders.failures,
                modules: Some(folders.modules),
            }
        }
        (old_set, _) => {
            // It may be neither.
            context.open(if old_set.is_none() { old } else { new })?;
            return Err(Error::invalid("give two modules or two folders, not one of each"));
        }
    })
}
