//! Prints a [`Report`] for people or for programs. For people, what has one cause is told once.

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
use crate::error::Result;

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
    Ok(if report.passes() { Status::Success } else { Status::Negative })
}
