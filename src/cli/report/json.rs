//! The JSON form of a report.

use serde::Serialize;

use super::Detail;
use crate::compat::module::ModuleChange;
use crate::compat::{self, Breaks, Excuse, Level, Severity};
use crate::schema::Location;

#[derive(Serialize)]
pub(super) struct Report<'a> {
    old: Option<&'a str>,
    new: &'a str,
    verdict: compat::Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    modules: Option<&'a [ModuleChange]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    findings: Option<Vec<Finding<'a>>>,
    assumed: &'a [String],
    skipped: &'a [String],
    bump: Option<Bump>,
}

#[derive(Serialize)]
struct Finding<'a> {
    rule: &'static str,
    severity: Severity,
    op: Option<&'a str>,
    id: Option<u32>,
    message: &'a str,
    breaks: Breaks,
    file: Option<&'a str>,
    line: Option<u32>,
    declared: bool,
    waived: Option<&'a str>,
    help: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    symbol: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<&'a str>,
}

#[derive(Serialize)]
struct Bump {
    level: Level,
    min: Option<u64>,
    max: Option<u64>,
    made: Option<bool>,
    errors_first: bool,
}

impl<'a> Report<'a> {
    pub fn of_folders(
        report: &'a compat::Report,
        modules: &'a [ModuleChange],
        detail: Detail,
    ) -> Self {
        let whole = Self::from(report);
        let findings = whole.findings.filter(|_| detail == Detail::Findings);
        Self { modules: Some(modules), findings, ..whole }
    }
}

impl<'a> From<&'a compat::Report> for Report<'a> {
    fn from(report: &'a compat::Report) -> Self {
        Self {
            old: report.old.as_deref(),
            new: &report.new,
            verdict: report.verdict(),
            modules: None,
            findings: Some(report.findings.iter().map(Finding::from).collect()),
            assumed: &report.assumed,
            skipped: &report.skipped,
            bump: report.bump.as_ref().map(|bump| Bump {
                level: bump.level,
                min: bump.module_versions.as_ref().map(|versions| *versions.start()),
                max: bump.module_versions.as_ref().map(|versions| *versions.end()),
                made: bump.made,
                errors_first: bump.errors_first,
            }),
        }
    }
}

impl<'a> From<&'a compat::Finding> for Finding<'a> {
    fn from(finding: &'a compat::Finding) -> Self {
        Self {
            rule: finding.rule.id(),
            severity: finding.severity,
            op: finding.op.as_deref(),
            id: finding.id,
            message: &finding.message,
            breaks: finding.breaks,
            file: finding.location.as_ref().map(Location::file).or(finding.module.as_deref()),
            line: finding.location.as_ref().map(Location::line),
            declared: finding.excuse == Some(Excuse::Declared),
            waived: match &finding.excuse {
                Some(Excuse::Waived(reason)) => Some(reason),
                _ => None,
            },
            help: finding.help.as_deref(),
            symbol: finding.symbol.as_deref(),
            diff: finding.diff.as_deref(),
        }
    }
}
