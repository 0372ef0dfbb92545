//! Changes in the versions, capabilities and extensions that allow an op or a named value.

use irmod_core::schema::{Availability, SpecVersion, Table};

use super::capabilities::Subject;
use super::comparison::Comparison;
use super::effect::Effect;
use super::wording::list;
use crate::upstream::Unversioned;

impl Comparison<'_> {
    /// Each change, in words.
    pub(super) fn availability(
        &self,
        before: &Availability,
        after: &Availability,
        subject: Subject,
    ) -> Vec<(Effect, String)> {
        if before == after {
            return Vec::new();
        }
        let mut changes = Vec::from_iter(self.versions_allowed(before, after));
        let mut add = |noun: &str, had: &[String], has: &[String], effect| {
            if effect != Effect::NEITHER {
                let (had, has) = (list(had, "none"), list(has, "none"));
                changes.push((effect, format!("changed its {noun} from {had} to {has}")));
            }
        };
        // A change gains exactly what the opposite change would lose.
        let (old, new) = (&self.old_capabilities, &self.new_capabilities);
        let (had, has) = (&before.capabilities, &after.capabilities);
        if had != has && subject == Subject::Capability {
            let loses = new.leaves_out(had, has, old);
            let gains = old.leaves_out(has, had, new);
            add("implied capabilities", had, has, Effect { loses, gains });
        } else if had != has {
            let loses = new.locks_out(had, has, old);
            let gains = old.locks_out(has, had, new);
            add("capabilities", had, has, Effect { loses, gains });
        }
        if before.extensions != after.extensions {
            let loses = new.withdraws(before, after, subject);
            let gains = old.withdraws(after, before, subject);
            add("extensions", &before.extensions, &after.extensions, Effect { loses, gains });
        }
        changes
    }

    fn versions_allowed(
        &self,
        before: &Availability,
        after: &Availability,
    ) -> Option<(Effect, String)> {
        let is_same = before.version == after.version && before.last_version == after.last_version;
        if is_same || !self.both(|table| table.coverage.availability) {
            return None;
        }
        let old = Versions::of(before, self.old, self.importer.unversioned());
        let new = Versions::of(after, self.new, self.importer.unversioned());
        let effect = Effect { loses: old.reach_beyond(&new), gains: new.reach_beyond(&old) };
        let (before, after) = (versions_in_words(before), versions_in_words(after));
        Some((effect, format!("changed its versions from {before} to {after}")))
    }
}

/// The versions that allow an op or a named value. `u64::MAX` is later than any.
struct Versions {
    first: u64,
    last: u64,
    /// The newest version that the table knows of. None of its modules has a later one.
    newest_known: u64,
}

impl Versions {
    fn of(availability: &Availability, table: &Table, unversioned: Unversioned) -> Self {
        let first = match (availability.version, unversioned) {
            (Some(version), _) => version.number(),
            (None, Unversioned::InEveryVersion) => 0,
            (None, Unversioned::OnlyByExtension) => u64::MAX,
        };
        let last = availability.last_version.map_or(u64::MAX, SpecVersion::number);
        // Module versions that follow the ops are a count of their own, and no version of these.
        let known = table.module_versions().filter(|_| !table.conventions.version_bumps);
        Self { first, last, newest_known: known.map_or(u64::MAX, |versions| *versions.end()) }
    }

    /// Whether these include a version that `other` does not.
    fn reach_beyond(&self, other: &Self) -> bool {
        self.first < other.first || self.last.min(self.newest_known) > other.last
    }
}

fn versions_in_words(availability: &Availability) -> String {
    match (availability.version, availability.last_version) {
        (Some(first), Some(last)) => format!("{first} to {last}"),
        (Some(first), None) => format!("{first} and later"),
        (None, Some(last)) => format!("up to {last}"),
        (None, None) => "none".into(),
    }
}
