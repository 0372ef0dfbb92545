//! What changed between two modules.
//!
//! The comparison is of the model, so the numbering of ids and ops, the form that a module is
//! stored in and the writer's release are no difference. All else is.
//!
//! ```
//! use irmod::Registry;
//! use irmod::compat::module::Differ;
//!
//! let registry = Registry::new();
//! let old = registry.open("compat-fixtures/dxil/rays.dxil")?;
//! let new = registry.open("compat-fixtures/dxil/rays-wide.dxil")?;
//! let findings = Differ::new(&registry).diff(&old, &new)?;
//! assert!(findings.iter().any(|finding| finding.rule.id() == "symbol-retyped"));
//! # Ok::<(), irmod::Error>(())
//! ```

mod census;
mod changes;
mod cut;
mod debug;
mod detail;
mod folders;
mod instructions;
mod interface;
mod labels;
mod listing;
mod order;
mod outline;
mod pairing;
mod program;
mod releases;
mod side;
mod signatures;
mod symbols;

use std::collections::BTreeMap;

pub use changes::{ModuleChange, Size};
pub use detail::Detail;
pub use folders::FolderReport;
use instructions::Compared;
use interface::Code;
pub use interface::InterfaceChange;
use irmod_schema::module_rules as rules;
use program::Program;
pub use rules::RULES;
use side::Side::{self, New, Old};

use super::check::requirements_of;
use super::table::Decisions;
use super::{Finding, Report, Rule, Severity};
use crate::dialects::Registry;
use crate::error::Result;
use crate::module::{Header, Label, Module, StoredOp, draft};
use crate::text::Printer;
use irmod_core::comparison::{Comparison, Leniency, Part};
use irmod_schema::report::Standard;
use irmod_schema::{ModuleWaivers, UNUSED_WAIVER};

/// What to do about a module whose dialect has no schema.
#[doc(hidden)]
pub const ADD_SCHEMA: &str = "add the dialect's schema to the registry";

/// Every rule that [`Differ::deny`] may be given: those of [`RULES`], and `unused-waiver`.
pub fn deniable_rules() -> Vec<&'static Rule> {
    RULES.iter().copied().chain([&UNUSED_WAIVER]).collect()
}

/// Compares modules. Threads can share it.
#[derive(Clone, Copy, Debug)]
pub struct Differ<'r> {
    registry: &'r Registry,
    ignore_debug: bool,
    only_breaking: bool,
    detail: Detail,
    denied: &'r [&'static Rule],
    decisions: Option<&'r Decisions>,
}

/// What a comparison of two modules came to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Differences {
    /// Whether the modules are equal. With [`Detail::Interface`], they may differ and have no finding.
    pub are_equal: bool,
    /// Those about the interface come first. Equal modules have none.
    pub findings: Vec<Finding>,
    /// What became of the interface.
    pub interface: InterfaceChange,
}

impl<'r> Differ<'r> {
    /// A differ to which every difference counts.
    pub fn new(registry: &'r Registry) -> Self {
        Self {
            registry,
            ignore_debug: false,
            only_breaking: false,
            detail: Detail::Lines,
            denied: &[],
            decisions: None,
        }
    }

    /// Whether to leave out debug names and source lines.
    #[must_use]
    pub fn ignore_debug(self, ignore_debug: bool) -> Self {
        Self { ignore_debug, ..self }
    }

    /// Whether a [`Report`] passes with differences that break nothing.
    #[must_use]
    pub fn only_breaking(self, only_breaking: bool) -> Self {
        Self { only_breaking, ..self }
    }

    /// How much to tell of modules that differ. If a rule about the body is [denied](Self::deny),
    /// everything is told all the same.
    #[must_use]
    pub fn detail(self, detail: Detail) -> Self {
        Self { detail, ..self }
    }

    fn needed_detail(&self) -> Detail {
        let is_enough = self.denied.iter().all(|rule| self.detail.covers(rule));
        if is_enough { self.detail } else { Detail::Lines }
    }

