//! `irmod schema import`.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

use crate::cli::context::Context;
use crate::cli::diff::TableArgs;
use crate::compat::table::{self, NewRelease, Project};
use crate::dialects::upstream::Selection;
use crate::error::{Error, Result, plain};
use crate::files;
use crate::schema::Schema;

/// Add a table to a history as a new release, or the table of each of a repository's tags
///
/// For one release of Slang, SPIR-V or DXIL, a schema file that does not exist yet starts as a copy
/// of the built-in history. Pass the file to any command with --schema.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  irmod schema import src/opcodes.h --ops Opcode --tags 'v*' -o history.toml
  irmod schema import ~/src/slang --release 2026.17 -o slang.toml
  irmod --schema slang.toml info shader.slang-module --as slang@2026.17")]
pub(super) struct Args {
    /// Any table that `irmod diff` takes; with --tags, a file or a folder in a git repository
    table: OsString,
    /// The new release's name
    #[arg(long, value_name = "NAME", required_unless_present = "tags")]
    release: Option<String>,
    /// Add a release for each tag, or each that matches, in the order of their versions
    #[arg(long, value_name = "GLOB", num_args = 0..=1, default_missing_value = "*")]
    #[arg(conflicts_with_all = ["release", "tag", "after", "preview"])]
    tags: Option<String>,
    /// The schema file to extend or create
    #[arg(short, long, value_name = "SCHEMA", value_parser = crate::cli::output::file())]
    output: PathBuf,
    /// The dialect of a new schema, if the table does not say [default: the schema file's name]
    #[arg(long, value_name = "NAME")]
    dialect: Option<String>,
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
    reading: TableArgs,
}

pub(super) fn run(args: Args, context: &Context, out: &mut dyn Write) -> Result<()> {
    let project = args.reading.project(&context.registry)?;
    let project =
        project.select(Selection { dialect: Some(args.dialect()), ..args.reading.selection() });
    let history = args.output.is_file().then(|| Schema::read(&args.output)).transpose()?;
    if history.is_some() && args.fresh {
        let refusal = Error::invalid("--fresh would discard the history in this file");
        return Err(refusal.in_file(&args.output));
    }
    let (text, lines) = match &args.tags {
        Some(pattern) => {
            let tags = project.import_tags(&args.table, pattern, history.as_ref())?;
            let releases = tags.releases.iter().map(|(release, ops)| imported(release, *ops));
            let mut lines: Vec<_> = releases.collect();
            if lines.is_empty() {
                lines.push("no tag is new".into());
            }
            (tags.text, [lines, tags.notes].concat())
        }
        None => one_release(&args, &project, history)?,
    };
    files::write(&args.output, text.as_bytes())?;
    Ok(lines.iter().try_for_each(|line| writeln!(out, "{}", plain(line)))?)
}

/// The schema's new text, and the lines to print.
fn one_release(
    args: &Args,
    project: &Project<'_>,
    history: Option<Schema>,
) -> Result<(String, Vec<String>)> {
    let input = project.open(&args.table)?;
    let history = history.or_else(|| input.dialect_history().filter(|_| !args.fresh).cloned());
    let mut release = NewRelease::new(args.release.clone().expect("clap requires it"));
    release.tag = args.tag.clone();
    release.after = args.after.clone();
    release.preview = args.preview;
    let text = table::import(&input, history.as_ref(), &release, &project.decisions(&args.table)?)?;

    let name = format!("{}@{}", Schema::parse(&text)?.dialect(), release.name);
    let mut lines = vec![imported(&name, input.table().ops().len())];
    lines.extend(input.assumed().iter().map(|what| format!("assumed: {what}")));
    Ok((text, lines))
}

fn imported(release: &str, ops: usize) -> String {
    format!("imported {release}: {ops} ops")
}

impl Args {
    fn dialect(&self) -> String {
        let stem = self.output.file_stem().unwrap_or_default().to_string_lossy();
        let from_file = || stem.replace(|c: char| !c.is_alphanumeric() && !"_.".contains(c), "-");
        self.dialect.clone().unwrap_or_else(from_file)
    }
}
