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
use crate::compat::check::{Answer, CheckedModule, Checkers, FeatureGroup, Group, Imports};
use crate::compat::check::{OptionalFeature, ReleaseReport, ReportBuilder, Target};
use crate::dialects::{InputFile, Inputs, Registry};
use crate::error::{Result, plain};

/// How many of a cause's files the text report names.
const EXAMPLES: usize = 3;

/// Say which modules a release or a device accepts, why not the others, and what they need
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  irmod check shaders/ --against spirv@1.3.268.0 --target vulkan1.1
  irmod check shaders/ --target VP_KHR_roadmap.json --profile VP_KHR_roadmap_2022
  irmod check modules/ --against /opt/slang/bin/slangc
  irmod check build/ --against dxil@1.7.2308 --against slang@2026.14.1")]
pub(super) struct Args {
    /// Modules, or folders and bundles to search for them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    exclude: ExcludeArg,
    #[command(flatten)]
    base: BaseArg,
    /// The release that has to take them, or the path of a slangc; give one for each dialect
    /// [default: the latest SPIR-V and DXIL]
    #[arg(long, value_name = "RELEASE")]
    against: Vec<String>,
    /// A Vulkan Profiles file; a list of capabilities and extensions, or of DXIL's feature flags; or
    /// only the newest SPIR-V version (1.3, vulkan1.1, vulkan1.1spirv1.4) or shader model (6.6)
    #[arg(long, value_name = "TARGET")]
    target: Vec<PathBuf>,
    /// Which of the profiles in the target's file to use
    #[arg(long, value_name = "NAME", requires = "target")]
    profile: Option<String>,
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Args {
    fn checkers<'r>(&self, registry: &'r Registry) -> Result<Checkers<'r>> {
        if self.against.is_empty() && self.target.is_empty() {
            return Checkers::latest(registry);
        }
        // Of several targets, --profile is for the one that looks like a Vulkan Profiles file.
        let is_json = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "json");
        let with_profile = self.target.iter().position(is_json).unwrap_or(0);
        let mut targets = Vec::new();
        for (index, target) in self.target.iter().enumerate() {
            let profile = self.profile.as_deref().filter(|_| index == with_profile);
            targets.push(match (target.to_str(), profile) {
                (Some(text), None) => Target::new(registry, text)?,
                _ => Target::read(registry, target, profile)?,
            });
        }
        Checkers::new(registry, &self.against, &targets)
    }
}

pub(super) fn run(args: Args, context: &Context, out: &mut dyn Write) -> Result<Status> {
    let checkers = args.checkers(&context.registry)?;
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
                    print_module(module, checkers.all()[checker].target(), out)?;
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

fn print_module(
    module: &CheckedModule,
    target: Option<Target>,
    out: &mut dyn Write,
) -> io::Result<()> {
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
    if target.is_some() && module.accepted && !verdict.optional_features.is_empty() {
        let names: Vec<_> = verdict.optional_features.iter().map(in_brief).collect();
        remarks.push(format!("only if the device has {}", names.join(", ")));
    }
    let oldest = verdict.oldest_release.as_deref().unwrap_or("none");
    remarks.push(format!("oldest release: {oldest}"));
    writeln!(out, "{answer:<12} {} ({})", plain(&module.file), plain(&remarks.join("; ")))
}

fn in_brief(feature: &OptionalFeature) -> String {
    match feature.at_least {
        Some(number) => format!("{} >= {number}", feature.name),
        None => feature.name.clone(),
    }
}

fn print_release(release: &ReleaseReport, out: &mut dyn Write) -> io::Result<()> {
    let ReleaseReport { total, accepted, needs_migration, .. } = *release;
    print_groups("Causes", &release.causes, total, out)?;
    print_groups("Why the IR does not resolve", &release.ir_causes, total, out)?;
    print_optional_features(release, out)?;
    if !release.not_judged.is_empty() {
        writeln!(out, "\nNot judged:")?;
    }
    for matter in &release.not_judged {
        writeln!(out, "  {}", plain(matter))?;
    }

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
        print_examples(files, total, out)?;
    }
    Ok(())
}

fn print_optional_features(release: &ReleaseReport, out: &mut dyn Write) -> io::Result<()> {
    if !release.optional_features.is_empty() {
        writeln!(out, "\nOptional features, which a device may lack:")?;
    }
    for FeatureGroup { feature, files, .. } in &release.optional_features {
        writeln!(out, "  {}", plain(&feature.message))?;
        print_examples(files, release.total, out)?;
    }
    Ok(())
}

/// The first few of a group's files, unless only one module was checked.
fn print_examples(files: &[String], total: usize, out: &mut dyn Write) -> io::Result<()> {
    if total == 1 {
        return Ok(());
    }
    let examples = files[..files.len().min(EXAMPLES)].join(", ");
    let more = if files.len() > EXAMPLES { ", ..." } else { "" };
    writeln!(out, "      {}: {}{more}", counted(files.len(), "module"), plain(&examples))
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
