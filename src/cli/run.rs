//! `irmod run`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitStatus;

use super::advice::with_flags;
use super::context::Context;
use super::status::Status;
use crate::cache::{CacheUse, Run, RunOutcome, Surroundings};
use crate::error::{Error, Result, plain};

/// Run a compiler, or restore its result if nothing that it depends on has changed
///
/// slangc, dxc, glslc, glslangValidator and spirv-opt are understood. For any other command,
/// declare its files.
/// The exit status is the command's.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  irmod run -- slangc lighting.slang -o lighting.slang-module
  irmod run --explain -- glslc -I include blur.comp -o blur.spv
  irmod run --input blur.spv --output small.spv -- spirv-opt -Os blur.spv -o small.spv")]
pub(super) struct Args {
    /// A file or folder that the command reads
    #[arg(long, value_name = "PATH")]
    input: Vec<PathBuf>,
    /// A file that the command writes
    #[arg(long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// The file in which the command lists what it read, in Make's syntax
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
    /// An environment variable that the command reads
    #[arg(long, value_name = "NAME")]
    env: Vec<OsString>,
    /// Share a declared command's results between folders and machines: it reads no variables
    /// but those of --env, and hides no absolute path in its outputs
    #[arg(long)]
    portable: bool,
    /// Say whether the run was a hit, and if not, why
    #[arg(long, env = "IRMOD_EXPLAIN", value_parser = clap::builder::FalseyValueParser::new())]
    explain: bool,
    /// The compiler and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Status> {
    let mut run = Run::new(&args.command[0], Surroundings::of_this_process()?)
        .args(&args.command[1..])
        .inputs(args.input)
        .outputs(args.output)
        .variables(args.env)
        .portable(args.portable)
        .relay_signals();
    if let Some(path) = args.depfile {
        run = run.depfile(path);
    }
    // The store is closed before the process can exit, so that its counters are saved.
    let RunOutcome { status, cache_use, store_error, interruption, stale_imports, .. } =
        match context.store_options().and_then(|options| options.open(context.store_path()?)) {
            Ok(store) => run.execute(&store)?,
            Err(error) => {
                warn(&error);
                run.execute_uncached("the store cannot be opened")?
            }
        };
    store_error.iter().for_each(warn);
    for import in stale_imports {
        say(&format!("irmod: note: {import}"));
    }
    if args.explain {
        say(&match cache_use {
            CacheUse::Hit => "irmod: hit".to_owned(),
            CacheUse::Miss(cause) => format!("irmod: miss: {cause}"),
            CacheUse::Uncached(cause) => format!("irmod: not cached: {}", with_flags(&cause)),
        });
    }
    if let Some(signal) = interruption {
        end_like_the_command(status, signal);
    }
    if status.success() { Ok(Status::Success) } else { std::process::exit(exit_code(status)) }
}

fn warn(error: &Error) {
    say(&format!("warning: {}", super::store::advice::advised_text(error)));
}

/// In one write, so that the lines of a parallel build stay whole.
fn say(line: &str) {
    let _ = io::stderr().write_all(format!("{}\n", plain(line)).as_bytes());
}

/// A shell stops a loop at Ctrl-C only if the signal itself ends its child.
#[cfg(unix)]
fn end_like_the_command(status: ExitStatus, signal: i32) {
    if std::os::unix::process::ExitStatusExt::signal(&status) == Some(signal) {
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
}

#[cfg(not(unix))]
fn end_like_the_command(_: ExitStatus, _: i32) {}

/// A command that a signal killed is reported as a shell would.
fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(Status::Failed as i32)
}
