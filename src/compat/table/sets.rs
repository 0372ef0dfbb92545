//! Changes to SPIR-V's extended instruction sets, each of which is an op table of its own.

use super::check::{Comparison, new_faults};
use super::rules::{ADDED, OPERANDS_CHANGED, REMOVED};
use crate::compat::{Files, Finding, Severity};
use crate::dialects::upstream::{Input, Origin};

impl Comparison<'_> {
    /// Compares the sets of the two sides. If it cannot, it gives what the report has to say.
    pub(super) fn extended_sets(&mut self, old: &Input, new: &Input) -> Option<String> {
        let skipped =
            |side: &Input| format!("the extended instruction sets, as {} gives none", side.name());
        let is_checkout = |side: &Input| matches!(side.origin, Origin::Upstream(_));
        let (before, after) = match (old.extended_sets(), new.extended_sets()) {
            // A folder with nothing but a copy of the core grammar has not removed them all.
            (Some(_), Some(after)) if after.is_empty() && !is_checkout(old) => {
                return Some(skipped(new));
            }
            (Some(before), Some(after)) => (before, after),
            (Some(before), None) => return (!before.is_empty()).then(|| skipped(new)),
            (None, Some(after)) => return (!after.is_empty()).then(|| skipped(old)),
            (None, None) => return None,
        };
        for (name, old_set) in &before {
            match after.get(name) {
                Some(new_set) => self.extended_set(name, old_set, new_set),
                None => {
                    let message = format!("the instruction set `{name}` was removed");
                    let finding = Finding::new(&REMOVED, message).about(name, None);
                    self.push(finding.breaking(Files::ALL, Files::NONE));
                }
            }
        }
        for name in after.keys().filter(|name| !before.contains_key(*name)) {
            let message = format!("the instruction set `{name}` was added");
            let finding = Finding::new(&ADDED, message).about(name, None);
            self.push(finding.breaking(Files::NONE, Files::ALL));
        }
        None
    }

    fn extended_set(&mut self, name: &str, old: &Input, new: &Input) {
        let changes = Comparison::of(old, new, self.decisions).changes;
        let changes = changes.into_iter().map(|(finding, _)| finding);
        for mut finding in new_faults(old.table(), new.table()).into_iter().chain(changes) {
            finding.message = format!("in the instruction set `{name}`, {}", finding.message);
            // The number is no opcode, and an `.irm` holds it as a native file does.
            finding.id = None;
            let breaks = &mut finding.breaks;
            for files in
                [&mut breaks.old_modules_in_new_reader, &mut breaks.new_modules_in_old_reader]
            {
                files.irm |= files.native;
            }
            // Such a set is private to its tools, and a driver skips it.
            if name.starts_with("nonsemantic.") && finding.rule == &OPERANDS_CHANGED {
                finding.severity = finding.severity.min(Severity::Warning);
                finding.help = None;
            }
            self.push(finding);
        }
    }
}
