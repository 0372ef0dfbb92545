//! `irmod store`.

pub(super) mod advice;
mod get;
mod location;
mod names;
mod put;
pub(super) mod render;
mod share;
mod upkeep;

use std::io::Write;

use super::context::Context;
use super::format::Format;
use super::status::Status;
use crate::error::Result;

/// Keep versions of modules and of folders, and share them
#[derive(clap::Args)]
#[command(after_help = "Example:
  irmod store put lighting lighting.slang-module
  irmod store get lighting@1 -o lighting.slang-module

A VERSION is a number, a tag or a digest. Other commands take store:NAME@VERSION for a file or a
folder, and store:NAME@VERSION/PATH for one within a folder.")]
pub(super) struct Args {
    /// How to print the report
    #[arg(long, global = true, value_enum, default_value_t)]
    format: Format,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Command {
    Put(put::Args),
    Get(get::Args),
    List(names::ListArgs),
    Log(names::LogArgs),
    Tag(names::TagArgs),
    Rm(names::RmArgs),
    Export(share::ExportArgs),
    Push(share::PushArgs),
    Pull(share::PullArgs),
    Gc(upkeep::GcArgs),
    Compact(upkeep::CompactArgs),
    Verify(upkeep::VerifyArgs),
    Stats(upkeep::StatsArgs),
}

pub(super) fn run(args: Args, context: &Context, out: &mut dyn Write) -> Result<Status> {
    let out = &mut render::Report { out, format: args.format };
    let status = match args.command {
        Command::Put(args) => put::run(args, context, out),
        Command::Get(args) => get::run(args, context, out),
        Command::List(args) => names::list(args, context, out),
        Command::Log(args) => names::log(args, context, out),
        Command::Tag(args) => names::tag(args, context, out),
        Command::Rm(args) => names::rm(args, context, out),
        Command::Export(args) => share::export(args, context, out),
        Command::Push(args) => share::push(args, context, out),
        Command::Pull(args) => share::pull(args, context, out),
        Command::Gc(args) => upkeep::gc(args, context, out),
        Command::Compact(args) => upkeep::compact(args, context, out),
        Command::Verify(args) => upkeep::verify(args, context, out),
        Command::Stats(_) => upkeep::stats(context, out),
    };
    status.map_err(advice::advised)
}
