//! `irmod store get`.

use std::path::PathBuf;

use serde_json::json;

use super::location::resolve;
use super::render::{self, Report};
use crate::cli::{Context, Status};
use crate::error::Result;
use crate::files;
use crate::format::Encoding;

/// Write a stored module to a file
#[derive(clap::Args)]
#[command(after_help = "Examples:
  irmod store get lighting@2 -o lighting.slang-module
  irmod store get lighting --for slang@2025.19.1 -o lighting.slang-module
  irmod store get user@host --version latest -o module.irm")]
pub(super) struct Args {
    /// The latest version, unless a number, a tag or a digest follows
    #[arg(value_name = "NAME[@VERSION]")]
    name: String,
    /// The version; NAME is then taken literally
    #[arg(long)]
    version: Option<String>,
    /// The newest version that this release accepts; NAME is then taken literally
    #[arg(long = "for", aliases = ["against", "as"], value_name = "RELEASE", conflicts_with = "version")]
    release: Option<String>,
    /// The file to write: the native file, or an .irm if it is named so or there is no other
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

pub(super) fn run(args: Args, context: &Context, report: &mut Report<'_>) -> Result<Status> {
    let store = context.store_for_get()?;
    store.check_outside(&args.output)?;
    let (chosen, module) = match &args.release {
        Some(release) => store
            .get_readable(&args.name, release)
            .map(|(version, module)| (Some(version), module))?,
        None => {
            let get = |name: &str, select: Option<crate::store::Select<'_>>| {
                store.get(name, select.unwrap_or_default())
            };
            (None, resolve(store, &args.name, args.version.as_deref(), get)?)
        }
    };
    let wants_irm = args.output.extension().is_some_and(|extension| extension == "irm");
    let bytes = if wants_irm || module.native_digest().is_none() {
        context.registry.verify(&module)?;
        module.to_bytes(Encoding::Plain)?
    } else {
        context.registry.to_native(&module)?
    };
    files::replace(&args.output, |out| Ok(out.write_all(&bytes)?))?;

    let mut json = chosen.as_ref().map_or(json!({}), render::version_json);
    (json["digest"], json["bytes"]) = (json!(module.digest()?), bytes.len().into());
    // The output may be standard output itself.
    let line = chosen.filter(|_| args.output.is_file() && !args.output.starts_with("/dev"));
    report.print(&json, line.as_ref().map(render::reference))?;
    Ok(Status::Success)
}
