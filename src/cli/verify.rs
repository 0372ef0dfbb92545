//! `irmod verify`.

use std::io::Write;
use std::path::PathBuf;

use serde_json::json;

use super::advice::with_flags;
use super::context::Context;
use super::exclude::ExcludeArg;
use super::format::{Format, write_json};
use super::inputs;
use super::status::Status;
use crate::dialects::InputFile;
use crate::error::{Result, plain};

/// Check modules' checksums, structure and digests
#[derive(clap::Args)]
#[command(after_help = "Example:
  irmod verify packed/")]
pub(super) struct Args {
    /// Modules, or folders and bundles to search for them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    exclude: ExcludeArg,
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(super) fn run(args: Args, context: &Context, out: &mut dyn Write) -> Result<Status> {
    let files = context.inputs(&args.files, &args.exclude.parse()?)?;
    let job = |input: &InputFile| {
        let module = context.open_input(&files, input)?;
        context.registry.verify(&module)?;
        module.digest()
    };
    inputs::for_each(files.modules(), out, job, |input, result, out| {
        let file = input.path.display().to_string();
        match (result, args.format) {
            (Ok(_), Format::Text) => writeln!(out, "{}: ok", plain(&file))?,
            (Err(_), Format::Text) => {}
            (Ok(digest), Format::Json) => {
                write_json(out, &json!({ "file": file, "ok": true, "digest": digest }))?;
            }
            (Err(error), Format::Json) => {
                let error = with_flags(&error.to_string());
                write_json(out, &json!({ "file": file, "ok": false, "error": error }))?;
            }
        }
        Ok(Status::Success)
    })
}
