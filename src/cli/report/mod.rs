//! Prints a [`Report`] for people or for programs. For people, what has one cause is told once.

mod changes;
mod github;
mod json;
mod markdown;
mod parts;
mod text;

use std::io::Write;

use clap::ValueEnum;

use super::format::write_json;
use super::status::Status;
use crate::compat::Report;
use crate::compat::module::ModuleChange;
use crate::error::{Error, Result};

#[derive(Clone, Copy, Default, ValueEnum)]
pub(super) enum ReportFormat {
    /// With source snippets
    #[default]
    Text,
    /// One object, on one line
    Json,
    /// A table, for a pull request or a job summary
    #[value(alias = "md")]
    Markdown,
    /// Annotations for GitHub Actions
    Github,
}

/// Prints `report`, and gives the status that it stands for.
pub(super) fn print(report: &Report, format: ReportFormat, out: &mut dyn Write) -> Result<Status> {
    match format {
        ReportFormat::Text => text::print(&report.condensed(), out)?,
        ReportFormat::Json => write_json(out, &json::Report::from(report))?,
        ReportFormat::Markdown => markdown::print(&report.condensed(), out)?,
        ReportFormat::Github => github::print(&report.condensed(), out)?,
    }
    Ok(status_of(report))
}

/// How much of a comparison of folders is printed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    OnlyTable,
    Findings,
}

/// As [`print`], with a table of the changed modules first. Annotations for GitHub have none.
pub(super) fn print_folders(
    report: &Report,
    modules: &[ModuleChange],
    detail: Detail,
    format: ReportFormat,
    out: &mut dyn Write,
) -> Result<Status> {
    match format {
        ReportFormat::Text => changes::print_text(modules, out)?,
        ReportFormat::Markdown => changes::print_markdown(modules, out)?,
        ReportFormat::Json | ReportFormat::Github => {}
    }
    match (format, detail) {
        (ReportFormat::Json, _) => {
            write_json(out, &json::Report::of_folders(report, modules, detail))?
        }
        (_, Detail::Findings) => return print(report, format, out),
        (ReportFormat::Text, Detail::OnlyTable) => text::print_ending(report, out)?,
        (ReportFormat::Markdown, Detail::OnlyTable) => markdown::print_ending(report, out)?,
        (ReportFormat::Github, Detail::OnlyTable) => {
            return Err(Error::invalid(
                "--stat prints a table, which annotations cannot hold: use --format markdown",
            ));
        }
    }
    Ok(status_of(report))
}

fn status_of(report: &Report) -> Status {
    if report.passes() { Status::Success } else { Status::Negative }
}