    /// The rules whose findings count as breaking.
    #[must_use]
    pub fn deny(self, denied: &'r [&'static Rule]) -> Self {
        Self { denied, ..self }
    }

    /// The waivers that excuse findings in a [`Report`].
    #[must_use]
    pub fn waive(self, decisions: &'r Decisions) -> Self {
        Self { decisions: Some(decisions), ..self }
    }

    /// The differences with a verdict. Each module comes with what the report is to call it.
    pub fn report(&self, old: (&str, &Module), new: (&str, &Module)) -> Result<Report> {
        let mut report = self.empty_report(old.0, new.0);
        let differences = self.compare(old.1, new.1)?;
        report.findings = differences.findings;
        self.finish(&mut report, usize::from(!differences.are_equal));
        Ok(report)
    }

    /// Applies the waivers to a report on so many modules that changed.
    fn finish(&self, report: &mut Report, changed_modules: usize) {
        let detail = self.needed_detail();
        if detail == Detail::Interface {
            report.set_changed_modules(changed_modules);
        }
        let Some(decisions) = self.decisions else { return };
        let mut waivers = ModuleWaivers::new(decisions);
        for finding in &mut report.findings {
            waivers.apply(finding, &report.new);
        }
        // A module that could not be read may have had the finding.
        if report.skipped.is_empty() {
            let is_judged = |rule: &Rule| detail.covers(rule) || rule.severity() != Severity::Info;
            let unused = waivers.unused(is_judged);
            report.findings.extend(unused.into_iter().map(|finding| self.weigh(finding)));
        }
    }

    fn empty_report(&self, old: impl ToString, new: impl ToString) -> Report {
        let standard = if self.only_breaking { Standard::Compatible } else { Standard::Equal };
        Report::new(Some(old.to_string()), new.to_string(), standard)
    }

    fn weigh(&self, finding: Finding) -> Finding {
        if self.denied.contains(&finding.rule) && finding.excuse.is_none() {
            finding.severity(Severity::Error)
        } else {
            finding
        }
    }

    /// The differences, of which equal modules have none. One that breaks the users of `old` is a
    /// [`Severity::Error`].
    pub fn diff(&self, old: &Module, new: &Module) -> Result<Vec<Finding>> {
        Ok(self.compare(old, new)?.findings)
    }

    /// The same findings as [`diff`](Self::diff), with what became of the interface.
    pub fn compare(&self, old: &Module, new: &Module) -> Result<Differences> {
        let modules = [old, new];
        let headers @ [before, after] = modules.map(Module::header);
        modules.iter().try_for_each(|module| module.check_parts())?;
        if are_from_one_file(modules) {
            let interface = InterfaceChange::Unchanged;
            return Ok(Differences { are_equal: true, findings: Vec::new(), interface });
        }
        if before.dialect != after.dialect {
            let message =
                format!("the dialect was `{}` and is `{}`", before.dialect, after.dialect);
            let finding = Finding::new(&rules::HEADER_CHANGED, message).severity(Severity::Error);
            return Ok(Differences {
                are_equal: false,
                findings: vec![finding],
                interface: InterfaceChange::Breaking,
            });
        }
        let plugin = self.registry.plugin(&before.dialect).ok();
        let comparison = plugin.and_then(|plugin| plugin.comparison()).unwrap_or(&Plain);
        let same_writer = (&before.release, &before.producer) == (&after.release, &after.producer);
        let leniency = Leniency { ignore_debug: self.ignore_debug, same_writer };

        let detail = self.needed_detail();
        let mut findings = self.compare_headers(headers, comparison, leniency);
        let of_instructions = self.compare_instructions(modules, comparison, leniency)?;
        findings.extend(of_instructions.findings);
        let mut are_equal = findings.is_empty() && of_instructions.code == Code::Same;
        if !are_equal {
            findings.extend(self.compare_needs(modules, comparison)?);
        }
        let mut parts = self.compare_attachments(modules, comparison, leniency)?;
        if are_equal {
            let part = comparison.unlisted_difference(modules, leniency);
            parts.extend(part.map(|name| format!("the {name} changed")));
        }
        are_equal &= parts.is_empty();
        if detail == Detail::Lines {
            findings
                .extend(parts.into_iter().map(|it| Finding::new(&rules::ATTACHMENT_CHANGED, it)));
        }

        let mut interface = InterfaceChange::Unchanged;
        // Names are debug information, and yet they can show that two members were swapped.
        if !are_equal || self.ignore_debug {
            let interfaces = [&self.registry.interface(old)?, &self.registry.interface(new)?];
            interface = interface::compare(interfaces, of_instructions.code, &mut findings)?;
        }
        are_equal &= findings.is_empty();
        let findings = findings.into_iter().map(|finding| self.weigh(finding)).collect();
        Ok(Differences { are_equal, findings, interface })
    }

    fn compare_headers(
        &self,
        [old, new]: [&Header; 2],
        comparison: &dyn Comparison,
        leniency: Leniency,
    ) -> Vec<Finding> {
        let mut findings = Vec::new();
        let mut compare = |what: &str, values: [Option<String>; 2]| {
            if values[Old] != values[New] {
                let [old, new] = values.map(|value| value.unwrap_or("none".into()));
                let message = format!("the {what} was {old} and is {new}");
                findings.push(Finding::new(&rules::HEADER_CHANGED, message));
            }
        };
        let quoted_name = |header: &Header| header.name.as_ref().map(|name| format!("`{name}`"));
        compare("module's name", [old, new].map(quoted_name));
        // Otherwise the version only follows from the writer's release.
        if leniency.same_writer || comparison.has_chosen_version() {
            let style = requirements_of(self.registry, &old.dialect).version_style();
            compare(style.noun, [old, new].map(|header| header.version.map(style.spell)));
        }
        findings
    }

    fn compare_instructions(
        &self,
        modules: [&Module; 2],
        comparison: &dyn Comparison,
        leniency: Leniency,
    ) -> Result<Compared> {
        let registry = self.registry;
        let program = |module: &Module| match registry.schema(&module.header().dialect) {
            Ok(schema) => comparison.whole_program(module, schema, leniency),
            Err(_) => Ok(None),
        };
        if let (Some(old), Some(new)) = (program(modules[Old])?, program(modules[New])?) {
            return self.compare_programs([old, new], comparison, leniency);
        }
        let tables = modules.map(|module| registry.default_table(module).ok());
        let named = |side: Side| match tables[side] {
            Some(table) => registry.name_ops(modules[side], table),
            None => Ok(modules[side].clone()),
        };
        let views = [named(Old)?.unresolved(), named(New)?.unresolved()];
        let programs = Side::BOTH.map(|side| Program { view: &views[side], table: tables[side] });
        // One release's names for both, so that a renamed op reads the same.
        let printer = |side: Side| registry.printer(views[side].module(), tables[New]);
        let printers = || Ok([printer(Old)?, printer(New)?]);
        instructions::compare(programs, comparison, leniency, self.needed_detail(), printers)
    }

    /// For modules whose ops are in no table.
    fn compare_programs(
        &self,
        modules: [Module; 2],
        comparison: &dyn Comparison,
        leniency: Leniency,
    ) -> Result<Compared> {
        let views = modules.each_ref().map(Module::unresolved);
        let programs = views.each_ref().map(|view| Program { view, table: None });
        let printer = |side: Side| Printer::with_table(&modules[side], None);
        let printers = || Ok([printer(Old)?, printer(New)?]);
        instructions::compare(programs, comparison, leniency, self.needed_detail(), printers)
    }

    fn compare_needs(
        &self,
        modules @ [old, new]: [&Module; 2],
        comparison: &dyn Comparison,
    ) -> Result<Vec<Finding>> {
        if let Ok(schema) = self.registry.schema(&old.header().dialect) {
            return releases::compare(
                self.registry,
                schema,
                comparison,
                modules,
                self.needed_detail(),
            );
        }
        let key = |op| outline::identity(op);
        let had: foldhash::HashSet<_> = old.ops().map(|(op, _)| key(op)).collect();
        let added = new.ops().map(|(op, _)| op).filter(|&op| !had.contains(&key(op)));
        let finding = |op: StoredOp<'_>| {
            let signature = op.signature.map(|it| format!("({})", it.escape_debug()));
            let message = format!(
                "op `{op}{}` is newly needed, and with no schema it may need any release",
                signature.unwrap_or_default()
            );
            let finding =
                Finding::new(&rules::RELEASE_NEEDED, message).about(&op.to_string(), op.id);
            finding.help(ADD_SCHEMA)
        };
        Ok(added.map(finding).collect())
    }

    /// A message for each part that differs.
    fn compare_attachments(
        &self,
        modules: [&Module; 2],
        comparison: &dyn Comparison,
        leniency: Leniency,
    ) -> Result<Vec<String>> {
        let mut messages = Vec::new();
        for part in comparison.compare_attachments(modules, leniency)? {
            let (name, differs) = match part {
                Part::Differs(name) => (name, true),
                Part::Nested(name, [old, new]) => {
                    let differ = self.detail(Detail::Interface);
                    let nested = differ.compare_instructions([&old, &new], comparison, leniency)?;
                    (name, nested.code == Code::Differs)
                }
            };
            if differs {
                messages.push(format!("the {name} changed"));
            }
        }
        messages.extend(compare_other_attachments(modules, comparison)?);
        Ok(messages)
    }
}

