//! `irmod check`.

use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;
use serde_json::value::RawValue;

use super::advice::with_flags;
use super::context::Context;
use super::format::{Format, write_json};
use super::inputs;
use super::status::Status;
use crate::compat::check::{Answer, Checkers, Group, Imports, Survey, Target, Verdict};
use crate::dialects::InputFile;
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
    /// Modules, or folders to search for them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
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

#[derive(Serialize)]
struct JsonReport<'a> {
    accepted: bool,
    modules: Vec<Box<RawValue>>,
    errors: Vec<JsonError>,
    releases: Vec<JsonSurvey<'a>>,
}

#[derive(Serialize)]
struct JsonModule<'a> {
    file: &'a str,
    against: String,
    accepted: bool,
    #[serde(flatten)]
    verdict: &'a Verdict,
}

#[derive(Serialize)]
struct JsonError {
    file: String,
    message: String,
}

#[derive(Serialize)]
struct JsonSurvey<'a> {
    against: String,
    target: Option<String>,
    accepted: usize,
    needs_migration: usize,
    not_assured: usize,
    rejected: usize,
    oldest_release: Option<&'a str>,
    causes: Vec<Group<'a>>,
}

pub(super) fn run(args: Args, context: &Context, out: &mut dyn Write) -> Result<Status> {
    let checkers = Checkers::new(&context.registry, &args.against, &args.target)?;
    let mut surveys: Vec<_> = checkers.all().iter().copied().map(Survey::new).collect();
    let (mut modules, mut errors) = (Vec::new(), Vec::new());
    let files = inputs::expand(&context.registry, &args.files)?;
    let imports = Imports::among(files.iter().map(as_file));
    let job = |input: &InputFile| {
        let file = inputs::reference_in(&input.path).is_none().then_some(&*input.path);
        checkers.check_file(file, context.open(&input.path), &imports)
    };
    let status = inputs::for_each(&files, out, job, |input, result, out| {
        let file = input.path.display().to_string();
        let (index, verdict) = match result {
            Ok(judged) => judged,
            Err(error) => {
                errors.push(JsonError { file, message: with_flags(&error.to_string()) });
                return Ok(Status::Failed);
            }
        };
        let accepted = verdict.answer == Answer::Accepted;
        if args.format == Format::Json {
            let against = checkers.all()[index].table().to_string();
            let module = JsonModule { file: &file, against, accepted, verdict: &verdict };
            modules.push(serde_json::value::to_raw_value(&module).map_err(io::Error::from)?);
        } else {
            print_module(&file, &verdict, out)?;
        }
        surveys[index].add(&file, verdict);
        Ok(if accepted { Status::Success } else { Status::Negative })
    })?;

    if args.format == Format::Json {
        let (accepted, releases) = (status == Status::Success, surveys.iter().map(json).collect());
        write_json(out, &JsonReport { accepted, modules, errors, releases })?;
        return Ok(status);
    }
    surveys.iter().try_for_each(|survey| print_survey(survey, out))?;
    if !errors.is_empty() {
        writeln!(out, "{} could not be checked", counted(errors.len(), "file"))?;
    }
    Ok(status)
}

/// A module in the store counts as an `.irm` file with its name.
fn as_file(input: &InputFile) -> PathBuf {
    match inputs::reference_in(&input.path) {
        Some(reference) => {
            let name = reference.rsplit_once('@').map_or(reference, |(name, _)| name);
            format!("{name}.irm").into()
        }
        None => input.path.clone(),
    }
}

fn json<'a>(survey: &'a Survey<'_>) -> JsonSurvey<'a> {
    JsonSurvey {
        against: survey.checker().table().to_string(),
        target: survey.checker().target().map(|target| target.to_string()),
        accepted: survey.count(Answer::Accepted),
        needs_migration: survey.count(Answer::NeedsMigration),
        not_assured: survey.count(Answer::NotAssured),
        rejected: survey.count(Answer::Rejected),
        oldest_release: survey.oldest_release(),
        causes: survey.groups(),
    }
}

fn print_module(file: &str, verdict: &Verdict, out: &mut dyn Write) -> io::Result<()> {
    let (answer, slangc) = match verdict.answer {
        Answer::Accepted => ("accepted", "will load it"),
        Answer::NeedsMigration => ("migrate", "will not load it"),
        Answer::NotAssured => ("not assured", "may not load it"),
        Answer::Rejected => ("rejected", "will not load it"),
    };
    let mut remarks = Vec::new();
    if let Some(ir) = &verdict.ir {
        remarks.push(format!("IR {}", if ir.resolves { "resolves" } else { "does not resolve" }));
        remarks.push(format!("slangc {slangc}"));
    }
    remarks
        .push(format!("oldest release: {}", verdict.oldest_release.as_deref().unwrap_or("none")));
    writeln!(out, "{answer:<12} {} ({})", plain(file), plain(&remarks.join("; ")))
}

fn print_survey(survey: &Survey<'_>, out: &mut dyn Write) -> io::Result<()> {
    let (total, checker) = (survey.total(), survey.checker());
    if total == 0 {
        return Ok(());
    }
    print_groups("Causes", &survey.groups(), total, out)?;
    print_groups("Why the IR does not resolve", &survey.ir_groups(), total, out)?;
    let target = checker.target().map(|target| format!(" with {target}")).unwrap_or_default();
    let release = format!("{}{target}", checker.table());
    writeln!(
        out,
        "\n{} accepts {} of {}",
        plain(&release),
        survey.count(Answer::Accepted),
        counted(total, "module")
    )?;
    match survey.count(Answer::NeedsMigration) {
        0 => {}
        count => writeln!(out, "a migration is available for {count} more: see `irmod migrate`")?,
    }
    let them = if total == 1 { "it" } else { "them all" };
    match survey.oldest_release().map(|it| format!("{}@{it}", checker.table().dialect())) {
        Some(oldest) => {
            writeln!(out, "the oldest release that accepts {them} is {}", plain(&oldest))
        }
        None => writeln!(out, "no known release accepts {them}"),
    }
}

fn print_groups(
    title: &str,
    groups: &[Group<'_>],
    total: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    if !groups.is_empty() {
        writeln!(out, "\n{title}:")?;
    }
    for Group { cause, files } in groups {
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
