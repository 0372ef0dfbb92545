//! `irmod schema`: op tables and their history.

use std::io::Write;
use std::path::PathBuf;

use super::{Context, Status};
use crate::compat::table::{self, Decisions, NewRelease};
use crate::dialects::upstream::Input;
use crate::error::Result;
use crate::files;
use crate::schema::Schema;

/// Work with op tables and their history
#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Add an upstream table to a history, as a new release
    Import {
        table: PathBuf,
        #[arg(long)]
        release: String,
        #[arg(short, long)]
        output: PathBuf,
        #[arg(long)]
        tag: Option<String>,
        #[arg(long)]
        after: Option<String>,
        #[arg(long)]
        preview: bool,
        #[arg(long)]
        fresh: bool,
        #[arg(long)]
        decisions: PathBuf,
    },
}

pub(super) fn run(args: Args, context: &Context, _: &mut dyn Write) -> Result<Status> {
    let Command::Import { table, release, output, tag, after, preview, fresh, decisions } =
        args.command;
    let upstream = Input::open(table, &context.registry)?;
    let history = (!fresh).then(|| Schema::read(&output)).transpose()?;
    let release = NewRelease { name: release, tag, after, preview };
    let text = table::import(&upstream, history.as_ref(), &release, &Decisions::read(decisions)?)?;
    files::replace(&output, |file| Ok(file.write_all(text.as_bytes())?))?;
    Ok(Status::Success)
}
