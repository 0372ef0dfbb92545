//! `irmod store get`.

use std::path::PathBuf;

use serde_json::json;

use super::render::{self, Report};
use crate::cli::context::Context;
use crate::cli::output;
use crate::cli::status::Status;
use crate::dialects::Form;
use crate::error::Result;
use crate::format::Encoding;
use crate::store::Select;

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
    /// The file to write: the native file, or an .irm if there is none; a name that ends in
    /// .irm or .irt gets that form
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

pub(super) fn run(args: Args, context: &Context, report: &mut Report<'_>) -> Result<Status> {
    let store = context.store_for_get()?;
    let (chosen, module) = if let Some(release) = &args.release {
        let (version, module) = store.get_readable(&args.name, release)?;
        (Some(version), module)
    } else if let Some(version) = &args.version {
        (None, store.get(&args.name, Select::parse(version))?)
    } else {
        (None, store.get_reference(&args.name)?)
    };
    let form = Form::for_output(&args.output, &module, Encoding::Plain);
    let bytes = context.registry.encode(&module, form)?;
    context.write(&args.output, &bytes)?;

    let mut json = chosen.as_ref().map_or(json!({}), render::version_json);
    json["digest"] = json!(module.digest()?);
    json["bytes"] = json!(bytes.len());
    if !output::is_standard_output(&args.output) {
        report.print(&json, chosen.as_ref().map(render::reference))?;
    }
    Ok(Status::Success)
}
