//! The commands that write to a schema: `import`, `update` and `release`.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

use crate::cli::context::Context;
use crate::cli::diff::DecisionsArg;
use crate::compat::table::{self, NewRelease};
use crate::dialects::upstream::Input;
use crate::error::{Error, Result, plain};
use crate::files;
use crate::schema::Schema;

/// Add an upstream table to a history, as a new release
///
/// If the schema file does not exist yet, it starts as a copy of the built-in history. Pass it to
/// any command with --schema.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  irmod schema import ~/src/slang --release 2026.17 -o slang.toml
  irmod --schema slang.toml info shader.slang-module --as slang@2026.17")]
pub(super) struct ImportArgs {
    /// An upstream table, an upstream checkout, or REV:PATH in git
    table: OsString,
    /// The new release's name
    #[arg(long, value_name = "NAME")]
    release: String,
    /// The schema file to extend or create
    #[arg(short, long, value_name = "SCHEMA", value_parser = crate::cli::output::file())]
    output: PathBuf,
    /// The release's tag upstream
    #[arg(long)]
    tag: Option<String>,
    /// The release that it follows [default: the newest stable one]
    #[arg(long, value_name = "RELEASE")]
    after: Option<String>,
    /// Branch off the stable line, so that `latest` does not move
    #[arg(long)]
    preview: bool,
    /// Create the schema with this release alone
    #[arg(long, conflicts_with = "after")]
    fresh: bool,
    #[command(flatten)]
    decisions: DecisionsArg,
}

/// Give new ops their IDs, never reusing one
///
/// Comments and order are kept.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  irmod schema update ir.toml")]
pub(super) struct UpdateArgs {
    /// A schema, a Slang checkout, or either of Slang's two Lua files
    file: PathBuf,
}

/// Freeze a schema's `[ops]` table as a release
///
/// It is refused if the table breaks the last release without declaring it.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  irmod schema release ir.toml 1.1")]
pub(super) struct ReleaseArgs {
    /// The schema file
    #[arg(value_name = "SCHEMA")]
    file: PathBuf,
    /// The new release's name
    name: String,
    #[command(flatten)]
    decisions: DecisionsArg,
}

pub(super) fn import(args: ImportArgs, context: &Context, out: &mut dyn Write) -> Result<()> {
    let upstream = Input::open(&args.table, &context.registry)?;
    let history = match (args.output.is_file(), args.fresh) {
        (true, true) => {
            let refusal = Error::invalid("--fresh would discard the history in this file");
            return Err(refusal.in_file(&args.output));
        }
        (true, false) => Some(Schema::read(&args.output)?),
        (false, true) => None,
        (false, false) => Some(upstream.history().clone()),
    };
    let mut release = NewRelease::new(args.release);
    release.tag = args.tag;
    release.after = args.after;
    release.preview = args.preview;
    let text = table::import(&upstream, history.as_ref(), &release, &args.decisions.read()?)?;
    files::write(&args.output, text.as_bytes())?;
    let table = upstream.table();
    Ok(writeln!(out, "imported {}@{}: {} ops", table.dialect(), release.name, table.ops().len())?)
}

pub(super) fn update(args: UpdateArgs, context: &Context, out: &mut dyn Write) -> Result<()> {
    let updated = table::update(&Input::open(&args.file, &context.registry)?)?;
    let not_on_disk = || Error::invalid("only a file on disk can be updated").in_file(&args.file);
    let file = updated.file.as_ref().ok_or_else(not_on_disk)?;
    if updated.assigned.is_empty() {
        return Ok(writeln!(out, "every op has an ID")?);
    }
    files::write(file, updated.text.as_bytes())?;
    Ok(updated.assigned.iter().try_for_each(|(op, id)| writeln!(out, "{} = {id}", plain(op)))?)
}

pub(super) fn release(args: ReleaseArgs, out: &mut dyn Write) -> Result<()> {
    let schema = Schema::read(&args.file)?;
    let text = table::release(&schema, &args.name, &args.decisions.read()?)?;
    files::write(&args.file, text.as_bytes())?;
    Ok(writeln!(
        out,
        "released {}@{}: {} ops",
        schema.dialect(),
        args.name,
        schema.latest().ops().len()
    )?)
}
