//! The commands that write to a schema: `update` and `release`.

use std::io::Write;
use std::path::PathBuf;

use crate::cli::context::Context;
use crate::cli::diff::DecisionsArg;
use crate::compat::table;
use crate::dialects::upstream::Input;
use crate::error::{Error, Result, plain};
use crate::files;
use crate::schema::Schema;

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

pub(super) fn release(args: ReleaseArgs, context: &Context, out: &mut dyn Write) -> Result<()> {
    let schema = Schema::read(&args.file)?;
    let decisions = args.decisions.project(&context.registry)?.decisions(&args.file)?;
    let text = table::release(&schema, &args.name, &decisions)?;
    files::write(&args.file, text.as_bytes())?;
    Ok(writeln!(
        out,
        "released {}@{}: {} ops",
        schema.dialect(),
        args.name,
        schema.latest().ops().len()
    )?)
}
