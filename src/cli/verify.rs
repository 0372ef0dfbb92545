//! `irmod verify`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::advice::with_flags;
use super::bundles::BaseArg;
use super::context::Context;
use super::exclude::ExcludeArg;
use super::format::{Format, write_json};
use super::status::{Status, print_error};
use super::{inputs, progress};
use crate::bundle::{Bundle, Outline};
use crate::dialects::InputFile;
use crate::error::{Error, Result, plain};
use crate::fileset::{Exclude, FileSet};
use crate::module::Digest;
use crate::store::Options;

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
    #[command(flatten)]
    base: BaseArg,
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(super) fn run(args: Args, context: &Context, out: &mut dyn Write) -> Result<Status> {
    context.open_chain(&args.base.paths)?;
    let [arguments, lone_patches] = context.without_lone_patches(&args.files);
    let mut worst = Status::Success;
    for path in &lone_patches {
        let _ =
            writeln!(io::stderr(), "note: without --base, only a patch's checksums are checked");
        let outline = Outline::read_checked(path);
        let fingerprint = outline.map(|it| it.fingerprint.expect("a patch states one"));
        worst = worst.max(print_whole(path, fingerprint, args.format, out)?);
    }
    let mut with_modules = Vec::new();
    let exclude = args.exclude.parse()?;
    for path in arguments {
        let verified = Bundle::is_at(&path).then(|| verify_bundle(&path, &exclude, context));
        match verified.and_then(Result::transpose) {
            Some(result) => worst = worst.max(print_whole(&path, result, args.format, out)?),
            None => with_modules.push(path),
        }
    }

    let files = context.inputs(&with_modules, &exclude)?;
    let job = |input: &InputFile| {
        let module = context.open_input(&files, input)?;
        context.registry.verify(&module)?;
        module.digest()
    };
    let status = inputs::for_each(files.modules(), out, job, |input, result, out| {
        print(&input.path, result, args.format, out).map(|()| Status::Success)
    })?;
    Ok(worst.max(status))
}

/// Checks all of a bundle, old versions and other files included. If it holds no module to report
/// on, this gives its fingerprint.
fn verify_bundle(path: &Path, exclude: &Exclude, context: &Context) -> Result<Option<Digest>> {
    let bundle = context.bundle(path)?;
    let options = Options::new().registry(context.registry.clone());
    let verified =
        options.on_progress(progress::on_demand()).open_bundle(bundle.clone()).verify()?;
    let spoilt: Vec<_> = verified.damage.iter().flat_map(|it| &it.versions).cloned().collect();
    if let Some(damage) = verified.damage.into_iter().next() {
        return Err(match &spoilt[..] {
            [] => damage.cause,
            [(name, _)] => damage.cause.context(format_args!("in {name:?}")),
            [(name, _), more @ ..] => {
                damage.cause.context(format_args!("in {name:?} and {} more", more.len()))
            }
        });
    }
    let files = FileSet::of_bundle(&bundle)?.excluding(exclude);
    let has_modules = !context.registry.search_set(&files)?.modules.is_empty();
    (!has_modules).then(|| bundle.fingerprint()).transpose()
}

fn print_whole(
    path: &Path,
    result: Result<Digest>,
    format: Format,
    out: &mut dyn Write,
) -> Result<Status> {
    print(path, result.as_ref().copied(), format, out)?;
    out.flush()?;
    Ok(result.map_or_else(|error| print_error(&error), |_| Status::Success))
}

fn print(
    path: &Path,
    result: Result<Digest, &Error>,
    format: Format,
    out: &mut dyn Write,
) -> Result<()> {
    let file = path.display().to_string();
    match (result, format) {
        (Ok(_), Format::Text) => Ok(writeln!(out, "{}: ok", plain(&file))?),
        (Err(_), Format::Text) => Ok(()),
        (Ok(digest), Format::Json) => {
            write_json(out, &json!({ "file": file, "ok": true, "digest": digest }))
        }
        (Err(error), Format::Json) => {
            let error = with_flags(&error.to_string());
            write_json(out, &json!({ "file": file, "ok": false, "error": error }))
        }
    }
}
