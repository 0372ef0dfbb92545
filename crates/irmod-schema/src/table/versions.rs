//! The version bump that a change needs, and the breaks that a bump declares.

use std::ops::RangeInclusive;

use irmod_core::schema::Location;

use super::comparison::{Change, Comparison};
use crate::report::{Bump, Excuse, Files, Finding, Level, Severity};
use crate::rules::{VERSION_NOT_BUMPED, VERSIONS_DROPPED};
use crate::upstream::VersionConstants;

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

/// How the new versions fall short of what the changes need.
#[derive(Clone, Copy, PartialEq)]
enum Shortfall {
    /// Modules up to the version `last` break, and are still let in.
    Breaks { last: u64 },
    /// The maximum is lower than it was.
    Fell { from: u64 },
    /// New modules may need a new reader, and the maximum does not show it.
    Additions,
}

impl Shortfall {
    fn of(level: Level, old: &Versions, new: &Versions, least: &Versions) -> Option<Self> {
        if level == Level::Major && new.start() < least.start() {
            Some(Self::Breaks { last: least.start() - 1 })
        } else if new.end() < old.end() {
            Some(Self::Fell { from: *old.end() })
        } else {
            (new.end() < least.end()).then_some(Self::Additions)
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    Minimum,
    Maximum,
}

impl Comparison<'_> {
    /// Excuses what the new versions declare, and reports what they should have.
    pub(super) fn judge_versions(&mut self) -> Bump {
        let follows_ops =
            self.constants.is_some() || self.both(|table| table.conventions.version_bumps);
        let old = self.old_versions.clone().filter(|_| follows_ops);
        let new = self.new_versions.clone().filter(|_| follows_ops);
        let demand = self.excuse_declared(new.as_ref());
        let mut bump = Bump {
            level: demand.level,
            module_versions: old.as_ref().map(|old| demand.least_versions(old)),
            made: None,
            errors_first: false,
            names: self.constants.map(|it| [&it.oldest, &it.newest].map(|it| it.name.clone())),
        };
        if let (Some(old), Some(new)) = (&old, &new) {
            let least = demand.least_versions(old);
            self.judge_bump(&mut bump, Shortfall::of(demand.level, old, new, &least), new, &least);
            self.judge_minimum(*old.start(), *new.start());
        } else if follows_ops && new.is_none() {
            self.way_to_declare = Some(match self.new.coverage.stable_names {
                true => "declare the break with `module_versions`".into(),
                false => "raise the version that modules record".into(),
            });
        }
        bump
    }

    fn judge_bump(
        &mut self,
        bump: &mut Bump,
        shortfall: Option<Shortfall>,
        new: &Versions,
        least: &Versions,
    ) {
        bump.made = Some(shortfall.is_none());
        let Some(shortfall) = shortfall else { return };
        let help = self.what_to_raise(new, least);
        let mut finding = self.shortfall_finding(shortfall, new).help(&help);
        // Where one version is all that a project reads, to raise it would refuse every old module.
        let may_stay = self.constants.is_some() || !self.new.conventions.bump_for_additions;
        if shortfall == Shortfall::Additions && may_stay {
            let help =
                format!("old modules still load. For old readers to refuse new ones, {help}");
            finding = finding.severity(Severity::Warning).help(help);
            (bump.level, bump.module_versions, bump.made) = (Level::Minor, None, None);
        }
        self.way_to_declare = Some(help);
        self.push(finding);
    }

    fn judge_minimum(&mut self, from: u64, to: u64) {
        let (name, location) = self.end(End::Minimum);
        let finding = |message| Finding::new(&VERSIONS_DROPPED, message).at(location);
        if to > from {
            let finding = finding(format!("{name} rose from {from} to {to}"));
            self.push(finding.breaking(Files::ALL, Files::NONE));
        } else if to < from && self.constants.is_some() && !self.has_one_constant() {
            let message = format!("{name} fell from {from} to {to}, so refused modules load again");
            let finding = Finding { rule: &VERSION_NOT_BUMPED, ..finding(message) };
            let help = format!("compare with the last release that wrote version {to} too");
            self.push(finding.severity(Severity::Warning).help(help));
        }
    }

    fn shortfall_finding(&self, shortfall: Shortfall, new: &Versions) -> Finding {
        let is_minimum = matches!(shortfall, Shortfall::Breaks { .. });
        let (name, location) = self.end(if is_minimum { End::Minimum } else { End::Maximum });
        let (oldest, newest) = (new.start(), new.end());
        let finding = |message| Finding::new(&VERSION_NOT_BUMPED, message).at(location);
        match shortfall {
            Shortfall::Breaks { last } => {
                finding(format!("modules of version {last} break, but {name} is {oldest}"))
                    .breaking(Files::ALL, Files::NONE)
            }
            Shortfall::Fell { from } => finding(format!("{name} fell from {from} to {newest}"))
                .breaking(Files::ALL, Files::NONE),
            Shortfall::Additions => {
                finding(format!("modules can hold more than before, but {name} is still {newest}"))
                    .breaking(Files::NONE, Files::ALL)
            }
        }
    }

    /// What messages call one end of the new versions, and where it is set.
    fn end(&self, end: End) -> (String, Option<Location>) {
        if let Some(VersionConstants { oldest, newest }) = self.constants {
            let constant = if end == End::Minimum { oldest } else { newest };
            return (format!("`{}`", constant.name), Some(constant.location.clone()));
        }
        let word = if end == End::Minimum { "minimum" } else { "maximum" };
        let location = self.new.versions.and_then(|(_, at)| self.new.locate(at));
        (format!("the {word} module version"), location)
    }

    fn has_one_constant(&self) -> bool {
        self.constants.is_some_and(|it| it.oldest.name == it.newest.name)
    }

    fn what_to_raise(&self, new: &Versions, least: &Versions) -> String {
        if self.new.conventions.derived {
            return format!("give the root type `version = {}`", least.end());
        }
        let [minimum, maximum] = match self.constants {
            Some(_) => [End::Minimum, End::Maximum].map(|end| self.end(end).0),
            None => ["the minimum".into(), "the maximum".into()],
        };
        let mut ends = Vec::new();
        if new.start() < least.start() && !self.has_one_constant() {
            ends.push(format!("{minimum} to {}", least.start()));
        }
        if new.end() < least.end() || ends.is_empty() {
            ends.push(format!("{maximum} to {}", least.end()));
        }
        format!("raise {}", ends.join(" and "))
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
