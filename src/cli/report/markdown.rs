//! A report for a pull request or a job summary.

use std::io::{self, Write};

use super::parts;
use crate::compat::Report;
use crate::error::plain;

pub(super) fn print(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    if !report.findings.is_empty() {
        writeln!(out, "| Severity | Rule | Finding | Breaks | Place |\n|---|---|---|---|---|")?;
        for finding in &report.findings {
            let mut text = prose(&finding.message);
            text.extend(finding.excuse.iter().map(|it| format!("; {}", escape(&it.to_string()))));
            text.extend(finding.help.iter().map(|help| format!("<br>help: {}", prose(help))));
            let place =
                finding.location.as_ref().map(ToString::to_string).or(finding.module.clone());
            let place = place.map(|place| code(&place)).unwrap_or_default();
            let breaks =
                if finding.breaks.any() { finding.breaks.to_string() } else { String::new() };
            let (severity, rule) = (finding.severity, finding.rule.id());
            writeln!(out, "| {severity} | `{rule}` | {text} | {breaks} | {place} |")?;
        }
        writeln!(out)?;
    }
    for (finding, diff) in parts::diffs(report) {
        // No line of a diff can close a fence that is longer than any run of backticks in it.
        let longest = diff.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        let module = finding.module.as_ref().map(|it| code(it) + ": ").unwrap_or_default();
        writeln!(out, "#### {module}{}\n\n{fence}diff", prose(&finding.message))?;
        diff.lines().try_for_each(|line| writeln!(out, "{}", plain(line)))?;
        writeln!(out, "{fence}\n")?;
    }
    print_ending(report, out)
}

pub(super) fn print_ending(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}", parts::ending(report, escape).collect::<Vec<_>>().join("\n\n"))
}

/// A message, in which names stand between backticks.
fn prose(message: &str) -> String {
    let parts = message.split('`').enumerate();
    parts.map(|(index, part)| if index % 2 == 1 { code(part) } else { escape(part) }).collect()
}

pub(super) fn code(text: &str) -> String {
    // A code span cannot escape what would end it or its cell.
    if text.is_empty() || text.contains(['`', '|', '\\']) {
        escape(text)
    } else {
        format!("`{}`", plain(text))
    }
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in plain(text).chars() {
        // GitHub makes links and mentions out of text even after a backslash, but not across this.
        let starts_link = c == '@'
            || c == '#'
            || (c == '/' && escaped.ends_with(':'))
            || (c == '.' && escaped.ends_with("www"));
        if starts_link {
            escaped.extend([c.encode_utf8(&mut [0; 4]), "<!---->"]);
        } else {
            escaped.extend("\\`*_[]<>|~&$".contains(c).then_some('\\').into_iter().chain([c]));
        }
    }
    escaped
}
