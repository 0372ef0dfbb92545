//! `irmod schema`: op tables and their history.

mod import;
mod keep;
mod list;
mod matrix;
mod named;
mod show;

use std::ffi::OsString;
use std::io::Write;

use super::context::Context;
use super::diff::CheckArgs;
use super::report;
use super::status::Status;
use crate::compat::table;
use crate::error::Result;

/// Look at op tables, and keep their history
#[derive(clap::Args)]
#[command(after_help = "Example:\n  irmod schema show spirv@latest OpTypeFloat")]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Command {
    List(list::Args),
    Show(show::Args),
    Import(import::Args),
    Update(keep::UpdateArgs),
    Release(keep::ReleaseArgs),
    Lint(LintArgs),
    Matrix(matrix::Args),
}

/// Check one table for duplicates, missing IDs and IDs that contradict its history
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  irmod schema lint ir.toml\n  irmod schema lint slang@2026.7")]
struct LintArgs {
    /// Any table that `irmod diff` takes
    table: OsString,
    #[command(flatten)]
    check: CheckArgs,
}

pub(super) fn run(args: Args, context: &Context, out: &mut dyn Write) -> Result<Status> {
    match args.command {
        Command::List(args) => list::run(args, context, out)?,
        Command::Show(args) => show::run(args, context, out)?,
        Command::Import(args) => import::run(args, context, out)?,
        Command::Update(args) => keep::update(args, context, out)?,
        Command::Release(args) => keep::release(args, context, out)?,
        Command::Matrix(args) => matrix::run(args, context)?,
        Command::Lint(args) => {
            let project = args.check.project(&context.registry)?;
            let report = table::lint(&project.open(&args.table)?, &project.decisions(&args.table)?);
            return report::print(&report, args.check.format, out);
        }
    }
    Ok(Status::Success)
}
