//! Printing what store commands report.

use std::fmt::Display;
use std::io::Write;

use serde_json::{Value, json};

use crate::cli::format::{Format, write_json};
use crate::error::{Result, plain};
use crate::store::Version;

pub(super) struct Report<'a> {
    pub out: &'a mut dyn Write,
    pub format: Format,
}

impl Report<'_> {
    /// Prints one thing, as lines of text or as one line of JSON.
    pub fn print(&mut self, json: &Value, lines: impl IntoIterator<Item = String>) -> Result<()> {
        match self.format {
            Format::Json => write_json(self.out, json),
            Format::Text => {
                lines.into_iter().try_for_each(|line| Ok(writeln!(self.out, "{}", plain(&line))?))
            }
        }
    }
}

pub(super) fn version_json(version: &Version) -> Value {
    json!({
        "name": version.name,
        "version": version.number,
        "digest": version.digest,
        "time": time(version),
        "dialect": version.dialect,
        "producer": version.producer,
        "tags": version.tags,
        "newer_is_missing": version.newer_is_missing,
    })
}

pub(super) fn time(version: &Version) -> String {
    humantime::format_rfc3339_seconds(version.time).to_string()
}

pub(super) fn reference(version: &Version) -> String {
    format!("{}@{}", version.name, version.number)
}

pub(in crate::cli) fn size(bytes: u64) -> impl Display {
    bytesize::ByteSize(bytes).display().si()
}

/// Such as "1 version" or "2 cache entries".
pub(in crate::cli) fn count(number: u64, noun: &str) -> String {
    match (number, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{number} {stem}ies"),
        (_, None) => format!("{number} {noun}s"),
    }
}
