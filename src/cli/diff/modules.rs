//! `irmod diff` of two modules, or of two folders of them.

use std::io::Write;
use std::path::Path;

use super::check_args::CheckArgs;
use crate::cli::bundles::BaseArg;
use crate::cli::context::Context;
use crate::cli::exclude::{self, ExcludeArg};
use crate::cli::status::{Status, print_error};
use crate::cli::{advice, inputs, progress, report};
use crate::compat::module::{Differ, RULES};
use crate::dialects::{self, Registry};
use crate::error::{Error, Result};
use crate::fileset::{Exclude, FileSet, GitPath};
use crate::store::Bundle;

#[derive(clap::Args)]
#[command(next_help_heading = "Options for modules")]
pub(super) struct Options {
    /// Leave out debug names and source lines
    #[arg(long)]
    pub ignore_debug: bool,
    /// Fail only on a removed or retyped export or entry point, or if a newer release is needed
    #[arg(long)]
    breaking: bool,
    #[command(flatten)]
    pub exclude: ExcludeArg,
    #[command(flatten)]
    pub base: BaseArg,
}

/// Whether the arguments are meant as modules, and not as op tables.
pub(super) fn are_modules(registry: &Registry, sides: [&Path; 2]) -> bool {
    sides.iter().any(|side| is_module(registry, side))
        || sides.iter().all(|side| is_plain_folder(registry, side))
}

/// A bundle counts too.
fn is_module(registry: &Registry, side: &Path) -> bool {
    if inputs::reference_in(side).is_some() {
        return true;
    }
    match GitPath::parse(side) {
        Ok(Some(file)) => {
            let is_bundle = || FileSet::open_in_git(registry, &file, &Exclude::default());
            registry.is_module_in_git(&file)
                || (!file.is_folder() && matches!(is_bundle(), Ok(Some(_))))
        }
        _ => registry.is_module_file(side) || Bundle::is_at(side),
    }
}

fn is_plain_folder(registry: &Registry, side: &Path) -> bool {
    let is_in_git = || matches!(GitPath::parse(side), Ok(Some(found)) if found.is_folder());
    (side.is_dir() || is_in_git()) && !dialects::upstream::is_checkout(side, registry)
}

pub(super) fn run(
    [old, new]: [&Path; 2],
    options: &Options,
    check: &CheckArgs,
    context: &Context,
    out: &mut dyn Write,
) -> Result<Status> {
    if check.names_decisions_file() {
        return Err(Error::invalid("--decisions is for op tables, and these are modules"));
    }
    let differ = Differ::new(&context.registry)
        .ignore_debug(options.ignore_debug)
        .only_breaking(options.breaking)
        .deny(check.denied_among(RULES, "modules")?);
    context.open_chain(&options.base.paths)?;
    let exclude = options.exclude.parse()?;
    let sets = (context.file_set(old, &exclude)?, context.file_set(new, &exclude)?);
    let (mut report, failures) = match sets {
        (None, None) => {
            let [old_name, new_name] = [old, new].map(Path::to_string_lossy);
            let (old, new) = (context.open(old)?, context.open(new)?);
            (differ.report((&old_name, &old), (&new_name, &new))?, Vec::new())
        }
        (Some(old), Some(new)) => {
            let folders = differ.report_sets(&old, &new, progress::on_demand())?;
            exclude::note_lookalikes(&folders.passed_over);
            exclude::note_passed_over(folders.others);
            (folders.report, folders.failures)
        }
        (old_set, _) => {
            // It may be neither.
            context.open(if old_set.is_none() { old } else { new })?;
            return Err(Error::invalid("give two modules or two folders, not one of each"));
        }
    };
    advice::name_flags_in(&mut report);
    let failed = failures.iter().map(print_error).fold(Status::Success, Status::max);
    Ok(report::print(&report, check.format, out)?.max(failed))
}