/// Most files of two builds are the same. A stored module only claims its digest.
fn are_from_one_file(modules: [&Module; 2]) -> bool {
    let [old, new] = modules.map(|module| module.native_digest().filter(|_| !module.is_stored()));
    old.is_some() && old == new
}

/// The attachments that the dialect does not know are compared byte for byte.
fn compare_other_attachments(
    modules: [&Module; 2],
    comparison: &dyn Comparison,
) -> Result<Vec<String>> {
    // A draft's attachment stands in for the writer's release, until that has a name.
    let is_known = |name| name == draft::ATTACHMENT || comparison.attachments().contains(&name);
    let mut by_label = BTreeMap::<&Label, [Option<_>; 2]>::new();
    for side in Side::BOTH {
        for attachment in modules[side].attachments() {
            if !attachment.name().is_some_and(is_known) {
                let content = (attachment.binding(), attachment.bytes()?);
                by_label.entry(attachment.label()).or_default()[side] = Some(content);
            }
        }
    }
    let mut messages = Vec::new();
    for (label, both) in by_label.into_iter().filter(|(_, [old, new])| old != new) {
        messages.push(match both {
            [Some((_, old)), Some((_, new))] => {
                format!("{label} changed ({} bytes, now {})", old.len(), new.len())
            }
            [Some(_), None] => format!("{label} was removed"),
            [None, _] => format!("{label} was added"),
        });
    }
    Ok(messages)
}

/// For a dialect that has no comparison of its own.
struct Plain;

impl Comparison for Plain {}
