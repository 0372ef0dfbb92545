//! `irmod store get`.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::render::{self, Report};
use crate::cli::context::Context;
use crate::cli::exclude::{self, ExcludeArg};
use crate::cli::output;
use crate::cli::status::Status;
use crate::dialects::Form;
use crate::error::{Error, Result};
use crate::format::Encoding;
use crate::module::Module;
use crate::store::{Item, Select, StoredFolder};

/// Write a stored module to a file, or a stored folder to a folder
#[derive(clap::Args)]
#[command(after_help = "Examples:
  irmod store get lighting@2 -o lighting.slang-module
  irmod store get lighting --for slang@2025.19.1 -o lighting.slang-module
  irmod store get user@host --version latest -o module.irm
  irmod store get game@42 -o out/
  irmod store get game@42 --path ui/blur.spv -o blur.spv

A folder is replaced whole, and only if each file in it is as an earlier get left it, or is the same
as the one that takes its place.")]
pub(super) struct Args {
    /// The latest version, unless a number, a tag or a digest follows; then /PATH may follow that
    #[arg(value_name = "NAME[@VERSION]")]
    name: String,
    /// The version; NAME is then taken literally
    #[arg(long)]
    version: Option<String>,
    /// The newest version that this release accepts; NAME is then taken literally
    #[arg(long = "for", aliases = ["against", "as"], value_name = "RELEASE", conflicts_with = "version")]
    release: Option<String>,
    /// Only this file or folder of a version that is a folder
    #[arg(long)]
    path: Option<String>,
    #[command(flatten)]
    exclude: ExcludeArg,
    /// The folder to write, or the file: the native file, or an .irm if there is none; a name that
    /// ends in .irm or .irt gets that form
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

pub(super) fn run(args: Args, context: &Context, report: &mut Report<'_>) -> Result<Status> {
    let store = context.store_for_get()?;
    let (chosen, mut item) = if let Some(release) = &args.release {
        let (version, item) = store.get_readable_item(&args.name, release)?;
        (Some(version), item)
    } else if let Some(version) = &args.version {
        (None, store.get_item(&args.name, Select::parse(version))?)
    } else {
        (None, store.get_item_reference(&args.name)?)
    };
    if let Some(path) = &args.path {
        item = item.into_folder()?.item(path)?;
    }

    let mut json = chosen.as_ref().map_or(json!({}), render::version_json);
    match item {
        Item::Folder(folder) => {
            json = render::version_json(folder.version());
            json["files"] = json!(write_folder(&folder, &args, context)?);
        }
        Item::Module(module) | Item::File(module) => {
            json["bytes"] = json!(write_file(&module, &args.output, context)?);
            json["digest"] = json!(module.digest()?);
        }
    }
    if !output::is_standard_output(&args.output) {
        report.print(&json, chosen.as_ref().map(render::reference))?;
    }
    Ok(Status::Success)
}

/// Gives the number of bytes.
fn write_file(module: &Module, path: &Path, context: &Context) -> Result<usize> {
    let form = match module.is_opaque() {
        true => Form::Native,
        false => Form::for_output(path, module, Encoding::Plain),
    };
    let bytes = context.registry.encode(module, form)?;
    context.write(path, &bytes).map(|()| bytes.len())
}

/// Gives the number of files.
fn write_folder(folder: &StoredFolder<'_>, args: &Args, context: &Context) -> Result<usize> {
    let files = folder.files()?.excluding(&args.exclude.parse()?);
    if output::is_standard_output(&args.output) {
        let message = "a folder cannot go to standard output; --path picks one file of it";
        return Err(Error::invalid(message).in_file(files.origin()));
    }
    context.check_output(&args.output)?;
    files.write(&context.registry, &args.output)?;
    exclude::note_passed_over(files.passed_over());
    Ok(files.files().len())
}
