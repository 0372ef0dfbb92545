//! The version bump that a change needs, and the breaks that a bump declares.

use std::ops::RangeInclusive;

use super::comparison::{Change, Comparison};
use crate::report::{Bump, Excuse, Files, Finding, Level, Severity};
use crate::rules::{VERSION_NOT_BUMPED, VERSIONS_DROPPED};

/// The module versions that a release reads. It writes the last.
type Versions = RangeInclusive<u64>;

/// What the changes ask of the new side's module versions.
struct Demand {
    level: Level,
    /// The newest module version that they break.
    last_broken: Option<u64>,
}

impl Demand {
    /// The lowest versions that declare the changes, for a release that follows one with `old`.
    fn least_versions(&self, old: &Versions) -> Versions {
        let oldest = self.last_broken.map_or(*old.start(), |last| last.saturating_add(1));
        let newest =
            if self.level == Level::None { *old.end() } else { old.end().saturating_add(1) };
        oldest..=newest.max(oldest)
    }
}

impl Comparison<'_> {
    /// Excuses what the new versions declare, and reports what they should have.
    pub(super) fn judge_versions(&mut self) -> Bump {
        let follows_ops = self.both(|table| table.conventions.version_bumps);
        let old = self.old.module_versions().filter(|_| follows_ops);
        let new = self.new.module_versions().filter(|_| follows_ops);
        let demand = self.excuse_declared(new.as_ref());
        let least = old.as_ref().map(|old| demand.least_versions(old));

        let mut made = None;
        self.way_to_declare = follows_ops.then(|| "raise the version that modules record".into());
        if let (Some(old), Some(new), Some(least)) = (&old, &new, &least) {
            let location = self.new.versions.and_then(|(_, at)| self.new.locate(at));
            let shortfall = shortfall(demand.level, old, new, least);
            made = Some(shortfall.is_none());
            if let Some(finding) = shortfall {
                let help = match self.new.conventions.derived {
                    true => format!("give the root type `version = {}`", least.end()),
                    false => what_to_raise(new, least),
                };
                self.way_to_declare = Some(help.clone());
                self.push(finding.help(help).at(location.clone()));
            }
            if new.start() > old.start() {
                let (from, to) = (old.start(), new.start());
                let message = format!("the minimum module version rose from {from} to {to}");
                let finding = Finding::new(&VERSIONS_DROPPED, message).at(location);
                self.push(finding.breaking(Files::ALL, Files::NONE));
            }
        }
        Bump { level: demand.level, module_versions: least, made, errors_first: false }
    }

    /// Excuses each break whose modules the new side refuses by their version, and adds up what all
    /// the changes ask for.
    fn excuse_declared(&mut self, new: Option<&Versions>) -> Demand {
        let mut demand = Demand { level: Level::None, last_broken: None };
        for Change { finding, last_affected } in &mut self.changes {
            if matches!(finding.excuse, Some(Excuse::Waived(_) | Excuse::Declared)) {
                continue;
            }
            let breaks = finding.breaks;
            if finding.severity == Severity::Error && breaks.old_modules_in_new_reader.any() {
                demand.level = Level::Major;
                demand.last_broken = demand.last_broken.max(*last_affected);
                if let (Some(new), Some(last)) = (new, *last_affected)
                    && *new.start() > last
                {
                    finding.excuse(Excuse::Declared);
                }
            } else if breaks.new_modules_in_old_reader.any() && !self.new.conventions.derived {
                // Derived types read one version only, so an addition must not raise it.
                demand.level = demand.level.max(Level::Minor);
            }
        }
        demand
    }
}

/// The finding for `new` versions that are lower than the `least` that the changes need.
fn shortfall(level: Level, old: &Versions, new: &Versions, least: &Versions) -> Option<Finding> {
    let (oldest, newest) = (new.start(), new.end());
    let finding = |message| Finding::new(&VERSION_NOT_BUMPED, message);
    if level == Level::Major && oldest < least.start() {
        let last = least.start() - 1;
        let message =
            format!("modules of version {last} break, but the minimum module version is {oldest}");
        Some(finding(message).breaking(Files::ALL, Files::NONE))
    } else if newest < old.end() {
        let message = format!("the maximum module version fell from {} to {newest}", old.end());
        Some(finding(message).breaking(Files::ALL, Files::NONE))
    } else if newest < least.end() {
        let message = format!(
            "modules can hold more than before, but the maximum module version is still {newest}"
        );
        Some(finding(message).breaking(Files::NONE, Files::ALL))
    } else {
        None
    }
}

fn what_to_raise(new: &Versions, least: &Versions) -> String {
    let mut ends = Vec::new();
    if new.start() < least.start() {
        ends.push(format!("the minimum to {}", least.start()));
    }
    if new.end() < least.end() {
        ends.push(format!("the maximum to {}", least.end()));
    }
    format!("raise {}", ends.join(" and "))
}
