//! `irmod store put`.

use std::path::{Path, PathBuf};

use super::render::{self, Report};
use crate::cli::context::Context;
use crate::cli::status::{Status, print_error};
use crate::error::{Error, Result};
use crate::store::{Naming, Put};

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
    if let Some(folder) = &args.dir {
        let naming = args.tag.iter().fold(Naming::default().prefix(args.prefix), Naming::tagged);
        return put_folder(folder, &naming, context, report);
    }
    let (name, file) = args.name.zip(args.file).expect("without --dir, clap requires both");
    let module = context.open(&file)?;
    let mut batch = context.store()?.batch();
    for tag in &args.tag {
        batch = batch.tagged(tag)?;
    }
    batch.put(&name, &module)?;
    print(&batch.commit()?, report)?;
    Ok(Status::Success)
}

fn put_folder(
    folder: &Path,
    naming: &Naming,
    context: &Context,
    report: &mut Report<'_>,
) -> Result<Status> {
    if !folder.is_dir() {
        return Err(Error::invalid("this is not a folder").in_file(folder));
    }
    // First, so that no store is made for a folder with no modules.
    let files = context.inputs(&[folder.to_owned()], &Default::default())?.modules().to_vec();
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
    for Put { version, is_new } in puts {
        let mut json = render::version_json(version);
        json["new"] = (*is_new).into();
        let note = if *is_new { "" } else { "  unchanged" };
        let line = format!("{}  {:.12}{note}", render::reference(version), version.digest);
        report.print(&json, [line])?;
    }
    Ok(())
}
