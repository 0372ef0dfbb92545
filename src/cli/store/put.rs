//! `irmod store put`.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::render::{self, Report};
use crate::cli::context::Context;
use crate::cli::exclude::{self, ExcludeArg};
use crate::cli::status::{Status, print_error};
use crate::error::{Error, Result};
use crate::fileset::{Exclude, FileSet};
use crate::store::{Naming, Put};

/// Add a version: of a module, of a whole folder, or of each module in a folder
#[derive(clap::Args)]
#[command(
    override_usage = "irmod store put NAME FILE\n       irmod store put NAME FOLDER\n       irmod store put --dir DIR",
    after_help = "Examples:
  irmod store put lighting lighting.slang-module --tag v1.2
  irmod store put game out/ --exclude '*.pdb'
  irmod store put --dir shaders/ --prefix game/"
)]
pub(super) struct Args {
    /// Any text; it is only a name, never a path
    #[arg(required_unless_present = "dir")]
    name: Option<String>,
    /// The module, or a folder or a bundle to keep with every file in it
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
    #[command(flatten)]
    exclude: ExcludeArg,
}

pub(super) fn run(args: Args, context: &Context, report: &mut Report<'_>) -> Result<Status> {
    let exclude = args.exclude.parse()?.and_path(context.store_path()?);
    if let Some(folder) = &args.dir {
        let naming = args.tag.iter().fold(Naming::default().prefix(args.prefix), Naming::tagged);
        return put_each_module(folder, &exclude, &naming, context, report);
    }
    let (name, file) = args.name.zip(args.file).expect("without --dir, clap requires both");
    if file.is_dir() {
        // An open store is left out of a folder, even where a link leads to it.
        context.store()?;
    }
    // After the input has been found, so that no store is made for a wrong path.
    let tagged_batch =
        || args.tag.iter().try_fold(context.store()?.batch(), |batch, tag| batch.tagged(tag));
    let Some(files) = context.file_set(&file, &exclude)? else {
        let module = context.open(&file)?;
        let batch = tagged_batch()?;
        batch.put(&name, &module)?;
        print(&batch.commit()?, report)?;
        return Ok(Status::Success);
    };
    exclude::note_passed_over(files.passed_over());
    let batch = tagged_batch()?;
    batch.put_file_set(&name, &files)?;
    print_folder(&batch.commit()?[0], &files, report)?;
    Ok(Status::Success)
}

fn put_each_module(
    folder: &Path,
    exclude: &Exclude,
    naming: &Naming,
    context: &Context,
    report: &mut Report<'_>,
) -> Result<Status> {
    if !folder.is_dir() {
        return Err(Error::invalid("this is not a folder").in_file(folder));
    }
    // First, so that no store is made for a folder with no modules.
    let files = context.inputs(&[folder.to_owned()], exclude)?.modules().to_vec();
    let mut worst = Status::Success;
    for batch in context.store()?.put_files(&files, naming) {
        let batch = batch?;
        for failure in &batch.failures {
            worst = worst.max(print_error(&failure.error));
        }
        print(&batch.puts, report)?;
        report.out.flush()?;
    }
    Ok(worst)
}

fn print(puts: &[Put], report: &mut Report<'_>) -> Result<()> {
    puts.iter().try_for_each(|put| report.print(&put_json(put), [line(put, "")]))
}

fn print_folder(put: &Put, files: &FileSet<'_>, report: &mut Report<'_>) -> Result<()> {
    let file_count = files.files().len() as u64;
    let mut json = put_json(put);
    json["files"] = file_count.into();
    json["passed_over"] = files.passed_over().total().into();
    report.print(&json, [line(put, &format!("  {}", render::count(file_count, "file")))])
}

fn put_json(put: &Put) -> Value {
    let mut json = render::version_json(&put.version);
    json["new"] = put.is_new.into();
    json
}

fn line(Put { version, is_new }: &Put, size: &str) -> String {
    let note = if *is_new { "" } else { "  unchanged" };
    format!("{}  {:.12}{size}{note}", render::reference(version), version.digest)
}
