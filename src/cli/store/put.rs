//! `irmod store put`.

use std::path::{Path, PathBuf};

use super::render::{self, Report};
use crate::cli::context::Context;
use crate::cli::inputs;
use crate::cli::status::Status;
use crate::dialects::{Form, InputFile};
use crate::error::{Error, Result};
use crate::store::Put;

/// A batch waits in memory, so a folder is put in batches of about this many bytes.
const BATCH_BYTES: u64 = 32 << 20;
/// What a put takes in memory besides its module.
const BYTES_PER_PUT: u64 = 2 << 10;
/// How many times its size a compressed `.irm` is taken to have in the plain form.
const EXPANSION: u64 = 8;

/// Add a version of a module, or of each module in a folder
#[derive(clap::Args)]
#[command(
    override_usage = "irmod store put NAME FILE\n       irmod store put --dir DIR",
    after_help = "Examples:
  irmod store put lighting lighting.slang-module --tag v1.2
  irmod store put --dir shaders/ --prefix game/"
)]
pub(super) struct Args {
    /// Any text; it is only a name, never a path
    #[arg(required_unless_present = "dir")]
    name: Option<String>,
    /// The module
    #[arg(required_unless_present = "dir")]
    file: Option<PathBuf>,
    /// Put every module in a folder, named by its path there
    #[arg(long, conflicts_with_all = ["name", "file"])]
    dir: Option<PathBuf>,
    /// Start each of those names with this
    #[arg(long, conflicts_with = "name", default_value = "", hide_default_value = true)]
    prefix: String,
    /// Tag what is put
    #[arg(long)]
    tag: Vec<String>,
}

pub(super) fn run(args: Args, context: &Context, report: &mut Report<'_>) -> Result<Status> {
    let start_batch = || -> Result<_> {
        let batch = context.store(true)?.batch();
        args.tag.iter().try_fold(batch, |batch, tag| batch.tagged(tag))
    };
    if let Some((name, file)) = args.name.as_ref().zip(args.file.as_ref()) {
        let (module, batch) = (context.open(file)?, start_batch()?);
        batch.put(name, &module)?;
        return print(&batch.commit()?, report).map(|()| Status::Success);
    }
    let folder = args.dir.as_ref().expect("clap requires one or the other");
    if !folder.is_dir() {
        return Err(Error::invalid("this is not a folder").in_file(folder));
    }
    let (inputs, mut worst) =
        (inputs::expand(&context.registry, std::slice::from_ref(folder))?, Status::Success);
    let mut bytes = 0;
    let ends_batch = |input: &InputFile| {
        bytes += bytes_in_memory(&input.path);
        let is_full = bytes >= BATCH_BYTES;
        if is_full {
            bytes = 0;
        }
        is_full
    };
    for inputs in inputs.split_inclusive(ends_batch) {
        let batch = start_batch()?;
        let put = |input: &InputFile| {
            batch.put(&name_of(&args.prefix, &input.relative)?, &context.open(&input.path)?)
        };
        worst =
            worst.max(inputs::for_each(inputs, report.out, put, |_, _, _| Ok(Status::Success))?);
        let mut puts = batch.commit()?;
        puts.sort_unstable_by(|a, b| a.version.name.cmp(&b.version.name));
        print(&puts, report)?;
    }
    Ok(worst)
}

fn bytes_in_memory(path: &Path) -> u64 {
    let may_be_compressed = matches!(Form::by_extension(path), Some(Form::Irm(_)));
    let expansion = if may_be_compressed { EXPANSION } else { 1 };
    BYTES_PER_PUT + expansion * path.metadata().map_or(0, |file| file.len())
}

/// With `/` between folders on every system.
fn name_of(prefix: &str, relative: &Path) -> Result<String> {
    let parts: Option<Vec<_>> = relative.iter().map(|part| part.to_str()).collect();
    let parts =
        parts.ok_or_else(|| Error::invalid("the path is not UTF-8, so it cannot be a name"))?;
    Ok(format!("{prefix}{}", parts.join("/")))
}

fn print(puts: &[Put], report: &mut Report<'_>) -> Result<()> {
    puts.iter().try_for_each(|Put { version, is_new }| {
        let mut json = render::version_json(version);
        json["new"] = (*is_new).into();
        let note = if *is_new { "" } else { "  unchanged" };
        report
            .print(&json, [format!("{}  {:.12}{note}", render::reference(version), version.digest)])
    })
}
