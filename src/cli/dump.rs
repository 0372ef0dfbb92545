//! `irmod dump`.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

use super::context::Context;
use super::format::{Format, write_json};
use super::status::Status;
use crate::error::{InFile, Result};

/// Print a module as text, which `pack` reads back
#[derive(clap::Args)]
#[command(after_help = "Examples:
  irmod dump lighting.irm > lighting.irt
  irmod dump shader.spv --symbol main")]
pub(super) struct Args {
    /// The module
    file: PathBuf,
    /// Name the ops as this release does, and mark those that it lacks
    #[arg(long = "as", value_name = "RELEASE")]
    reader: Option<String>,
    /// Print only the instruction with this name, and its descendants
    #[arg(long, value_name = "NAME")]
    symbol: Option<OsString>,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(super) fn run(args: Args, context: &Context, out: &mut dyn Write) -> Result<Status> {
    let reader = args.reader.map(|release| context.registry.table(&release)).transpose()?;
    let module = context.open(&args.file)?;
    let printer = context.registry.printer(&module, reader).in_file(&args.file)?;
    match (args.symbol.as_ref().map(|name| name.as_encoded_bytes()), args.format) {
        (None, Format::Text) => printer.write(out),
        (None, Format::Json) => printer.data().and_then(|data| write_json(out, &data)),
        (Some(name), Format::Text) => printer.write_symbol(name, out),
        (Some(name), Format::Json) => printer.symbol_data(name).and_then(|it| write_json(out, &it)),
    }
    .in_file(&args.file)?;
    Ok(Status::Success)
}
