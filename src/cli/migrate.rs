//! `irmod migrate`.

use std::path::PathBuf;

use super::context::Context;
use super::status::Status;
use crate::dialects::{Form, MigrationScope};
use crate::error::{InFile, Result};

/// Rewrite a module for another release, or say which op prevents it
#[derive(clap::Args)]
#[command(after_help = "Example:
  irmod migrate --schema calc.toml program.irm --to calc@1 -o program-1.irm")]
pub(super) struct Args {
    /// The module
    file: PathBuf,
    /// The release that is to read it
    #[arg(long, value_name = "RELEASE")]
    to: String,
    /// The file to write: text if its name ends in .irt, an .irm if it ends in .irm or the module
    /// has no native file, and otherwise that file
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Keep only the IR of a Slang or DXIL module, which then has no native file
    #[arg(long)]
    ir_only: bool,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Status> {
    let registry = &context.registry;
    // An unknown release is no fault of the file's.
    registry.table(&args.to)?;
    let scope = if args.ir_only { MigrationScope::IrOnly } else { MigrationScope::WholeModule };
    let encode = || {
        let module = context.open(&args.file)?;
        let migrated = registry.migrate(&module, &args.to, scope)?;
        registry.encode(&migrated, Form::for_output(&args.output, &migrated, module.encoding()))
    };
    let bytes = encode().in_file(&args.file)?;
    context.write(&args.output, &bytes)?;
    Ok(Status::Success)
}
