//! `irmod store`.

mod location;
mod modules;

use std::io::Write;

pub(super) use location::Location;

use super::{Context, Status};
use crate::error::Result;

/// Keep versions of modules, and share them
#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Put(modules::PutArgs),
    Get(modules::GetArgs),
}

pub(super) fn run(args: Args, context: &Context, out: &mut dyn Write) -> Result<Status> {
    match args.command {
        Command::Put(args) => modules::put(args, context, out),
        Command::Get(args) => modules::get(args, context),
    }
}
