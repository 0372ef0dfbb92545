//! A report as workflow commands, which GitHub Actions shows beside the lines at fault.

use std::io::{self, Write};

use super::parts;
use crate::compat::{Report, Severity};
use crate::error::plain;

pub(super) fn print(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for finding in &report.findings {
        let command = match finding.severity {
            Severity::Info => "notice",
            Severity::Warning => "warning",
            Severity::Error => "error",
        };
        write!(out, "::{command} ")?;
        if let Some(at) = &finding.location {
            write!(out, "file={},line={},", property(at.path()), at.line())?;
        } else if let Some(module) = &finding.module {
            write!(out, "file={},", property(module))?;
        }
        write!(out, "title={}::{}", finding.rule.id(), data(&finding.to_string()))?;
        finding.help.iter().try_for_each(|help| write!(out, "%0Ahelp: {}", data(help)))?;
        let mut lines = finding.diff.iter().flat_map(|diff| diff.lines());
        lines.try_for_each(|line| write!(out, "%0A{}", data(line)))?;
        writeln!(out)?;
    }
    // The runner obeys the older `##[command]` anywhere in a line of the log.
    let inert = |line: &str| plain(line).replace("##[", "## [");
    parts::ending(report, inert).try_for_each(|line| writeln!(out, "{line}"))
}

fn data(text: &str) -> String {
    plain(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
