//! The version bump that a change needs, and the breaks that a bump declares.

use super::comparison::{Change, Comparison};
use crate::report::{Bump, Excuse, Files, Finding, Level, Severity};
use crate::rules::*;

impl Comparison<'_> {
    /// Excuses what the new versions declare, and reports what they should have.
    pub(super) fn judge_versions(&mut self) -> Bump {
        let bumps = self.old.conventions.version_bumps && self.new.conventions.version_bumps;
        let [old, new] =
            [self.old, self.new].map(|table| table.module_versions().filter(|_| bumps));
        let mut level = Level::None;
        // The newest module version that the changes break.
        let mut broken = None;
        for Change { finding, last_affected } in &mut self.changes {
            if finding.excuse.as_ref().is_some_and(|excuse| *excuse != Excuse::Migrated) {
                continue;
            }
            if finding.severity == Severity::Error && finding.breaks.old_modules_in_new_reader.any()
            {
                level = Level::Major;
                broken = broken.max(*last_affected);
                if new.as_ref().zip(*last_affected).is_some_and(|(new, last)| *new.start() > last) {
                    finding.excuse(Excuse::Declared);
                }
            } else if finding.breaks.new_modules_in_old_reader.any() {
                level = level.max(Level::Minor);
            }
        }
        let needed = old.as_ref().map(|old| {
            let oldest = broken.map_or(*old.start(), |last: u64| last.saturating_add(1));
            oldest..=old.end().saturating_add(u64::from(level != Level::None)).max(oldest)
        });
        let (Some(old), Some(new), Some(least)) = (old, new, needed.clone()) else {
            return Bump { level, module_versions: needed, made: None, errors_first: false };
        };

        let (oldest, newest) = (*new.start(), *new.end());
        let fault = if level == Level::Major && oldest < *least.start() {
            let last = least.start() - 1;
            let message = format!(
                "modules of version {last} break, but the minimum module version is {oldest}"
            );
            Some((message, Files::ALL, Files::NONE))
        } else if newest < *old.end() {
            let message = format!("the maximum module version fell from {} to {newest}", old.end());
            Some((message, Files::ALL, Files::NONE))
        } else if newest < *least.end() {
            let message = format!(
                "modules can hold more than before, but the maximum module version is still {newest}"
            );
            Some((message, Files::NONE, Files::ALL))
        } else {
            None
        };
        let location = self.new.versions.and_then(|(_, at)| self.new.locate(at));
        let made = fault.is_none();
        if let Some((message, old_modules, new_modules)) = fault {
            let ends = [("minimum", oldest, *least.start()), ("maximum", newest, *least.end())];
            let low = ends.into_iter().filter(|(_, has, needs)| has < needs);
            let low: Vec<_> = low.map(|(end, _, needs)| format!("the {end} to {needs}")).collect();
            let help = format!("raise {}", low.join(" and "));
            let finding =
                Finding::new(&VERSION_NOT_BUMPED, message).help(help).at(location.clone());
            self.push(finding.breaking(old_modules, new_modules));
        }
        if oldest > *old.start() {
            let message =
                format!("the minimum module version rose from {} to {oldest}", old.start());
            let finding = Finding::new(&VERSIONS_DROPPED, message).at(location);
            self.push(finding.breaking(Files::ALL, Files::NONE));
        }
        Bump { level, module_versions: needed, made: Some(made), errors_first: false }
    }
}
