//! The command line: arguments and rendering.

mod advice;
mod bundles;
mod check;
mod completions;
mod context;
mod diff;
mod dump;
mod exclude;
mod format;
mod info;
mod inputs;
mod migrate;
mod output;
mod pack;
mod pack_bundle;
mod progress;
mod report;
mod run;
mod schema;
mod status;
mod stdout;
mod store;
mod verify;

use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Mutex, mpsc};

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::context::{Context, Location};
use self::status::{Status, print_error};
use self::stdout::Stdout;
use crate::dialects::Registry;
use crate::error::{Error, Result};
use crate::threads;

const THREADS: &str = "IRMOD_THREADS";

/// Stores compiler IR modules by stable op name, and checks that new releases can still read them.
#[derive(Parser)]
#[command(name = "irmod", version, after_help = EXIT_STATUS)]
struct Cli {
    /// Add a dialect of your own, or replace a built-in one
    #[arg(long, global = true, value_name = "FILE")]
    schema: Vec<PathBuf>,
    #[command(flatten)]
    store: Location,
    #[command(subcommand)]
    command: Command,
}

const EXIT_STATUS: &str = "Exit status: 0 success or compatible; 1 breaking, incompatible or different; 2 could not do it.";

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    Pack(pack::PackArgs),
    Unpack(pack::UnpackArgs),
    Info(info::Args),
    Dump(dump::Args),
    Verify(verify::Args),
    Check(check::Args),
    Diff(diff::Args),
    Migrate(migrate::Args),
    Schema(schema::Args),
    Store(store::Args),
    Completions(completions::Args),
    Run(run::Args),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let mut out = BufWriter::new(Stdout::new());
    let result = run(parse(), &mut out);
    let flushed = out.flush();
    let status = match (result, flushed) {
        (Ok(status), Ok(())) => status,
        (Err(error), _) => print_error(&error),
        (Ok(_), Err(error)) => print_error(&error.into()),
    };
    ExitCode::from(status as u8)
}

fn parse() -> Cli {
    // Of an option that is given both before and after a command's name, clap keeps only the later.
    let (sender, schemas) = mpsc::channel();
    let noting = PathBufValueParser::new().map(move |path| {
        let _ = sender.send(path.clone());
        path
    });
    let matches = Cli::command().mut_arg("schema", |it| it.value_parser(noting)).try_get_matches();
    match matches.and_then(|mut matches| Cli::from_arg_matches_mut(&mut matches)) {
        Ok(cli) => Cli { schema: schemas.try_iter().collect(), ..cli },
        Err(version) if version.kind() == clap::error::ErrorKind::DisplayVersion => version.exit(),
        // Setting up every command takes longer than most jobs, so only help and mistakes pay for it.
        Err(error) => {
            let mut whole = Cli::command();
            whole.build();
            whole.try_get_matches().err().unwrap_or(error).exit()
        }
    }
}

/// Sets the library's limit of threads, if the environment asks for one.
fn limit_threads() -> Result<()> {
    let Some(value) = std::env::var_os(THREADS).filter(|value| !value.is_empty()) else {
        return Ok(());
    };
    let value = value.to_string_lossy();
    let limit = value.trim().parse().map_err(|_| {
        Error::invalid(format_args!("{value:?} is not a number from 1 up")).context(THREADS)
    })?;
    threads::set_limit(limit);
    Ok(())
}

fn run(cli: Cli, out: &mut dyn Write) -> Result<Status> {
    limit_threads()?;
    let registry = Registry::with_schemas(&cli.schema)?;
    let context = Context { registry, store: cli.store, bundles: Mutex::default() };
    match cli.command {
        Command::Pack(args) => pack::pack(args, &context, out),
        Command::Unpack(args) => pack::unpack(args, &context, out),
        Command::Info(args) => info::run(args, &context, out),
        Command::Store(args) => store::run(args, &context, out),
        Command::Dump(args) => dump::run(args, &context, out),
        Command::Run(args) => run::run(args, &context),
        Command::Verify(args) => verify::run(args, &context, out),
        Command::Check(args) => check::run(args, &context, out),
        Command::Diff(args) => diff::run(args, &context, out),
        Command::Migrate(args) => migrate::run(args, &context),
        Command::Schema(args) => schema::run(args, &context, out),
        Command::Completions(args) => completions::run(args, Cli::command(), out),
    }
}
