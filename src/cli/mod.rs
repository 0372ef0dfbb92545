//! The command line: arguments and rendering.

mod check;
mod completions;
mod diff;
mod dump;
mod info;
mod inputs;
mod migrate;
mod output;
mod pack;
mod progress;
mod report;
mod run;
mod schema;
mod store;
mod verify;

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc;

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};

use crate::dialects::Registry;
use crate::error::{Error, ErrorKind, Result, plain};
use crate::schema::Schema;

/// Stores compiler IR modules by stable op name, and checks that new releases can still read them.
#[derive(Parser)]
#[command(name = "irmod", version, after_help = EXIT_STATUS)]
struct Cli {
    /// Add a dialect of your own, or replace a built-in one
    #[arg(long, global = true, value_name = "FILE")]
    schema: Vec<PathBuf>,
    #[command(flatten)]
    store: store::Location,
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

/// How a command ended, as its exit status.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Success = 0,
    /// Breaking, incompatible or different.
    Negative = 1,
    Failed = 2,
}

/// How a report is printed.
#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

/// What every command works with.
struct Context {
    registry: Registry,
    store: store::Location,
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let mut out = BufWriter::new(Stdout(anstream::stdout()));
    let result = run(parse(), &mut out);
    let flushed = out.flush();
    let status = result.and_then(|status| Ok(flushed.map(|()| status)?));
    ExitCode::from(status.unwrap_or_else(|error| report(&error)) as u8)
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

fn run(cli: Cli, out: &mut dyn Write) -> Result<Status> {
    let mut registry = Registry::new();
    let mut sources = HashMap::new();
    for path in &cli.schema {
        let schema = Schema::read(path)?;
        let dialect = schema.dialect().to_owned();
        if let Some(other) = sources.insert(dialect, path).filter(|other| *other != path) {
            let message = format_args!("{} is for the same dialect", other.display());
            return Err(Error::invalid(message).in_file(path));
        }
        registry.add(schema);
    }
    let context = Context { registry, store: cli.store };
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
        Command::Completions(args) => completions::run(args, out),
    }
}

/// Prints an error, and gives the status that it stands for.
fn report(error: &Error) -> Status {
    let text = error.to_string();
    let lines = text.lines().map(plain);
    // With no standard error, the exit status is all that is left to tell.
    let _ = writeln!(io::stderr(), "error: {}", lines.collect::<Vec<_>>().join("\n"));
    match error.kind() {
        ErrorKind::Incompatible => Status::Negative,
        _ => Status::Failed,
    }
}

/// Prints a value as one line of JSON.
fn write_json(out: &mut dyn Write, value: &impl serde::Serialize) -> Result<()> {
    serde_json::to_writer(&mut *out, value).map_err(io::Error::from)?;
    Ok(writeln!(out)?)
}

/// Standard output that drops what it is given once its pipe has closed, so that
/// `irmod diff a b | head` stays quiet and keeps its exit status.
struct Stdout(anstream::Stdout);

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        ignore_closed_pipe(self.0.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        ignore_closed_pipe(self.0.flush())
    }
}

fn ignore_closed_pipe(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}
