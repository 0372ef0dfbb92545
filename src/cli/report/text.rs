//! A report for a terminal. The worst findings come last, next to the verdict, unless they follow
//! a summary.

use std::io::{self, Write};

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use clap::builder::styling::{AnsiColor, Style};

use super::parts;
use crate::compat::{Finding, Report, Severity};
use crate::error::plain;
use crate::schema::Location;

pub(super) fn print(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    // Escapes that would only be stripped again cost more than the report itself.
    let styled = anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
    if report.starts_with_summary() {
        report.findings.iter().try_for_each(|finding| brief(finding, styled, out))?;
        writeln!(out)?;
    } else {
        worst_last(report, styled, out)?;
    }
    for (finding, diff) in parts::diffs(report) {
        let bold = if styled { Style::new().bold() } else { Style::new() };
        writeln!(out, "{bold}@@ {}{bold:#}", plain(&finding.to_string()))?;
        for line in diff.lines() {
            match line.as_bytes().first().filter(|_| styled) {
                Some(b'-') => painted(line, AnsiColor::Red, out)?,
                Some(b'+') => painted(line, AnsiColor::Green, out)?,
                _ => writeln!(out, "{}", plain(line))?,
            }
        }
        writeln!(out)?;
    }
    print_ending(report, out)
}

pub(super) fn print_ending(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    parts::ending(report, |line| plain(line).into()).try_for_each(|line| writeln!(out, "{line}"))
}

fn worst_last(report: &Report, styled: bool, out: &mut dyn Write) -> io::Result<()> {
    let renderer = if styled { Renderer::styled() } else { Renderer::plain() };
    for severity in [Severity::Info, Severity::Warning, Severity::Error] {
        let mut ends_in_blank_line = true;
        for finding in report.findings.iter().filter(|it| it.severity == severity) {
            let has_source = finding.location.as_ref().is_some_and(|it| !it.is_built_in());
            ends_in_blank_line = has_source && severity != Severity::Info;
            if ends_in_blank_line {
                writeln!(out, "{}\n", renderer.render(&[with_snippets(finding)]))?;
            } else {
                brief(finding, styled, out)?;
            }
        }
        if !ends_in_blank_line {
            writeln!(out)?;
        }
    }
    Ok(())
}

fn look_of(severity: Severity) -> (Level<'static>, AnsiColor) {
    match severity {
        Severity::Info => (Level::INFO, AnsiColor::BrightBlue),
        Severity::Warning => (Level::WARNING, AnsiColor::Yellow),
        Severity::Error => (Level::ERROR, AnsiColor::BrightRed),
    }
}

fn painted(line: &str, color: AnsiColor, out: &mut dyn Write) -> io::Result<()> {
    let style = color.on_default();
    writeln!(out, "{style}{}{style:#}", plain(line))
}

fn brief(finding: &Finding, styled: bool, out: &mut dyn Write) -> io::Result<()> {
    let (severity, rule) = (finding.severity, finding.rule.id());
    let (_, color) = look_of(severity);
    let style = if styled { color.on_default().bold() } else { Style::new() };
    let mut line = finding.to_string();
    line.extend(finding.location.iter().map(|location| format!(" ({location})")));
    writeln!(out, "{style}{severity}[{rule}]{style:#}: {}", plain(&line))?;
    finding.help.iter().try_for_each(|help| writeln!(out, "  = help: {}", plain(help)))
}

fn with_snippets(finding: &Finding) -> Group<'_> {
    let (level, _) = look_of(finding.severity);
    let title = level.primary_title(plain(&finding.message)).id(finding.rule.id());
    let mut group = Group::with_title(title)
        .elements(finding.location.iter().map(|at| snippet(at, AnnotationKind::Primary, None)));
    match &finding.related {
        Some((at, _)) if at.is_built_in() => {
            group = group.element(Origin::path(at.file()).line(at.line() as usize));
        }
        Some((at, label)) => {
            group = group.element(snippet(at, AnnotationKind::Context, Some(label)))
        }
        None => {}
    }
    let breaks = finding.breaks.any().then(|| format!("breaks {}", finding.breaks));
    group
        .elements(breaks.map(|breaks| Level::NOTE.message(breaks)))
        .elements(finding.help.as_ref().map(|help| Level::HELP.message(plain(help))))
}

fn snippet<'a>(
    at: &'a Location,
    kind: AnnotationKind,
    label: Option<&'a str>,
) -> Snippet<'a, Annotation<'a>> {
    let (line, marked) = at.excerpt();
    // The renderer replaces the ASCII controls, but not these. A degree sign has the same length.
    let line = line.replace(|c: char| c.is_control() && !c.is_ascii(), "°");
    Snippet::source(line)
        .path(plain(at.file()))
        .line_start(at.line() as usize)
        .annotation(kind.span(marked).label(label))
}
