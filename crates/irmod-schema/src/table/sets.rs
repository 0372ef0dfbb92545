//! Changes to a dialect's instruction sets, each of which is an op table of its own.

use super::compare::compare;
use super::comparison::Comparison;
use super::faults::new_faults;
use crate::report::{Files, Finding, Severity};
use crate::rules::{ADDED, OPERANDS_CHANGED, REMOVED};
use crate::upstream::Input;

/// Adds the changes to the sets to `main`. If only one side gives its sets, this returns the line
/// that says that they were skipped.
pub(super) fn compare_sets(main: &mut Comparison<'_>, old: &Input, new: &Input) -> Option<String> {
    let skipped =
        |side: &Input| format!("the extended instruction sets, as {} gives none", side.name());
    let (before, after) = match (old.instruction_sets(), new.instruction_sets()) {
        // A folder with nothing but a copy of the main table has not removed them all.
        (Some(_), Some(after)) if after.is_empty() && !old.is_upstream() => {
            return Some(skipped(new));
        }
        (Some(before), Some(after)) => (before, after),
        (Some(before), None) => return (!before.is_empty()).then(|| skipped(new)),
        (None, Some(after)) => return (!after.is_empty()).then(|| skipped(old)),
        (None, None) => return None,
    };
    for (name, old_set) in &before {
        match after.get(name) {
            Some(new_set) => compare_set(main, name, old_set, new_set),
            None => {
                let message = format!("{} was removed", label(name, old));
                let finding = Finding::new(&REMOVED, message).about(name, None);
                main.push(finding.breaking(Files::ALL, Files::NONE));
            }
        }
    }
    for name in after.keys().filter(|name| !before.contains_key(*name)) {
        let message = format!("{} was added", label(name, new));
        let finding = Finding::new(&ADDED, message).about(name, None);
        main.push(finding.breaking(Files::NONE, Files::ALL));
    }
    None
}

fn compare_set(main: &mut Comparison<'_>, name: &str, old: &Input, new: &Input) {
    let is_skippable = main.importer.instruction_sets().is_some_and(|it| it.is_skippable(name));
    let mut findings = new_faults(old.table(), new.table());
    let mut comparison = compare(old, new, main.decisions);
    comparison.find_causes();
    let mut causes = comparison.take_causes();
    findings.extend(comparison.take_findings());
    for finding in findings.iter_mut().chain(&mut causes.findings) {
        finding.message = format!("in {}, {}", label(name, new), finding.message);
        if new.is_source_code() {
            continue;
        }
        // The number is an operand and no opcode, so an `.irm` holds it as a native file does.
        finding.id = None;
        let breaks = &mut finding.breaks;
        breaks.old_modules_in_new_reader.irm |= breaks.old_modules_in_new_reader.native;
        breaks.new_modules_in_old_reader.irm |= breaks.new_modules_in_old_reader.native;
        if is_skippable && finding.rule == &OPERANDS_CHANGED {
            finding.severity = finding.severity.min(Severity::Warning);
            finding.help = None;
        }
    }
    main.causes.append(causes, &mut findings);
    findings.into_iter().for_each(|finding| main.push(finding));
}

/// In source code, the sets are enums.
fn label(set: &str, side: &Input) -> String {
    if side.is_source_code() { format!("`{set}`") } else { format!("the instruction set `{set}`") }
}
