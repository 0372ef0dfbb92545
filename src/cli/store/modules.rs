//! `irmod store put` and `irmod store get`.

use std::io::Write;
use std::path::PathBuf;

use crate::cli::{Context, Status, plain};
use crate::error::Result;
use crate::files;
use crate::format::Encoding;

/// Add a version of a module
#[derive(clap::Args)]
#[command(after_help = "Example:
  irmod store put lighting lighting.slang-module")]
pub(super) struct PutArgs {
    name: String,
    file: PathBuf,
}

/// Write a stored module to a file
#[derive(clap::Args)]
#[command(after_help = "Example:
  irmod store get lighting@2 -o lighting.slang-module")]
pub(super) struct GetArgs {
    #[arg(value_name = "NAME[@VERSION]")]
    name: String,
    /// The file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

pub(super) fn put(args: PutArgs, context: &Context, out: &mut dyn Write) -> Result<Status> {
    let module = context.open(&args.file)?;
    let put = context.store(true)?.put(&args.name, &module)?;
    writeln!(out, "{}@{}", plain(&args.name), put.version.number)?;
    Ok(Status::Success)
}

pub(super) fn get(args: GetArgs, context: &Context) -> Result<Status> {
    let module = context.stored(&args.name)?;
    let bytes = match module.native_digest() {
        Some(_) => context.registry.to_native(&module)?,
        None => module.to_bytes(Encoding::Plain)?,
    };
    files::replace(&args.output, |out| Ok(out.write_all(&bytes)?))?;
    Ok(Status::Success)
}
