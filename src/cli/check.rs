//! `irmod check`.

use std::io::{self, Write};
use std::path::PathBuf;

use super::advice::with_flags;
use super::bundles::BaseArg;
use super::context::Context;
use super::exclude::ExcludeArg;
use super::format::{Format, write_json};
use super::inputs;
use super::status::Status;
use crate::compat::check::{Answer, CheckedModule, Checkers, Group, Imports};
use crate::compat::check::{ReleaseReport, ReportBuilder, Target};
use crate::dialects::{InputFile, Inputs};
use crate::error::{Result, plain};

/// How many of a cause's files the text report names.
const EXAMPLES: usize = 3;

/// Say which modules a release accepts, why not the others, and the oldest release that would do
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  irmod check shaders/ --against spirv@1.3.268.0 --target vulkan1.1
  irmod check build/ --against dxil@1.7.2308 --against slang@2026.14.1")]
pub(super) struct Args {
    /// Modules, or folders and bundles to search for them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    exclude: ExcludeArg,
    #[command(flatten)]
    base: BaseArg,
    /// The release that has to take them; give one for each dialect
    #[arg(long, required = true, value_name = "RELEASE")]
    against: Vec<String>,
    /// The newest SPIR-V version (1.3, vulkan1.1) or shader model (6.6) that they may need
    #[arg(long, value_name = "VERSION")]
    target: Vec<Target>,
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(super) fn run(args: Args, context: &Context, out: &mut dyn Write) -> Result<Status> {
    let checkers = Checkers::new(&context.registry, &args.against, &args.target)?;
    context.open_chain(&args.base.paths)?;
    let files = context.inputs(&args.files, &args.exclude.parse()?)?;
    let paths = files.modules().iter().map(|input| as_file(&files, input));
    let imports = Imports::among(paths).with_folders_of(&files);
    let check = |input: &InputFile| {
        let is_in_store = reference_of(&files, input).is_some();
        let file = if is_in_store { None } else { Some(input.path.as_path()) };
        checkers.check_file(file, context.open_input(&files, input), &imports)
    };

    let mut report = ReportBuilder::new(&checkers);
    let status =
        inputs::for_each(files.modules(), out, check, |input, result, out| match result {
            Ok((checker, verdict)) => {
                let module = report.add(&input.path, checker, verdict);
                if args.format == Format::Text {
                    print_module(module, out)?;
                }
                Ok(if module.accepted { Status::Success } else { Status::Negative })
            }
            Err(error) => {
                report.add_error(&input.path, error);
                Ok(Status::Failed)
            }
        })?;
    let mut report = report.finish();

    if args.format == Format::Json {
        for error in &mut report.errors {
            error.message = with_flags(&error.message);
        }
        write_json(out, &report)?;
        return Ok(status);
    }
    for release in report.releases.iter().filter(|release| release.total > 0) {
        print_release(release, out)?;
    }
    if !report.errors.is_empty() {
        writeln!(out, "{} could not be checked", counted(report.errors.len(), "file"))?;
    }
    Ok(status)
}

/// None for a module in a folder, even a stored one.
fn reference_of<'i>(files: &Inputs<'_>, input: &'i InputFile) -> Option<&'i str> {
    inputs::reference_in(&input.path).filter(|_| files.held(input).is_none())
}

/// A module in the store counts as an `.irm` file with its name.
fn as_file(files: &Inputs<'_>, input: &InputFile) -> PathBuf {
    match reference_of(files, input) {
        Some(reference) => {
            let name = reference.rsplit_once('@').map_or(reference, |(name, _)| name);
            format!("{name}.irm").into()
        }
        None => input.path.clone(),
    }
}

fn print_module(module: &CheckedModule, out: &mut dyn Write) -> io::Result<()> {
    let verdict = &module.verdict;
    let (answer, outlook) = match verdict.answer {
        Answer::Accepted => ("accepted", "will load it"),
        Answer::NeedsMigration => ("migrate", "will not load it"),
        Answer::NotAssured => ("not assured", "may not load it"),
        Answer::Rejected => ("rejected", "will not load it"),
    };
    let mut remarks = Vec::new();
    if let Some(ir) = &verdict.ir {
        remarks.push(format!("IR {}", if ir.resolves { "resolves" } else { "does not resolve" }));
        remarks.push(format!("{} {outlook}", ir.compiler));
    }
    let oldest = verdict.oldest_release.as_deref().unwrap_or("none");
    remarks.push(format!("oldest release: {oldest}"));
    writeln!(out, "{answer:<12} {} ({})", plain(&module.file), plain(&remarks.join("; ")))
}

fn print_release(release: &ReleaseReport, out: &mut dyn Write) -> io::Result<()> {
    let ReleaseReport { total, accepted, needs_migration, .. } = *release;
    print_groups("Causes", &release.causes, total, out)?;
    print_groups("Why the IR does not resolve", &release.ir_causes, total, out)?;

    let name = match &release.target {
        Some(target) => format!("{} with {target}", release.against),
        None => release.against.clone(),
    };
    writeln!(out, "\n{} accepts {accepted} of {}", plain(&name), counted(total, "module"))?;
    if needs_migration > 0 {
        writeln!(out, "a migration is available for {needs_migration} more: see `irmod migrate`")?;
    }
    let them = if total == 1 { "it" } else { "them all" };
    match &release.oldest_release {
        Some(oldest) => {
            let oldest = format!("{}@{oldest}", release.dialect);
            writeln!(out, "the oldest release that accepts {them} is {}", plain(&oldest))
        }
        None => writeln!(out, "no known release accepts {them}"),
    }
}

fn print_groups(
    title: &str,
    groups: &[Group],
    total: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    if !groups.is_empty() {
        writeln!(out, "\n{title}:")?;
    }
    for Group { cause, files, .. } in groups {
        writeln!(out, "  [{}] {}", cause.kind, plain(&cause.message))?;
        if total > 1 {
            let examples = files[..files.len().min(EXAMPLES)].join(", ");
            let more = if files.len() > EXAMPLES { ", ..." } else { "" };
            writeln!(out, "      {}: {}{more}", counted(files.len(), "module"), plain(&examples))?;
        }
    }
    Ok(())
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
